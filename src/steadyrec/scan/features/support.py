"""Whether other people pick an account's items together. All fakes pick their target, so its users are left out.

For the pick of item t by account u, with n the users of an item, L the length of a profile and m = L_u - 1:

    together(V) = sum over v in V, and over pairs j != k of u's other items that v picked, of 1 / (L_v sqrt(n_j n_k))
    support     = together(those who did not pick t) / sqrt(m * what chance would give)
    overlap     = together(the others who picked t) / m
"""

from collections.abc import Iterator

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows, gather
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.grouping import group
from steadyrec.kernels.threads import over_rows
from steadyrec.scan.features.base import ODD, STRONG, WEAK, End, Feature
from steadyrec.scan.votes import NO_VOTES, Votes

# To keep the cost linear, an account meets a sample of the users of its items: this many for each, on average.
_USERS_PER_PICK = 100
_DRAWS = 4096
_LEAST_SUPPORT, _LEAST_OVERLAP = 1e-3, 1e-4


def _unsupported(value: float) -> str:
    return f"have a support of at most {np.exp(value):.2g}: other people seldom pick their items together"


def _apart(value: float) -> str:
    return f"have an overlap of at most {np.exp(value):.2g}: they share few items with this item's other users"


def _alike(value: float) -> str:
    return f"have an overlap of over {np.exp(value):.2g}: they share many items with each other"


FEATURES = (
    Feature("support", (np.log(_LEAST_SUPPORT), 3), (End("low", STRONG, _unsupported, floods=True),), (NO_VOTES,)),
    Feature(
        "overlap",
        (np.log(_LEAST_OVERLAP), 2),
        (End("low", WEAK, _apart, backs_twins=True), End("high", ODD, _alike, backs_twins=True)),
        (NO_VOTES,),
        of_history=False,
    ),
)


def measure(votes: Votes) -> Iterator[Floats]:
    ratings, (profiles, rows) = votes.ratings, votes.ratings.by_user
    counts = ratings.item_counts.astype(np.float32)
    # Drawn from the content of a profile, so that neither ids nor the order of rows decide.
    reach = profiles.holding(gather(counts, profiles.columns)).sums()
    draws = ((reach.astype(np.int64) + 7919 * profiles.lengths) * 2654435761 >> 16) % _DRAWS
    by_draw = group(gather(draws, ratings.users), _DRAWS)[1]
    users = gather(ratings.users, gather(by_draw, group(gather(ratings.items, by_draw), ratings.n_items)[1]))
    audiences = Rows(votes.starts, users, gather(draws.astype(np.float32), users))
    found = np.empty((2, len(ratings)), np.float32)
    over_rows(lambda first, stop: _together(first, stop, profiles, rows, audiences, reach, found), profiles.starts)
    for values, least in zip(found, (_LEAST_SUPPORT, _LEAST_OVERLAP), strict=True):
        yield np.log(gather(values, votes.rows) + np.float32(least))


@kernel
def _together(first: int, stop: int, profiles: Rows, rows: Ints, audiences: Rows, reach: Floats, found: Floats) -> None:
    """Each audience is in order of its users' draws, which are its values, so that a sample is its beginning."""
    (starts, items, _), (item_starts, users, draws) = profiles, audiences
    n_users, longest = len(starts) - 1, np.diff(starts[first : stop + 1]).max()
    # For each other user: the sums of w and of w^2 over the shared items, with w = 1 / sqrt(n).
    shared, met, ends = np.zeros((n_users, 2), np.float32), np.empty(n_users + 1, np.int32), np.empty(longest, np.int64)
    for user in range(first, stop):
        own, count, roots = items[starts[user] : starts[user + 1]], 0, 0.0
        limit = min(np.ceil(_DRAWS * _USERS_PER_PICK * len(own) / max(reach[user], 1)), _DRAWS)
        for k, item in enumerate(own):
            begin, end = item_starts[item], item_starts[item + 1]
            weight, roots = np.float32((end - begin) ** -0.5), roots + (end - begin) ** 0.5
            ends[k] = end if limit == _DRAWS else begin + np.searchsorted(draws[begin:end], limit)
            for other in users[begin : ends[k]]:
                met[count] = other
                count += shared[other, 0] == 0
                shared[other, 0] += weight
                shared[other, 1] += weight * weight
        total, shared[user] = 0.0, 0
        for other in met[:count]:  # from here on: the sum of w over L, and the user's term of `together`
            length, sums = starts[other + 1] - starts[other], shared[other, 0]
            shared[other, 0], shared[other, 1] = sums / length, max(sums * sums - shared[other, 1], 0) / length
            total += shared[other, 1]
        for k, item in enumerate(own):
            n, inside, with_item = item_starts[item + 1] - item_starts[item], 0.0, 0.0
            weight = n**-0.5
            for other in users[item_starts[item] : ends[k]]:
                inside += shared[other, 1]
                with_item += max(shared[other, 0] - weight / (starts[other + 1] - starts[other]), 0)
            m, scale, row = max(len(own) - 1, 1), _DRAWS / limit, rows[starts[user] + k]
            by_chance = max((roots - n**0.5) ** 2 - (reach[user] - n), 1) / len(items)
            found[0, row] = scale * max(total - inside, 0) / np.sqrt(m * by_chance)
            found[1, row] = scale * max(inside - 2 * weight * with_item, 0) / m
        for other in met[:count]:
            shared[other, 0] = shared[other, 1] = 0
