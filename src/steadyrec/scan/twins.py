"""Profiles that repeat another one. A copy shows on a profile's rarest items, so only those are probed."""

import math
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows, gather
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.threads import over_range, over_rows

# These limits keep the search linear.
_PROBES, _MOST_RATERS_OF_PROBE = 12, 400
# Profiles that differ more than this in length cannot overlap much.
_MOST_LENGTH_RATIO = 3
# Two short profiles overlap by chance, so between them they start with this many ordinary items that they do not share.
_OVERLAP_DAMPING = 5.0
_PAIRS_PER_JOB = 2048


class Twins(NamedTuple):
    by_votes: Ints
    """For each user: the account that best repeats its votes on its rarest items, or -1."""
    by_items: Ints
    """Likewise, among accounts of like length, whatever the votes."""
    match: Ints
    """For each entry of `audiences`: the surprise in nats of the best match of its account's other votes."""
    rarity: Floats
    """For each item: how much it counts when profiles are compared."""
    damping: float

    @classmethod
    def of(cls, profiles: Rows, audiences: Rows) -> Twins:
        raters = audiences.lengths
        # Ties are broken by content, so that neither ids nor the order of rows decide.
        reach = audiences.holding(gather(profiles.lengths.astype(np.float32), audiences.columns)).sums()
        order = np.where((raters > 1) & (raters <= _MOST_RATERS_OF_PROBE), raters + reach / (reach.max() + 1), np.inf)
        fame = profiles.holding(gather(raters.astype(np.float32), profiles.columns)).sums()
        twins, best = np.full((2, profiles.height), -1, np.int32), np.zeros(profiles.height, np.int8)
        match = np.full(len(audiences.columns), -1, np.int8)
        over_rows(
            lambda first, stop: _closest(first, stop, profiles, audiences, order, fame, twins, best, match),
            profiles.starts,
        )
        np.copyto(match, gather(best, audiences.columns), where=match < 0)
        rarity = np.maximum(raters, 1).astype(np.float32) ** -0.5
        return cls(twins[0], twins[1], match, rarity, _OVERLAP_DAMPING * float(rarity @ raters) / len(match))

    def compare(self, profiles: Rows, users: Ints, twins: Ints) -> Floats:
        """Pairs x (overlap, repeated), with each item weighed by its rarity. Both are 0 where the twin is -1.

        overlap = items of both / items of either;  repeated = the user's votes that the twin repeats / all of them
        """
        shares = np.zeros((len(users), 2))
        given = (profiles, users.astype(np.int32), twins, self.rarity, self.damping, shares)
        over_range(lambda first, stop: _compare(first, stop, *given), len(users), _PAIRS_PER_JOB)
        return shares


