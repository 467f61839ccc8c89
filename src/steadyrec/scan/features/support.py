"""Whether other people pick an account's items together. All fakes pick their target, so its users are left out.

For the pick of item t by account u, with n the users of an item, L the length of a profile and m = L_u - 1:

    together(V) = sum over v in V, and over pairs j != k of u's other items that v picked, of 1 / (L_v sqrt(n_j n_k))
    support     = together(those who did not pick t) / their share of all picks / sqrt(m * what chance would give)
    overlap     = together(the others who picked t) / m
    likeness    = the shared part of u's items and those of a near-identical account that did not pick t

A copy that is sent to an item differs from its original by that item. One person's two accounts both have it.
"""

from collections.abc import Iterator

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, Rows, gather
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.grouping import group
from steadyrec.kernels.threads import over_rows
from steadyrec.scan.families import LEAST_OVERLAP
from steadyrec.scan.features.base import ODD, STRONG, WEAK, End, Feature
from steadyrec.scan.votes import NO_VOTES, Votes

# To keep the cost linear, an account meets a sample of the users of its items: this many for each, on average.
_USERS_PER_PICK = 100
_DRAWS = 4096
# An original is about as close to its copies as they are to each other.
_AS_CLOSE = 0.9
_LEAST_SUPPORT, _LEAST_OVERLAP = 1e-3, 1e-4


def _unsupported(value: float) -> str:
    return f"have a support of at most {np.exp(value):.2g}: other people seldom pick their items together"


def _apart(value: float) -> str:
    return f"have an overlap of at most {np.exp(value):.2g}: they share few items with this item's other users"


def _alike(value: float) -> str:
    return f"have an overlap of over {np.exp(value):.2g}: they share many items with each other"


def _copied(share: float) -> str:
    return f"share over {share:.0%} of their items with another account, which did not pick this one"


FEATURES = (
    Feature("support", (np.log(_LEAST_SUPPORT), 3), (End("low", STRONG, _unsupported, floods=True),), (NO_VOTES,)),
    Feature(
        "overlap",
        (np.log(_LEAST_OVERLAP), 2),
        (End("low", WEAK, _apart), End("high", ODD, _alike)),
        (NO_VOTES,),
        of_history=False,
    ),
    Feature("likeness", (0.25, 1), (End("high", STRONG, _copied, from_twin=True),), (NO_VOTES,)),
)


def measure(votes: Votes) -> Iterator[Floats]:
    ratings, (profiles, rows) = votes.ratings, votes.ratings.by_user
    reach = profiles.holding(gather(ratings.item_counts.astype(np.float32), profiles.columns)).sums()
    # Drawn from the content of a profile, so that neither ids nor the order of rows decide.
    draws = ((reach.astype(np.int64) + 7919 * profiles.lengths) * 2654435761 >> 16) % _DRAWS
    by_draw = group(gather(draws, ratings.users), _DRAWS)[1]
    users = gather(ratings.users, gather(by_draw, group(gather(ratings.items, by_draw), ratings.n_items)[1]))
    audiences = Rows(votes.starts, users, gather(draws.astype(np.float32), users))
    weights = np.maximum(ratings.item_counts, 1).astype(np.float32) ** -0.5
    sizes = profiles.holding(gather(weights, profiles.columns)).sums() + votes.twins.damping / 2
    accounts = np.column_stack([1 / np.maximum(profiles.lengths, 1), sizes]).astype(np.float32)
    found = np.empty((3, len(ratings)), np.float32)
    given = (profiles, rows, audiences, weights, accounts, reach, found)
    over_rows(lambda first, stop: _together(first, stop, *given), profiles.starts)

    support, overlap, likeness = (gather(values, votes.rows) for values in found)
    inside = audiences.holding(gather(profiles.lengths.astype(np.float32), users)).sums() / len(ratings)
    support /= np.repeat(np.maximum(1 - inside, 0.01).astype(np.float32), ratings.item_counts)
    yield np.log(support + np.float32(_LEAST_SUPPORT))
    yield np.log(overlap + np.float32(_LEAST_OVERLAP))
    # A sample can miss the original, which the search for twins does not.
    of_twin = gather(votes.twin_overlap.astype(np.float32), votes.users)
    yield np.maximum(likeness, of_twin * _twin_is_absent(votes.by_item, votes.twins.by_items))


