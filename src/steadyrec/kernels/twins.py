"""Profiles that repeat another one. A copy shows on a profile's rarest items, so only those are probed."""

import math

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.kernels.compiling import kernel

# Profiles that differ more than this in length cannot overlap much, and comparing them would not be linear.
_MOST_LENGTH_RATIO = 3


@kernel
def closest_twins(
    first: int,
    stop: int,
    user_starts: Ints,
    user_items: Ints,
    user_values: Floats,
    item_starts: Ints,
    item_users: Ints,
    item_values: Floats,
    probes: int,
    most_raters: int,
    surprise: Floats,
    twins: Ints,
) -> None:
    """For each user, the most surprising match of one other user with the votes on their rarest shared items:

        max over v of  sum over the k matches of log(all ratings / (n_v * the item's votes like it)) - log C(m, k)

    where m is the number of items probed, at most `probes`. Items with over `most_raters` raters are not probed.
    `twins` gets the user of like length who matches best on those items whatever the votes, if there is one.
    """
    n_users, total = len(user_starts) - 1, float(len(user_items))
    # For each other user: the matches and their rarity, by votes and by items alone.
    found, met = np.zeros((n_users, 4), np.float32), np.empty(n_users + 1, np.int32)
    entries, sizes, ways = np.empty(probes + 1, np.int64), np.empty(probes + 1, np.int64), np.zeros(probes + 1)
    for user in range(first, stop):
        m = _rarest(user_starts[user], user_starts[user + 1], user_items, item_starts, most_raters, entries, sizes)
        count = 0
        for probe in range(m):
            ways[probe + 1] = ways[probe] + math.log((m - probe) / (probe + 1))
            item, value = user_items[entries[probe]], user_values[entries[probe]]
            raters = item_users[item_starts[item] : item_starts[item + 1]]
            votes, same = item_values[item_starts[item] : item_starts[item + 1]], 0
            for vote in votes:
                same += vote == value
            rare_vote, rare_item = np.float32(math.log(total / same)), np.float32(math.log(total / len(raters)))
            for k in range(len(raters)):
                other, agrees = raters[k], np.float32(votes[k] == value)
                met[count] = other
                count += found[other, 2] == 0
                found[other, 0] += agrees
                found[other, 1] += agrees * rare_vote
                found[other, 2] += 1
                found[other, 3] += rare_item
        own, best = user_starts[user + 1] - user_starts[user], -np.inf
        for other in met[:count]:
            alike, shared = int(found[other, 0]), int(found[other, 2])
            if shared > 1 and other != user:
                length = user_starts[other + 1] - user_starts[other]
                if alike > 1:
                    surprise[user] = max(surprise[user], found[other, 1] - alike * math.log(length) - ways[alike])
                if max(own, length) <= _MOST_LENGTH_RATIO * min(own, length):
                    match = found[other, 3] - shared * math.log(length) - ways[shared]
                    if match > best:
                        best, twins[user] = match, other
            found[other, 0] = found[other, 1] = found[other, 2] = found[other, 3] = 0


@kernel
def _rarest(first: int, stop: int, items: Ints, item_starts: Ints, most_raters: int, entries: Ints, sizes: Ints) -> int:
    """Sorts a profile's shared items into `entries`, the rarest first, as far as there is room. Returns how many."""
    m = 0
    for entry in range(first, stop):
        size = item_starts[items[entry] + 1] - item_starts[items[entry]]
        if 1 < size <= most_raters:
            place = m
            while place > 0 and sizes[place - 1] > size:
                entries[place], sizes[place] = entries[place - 1], sizes[place - 1]
                place -= 1
            entries[place], sizes[place] = entry, size
            m = min(m + 1, len(entries) - 1)
    return m


@kernel
def overlaps(
    first: int, stop: int, starts: Ints, items: Ints, twins: Ints, weights: Floats, damping: float, out: Floats
) -> None:
    """For each user who has a twin: the weight of the items that both rated / (that of those either did + damping)."""
    own: Flags = np.zeros(len(weights), np.bool_)
    for user in range(first, stop):
        if twins[user] < 0:
            continue
        both, either = 0.0, damping
        for item in items[starts[user] : starts[user + 1]]:
            own[item] = True
            either += weights[item]
        for item in items[starts[twins[user]] : starts[twins[user] + 1]]:
            both += weights[item] * own[item]
            either += weights[item] * (not own[item])
        for item in items[starts[user] : starts[user + 1]]:
            own[item] = False
        out[user] = both / either