@kernel
def _closest(
    first: int, stop: int, profiles: Rows, audiences: Rows, order: Floats, fame: Floats, twins: Ints, best: Ints,
    match: Ints,
) -> None:  # fmt: skip
    """For each user, the most surprising match of one other user v with k of the votes on its m rarest items:

        sum over the k matches of log(all ratings / (n_v * the item's votes like it)) - log C(m, k)

    `best` gets that. For the entry of each probed item, `match` gets the same with that vote left out.
    """
    n_users, total = len(profiles.starts) - 1, float(len(profiles.columns))
    # For each other user: the matches and their rarity, by votes and by items alone; and the probes matched, as bits.
    found, met = np.zeros((n_users, 5), np.float32), np.empty(n_users + 1, np.int32)
    probes, own_entries = np.empty(_PROBES + 1, np.int64), np.empty(_PROBES, np.int64)
    ways, rare_votes, left_out = np.zeros(_PROBES + 1), np.zeros(_PROBES), np.zeros(_PROBES)
    for user in range(first, stop):
        m, count = _rarest(profiles.starts[user], profiles.starts[user + 1], profiles.columns, order, probes), 0
        for probe in range(m):
            ways[probe + 1] = ways[probe] + math.log((m - probe) / (probe + 1))
            item, value = profiles.columns[probes[probe]], profiles.values[probes[probe]]
            begin, end, same = audiences.starts[item], audiences.starts[item + 1], 0
            raters, votes = audiences.columns[begin:end], audiences.values[begin:end]
            for vote in votes:
                same += vote == value
            rare_vote, rare_item = np.float32(math.log(total / same)), np.float32(math.log(total / len(raters)))
            rare_votes[probe], left_out[probe], bit = rare_vote, 0, np.float32(1 << probe)
            for k in range(len(raters)):
                other, agrees = raters[k], np.float32(votes[k] == value)
                if other == user:
                    own_entries[probe] = begin + k
                met[count] = other
                count += found[other, 2] == 0
                found[other, 0] += agrees
                found[other, 1] += agrees * rare_vote
                found[other, 2] += 1
                found[other, 3] += rare_item
                found[other, 4] += agrees * bit
        own, by_votes, by_items, weakest = profiles.starts[user + 1] - profiles.starts[user], 0.0, -np.inf, 0.0
        for other in met[:count]:
            alike, shared = int(found[other, 0]), int(found[other, 2])
            if shared > 1 and other != user:
                length = profiles.starts[other + 1] - profiles.starts[other]
                cost, tie = math.log(length), 1e-9 * fame[other] / total
                votes_match = found[other, 1] - alike * cost
                if alike > 1 and votes_match - ways[alike] + tie > by_votes:
                    by_votes, twins[0, user] = votes_match - ways[alike] + tie, other
                if alike > 1 and votes_match > weakest:
                    weakest = np.inf
                    for probe in range(m):
                        hit = int(found[other, 4]) >> probe & 1
                        if alike - hit > 1:
                            rest = votes_match - hit * (rare_votes[probe] - cost) - ways[alike - hit]
                            left_out[probe] = max(left_out[probe], rest)
                        weakest = min(weakest, left_out[probe])
                items_match = found[other, 3] - shared * cost - ways[shared] + tie
                if items_match > by_items and max(own, length) <= _MOST_LENGTH_RATIO * min(own, length):
                    by_items, twins[1, user] = items_match, other
            found[other, 0] = found[other, 1] = found[other, 2] = found[other, 3] = found[other, 4] = 0
        best[user] = min(by_votes, 127)
        for probe in range(m):
            match[own_entries[probe]] = min(left_out[probe], 127)


@kernel
def _rarest(first: int, stop: int, items: Ints, order: Floats, entries: Ints) -> int:
    """Sorts a profile's entries into `entries` by their finite `order`, while there is room. Returns how many."""
    m = 0
    for entry in range(first, stop):
        key = order[items[entry]]
        if key < np.inf:
            at = m
            while at > 0 and order[items[entries[at - 1]]] > key:
                entries[at] = entries[at - 1]
                at -= 1
            entries[at] = entry
            m = min(m + 1, len(entries) - 1)
    return m


@kernel
def _compare(
    first: int, stop: int, profiles: Rows, users: Ints, twins: Ints, rarity: Floats, damping: float, shares: Floats
) -> None:
    starts, items, values = profiles
    own_votes = np.full(len(rarity), np.nan, np.float32)
    for pair in range(first, stop):
        user, twin = users[pair], twins[pair]
        if twin < 0:
            continue
        own, both, same, theirs = damping / 2, 0.0, 0.0, damping / 2
        for entry in range(starts[user], starts[user + 1]):
            own_votes[items[entry]] = values[entry]
            own += rarity[items[entry]]
        for entry in range(starts[twin], starts[twin + 1]):
            vote, weight = own_votes[items[entry]], rarity[items[entry]]
            theirs += weight
            both += weight * (not np.isnan(vote))
            same += weight * (vote == values[entry])
        for entry in range(starts[user], starts[user + 1]):
            own_votes[items[entry]] = np.nan
        shares[pair, 0], shares[pair, 1] = both / (own + theirs - both), same / own