@kernel
def _together(
    first: int, stop: int, profiles: Rows, rows: Ints, audiences: Rows, weights: Floats, accounts: Floats,
    reach: Floats, found: Floats,
) -> None:  # fmt: skip
    """Each audience is in order of its users' draws, which are its values, so that a sample is its beginning.

    `weights` are w = 1 / sqrt(n). `accounts` has each user's 1 / L and sum of w.
    """
    (starts, items, _), (item_starts, users, draws) = profiles, audiences
    n_users, longest = len(starts) - 1, np.diff(starts[first : stop + 1]).max()
    shared, met, ends = np.zeros((n_users, 4), np.float32), np.empty(n_users + 1, np.int32), np.empty(longest, np.int64)
    for user in range(first, stop):
        own, count, roots = items[starts[user] : starts[user + 1]], 0, 0.0
        limit = min(np.ceil(_DRAWS * _USERS_PER_PICK * len(own) / max(reach[user], 1)), _DRAWS)
        for k, item in enumerate(own):  # for each other user: the sums of w and of w^2 over the shared items
            begin, end, weight = item_starts[item], item_starts[item + 1], weights[item]
            ends[k] = end if limit == _DRAWS else begin + np.searchsorted(draws[begin:end], limit)
            roots += 1 / weight
            for other in users[begin : ends[k]]:
                met[count] = other
                count += shared[other, 0] == 0
                shared[other, 0] += weight
                shared[other, 1] += weight * weight
        total, all_alike, twins = 0.0, 0.0, 0.0
        shared[user, 0] = shared[user, 1] = 0
        for other in met[:count]:  # from here on: the sum of w, its term of `together`, its likeness, and 1 if alike
            sums = shared[other, 0]
            shared[other, 1] = max(sums * sums - shared[other, 1], np.float32(0)) * accounts[other, 0]
            total += shared[other, 1]
            either = accounts[user, 1] + accounts[other, 1] - sums
            if sums >= LEAST_OVERLAP * either:
                shared[other, 2], shared[other, 3] = sums / either, 1
                all_alike, twins = all_alike + shared[other, 2], twins + 1
        for k, item in enumerate(own):
            weight, inside, with_item, alike, absent = weights[item], 0.0, 0.0, all_alike, twins
            for other in users[item_starts[item] : ends[k]]:
                inside += shared[other, 1]
                with_item += max(shared[other, 0] - weight, np.float32(0)) * accounts[other, 0]
                alike, absent = alike - shared[other, 2], absent - shared[other, 3]
            m, scale, row = max(len(own) - 1, 1), _DRAWS / limit, rows[starts[user] + k]
            by_chance = max((roots - 1 / weight) ** 2 - (reach[user] - 1 / weight**2), 1) / len(items)
            found[0, row] = scale * max(total - inside, 0) / np.sqrt(m * by_chance)
            found[1, row] = scale * max(inside - 2 * weight * with_item, 0) / m
            is_closest = absent > 0 and alike / absent >= _AS_CLOSE * all_alike / twins
            found[2, row] = alike / absent if is_closest else 0
        for other in met[:count]:
            shared[other, 0] = shared[other, 1] = shared[other, 2] = shared[other, 3] = 0


@kernel
def _twin_is_absent(audiences: Rows, twins: Ints) -> Flags:
    """For each entry: whether the user's twin is not among the item's users."""
    latest_item, absent = np.full(len(twins), -1, np.int32), np.empty(len(audiences.columns), np.bool_)
    for item in range(len(audiences.starts) - 1):
        for entry in range(audiences.starts[item], audiences.starts[item + 1]):
            latest_item[audiences.columns[entry]] = item
        for entry in range(audiences.starts[item], audiences.starts[item + 1]):
            absent[entry] = latest_item[twins[audiences.columns[entry]]] != item
    return absent
