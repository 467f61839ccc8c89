"""Each item's most similar items, and the vote of those that a user has rated."""

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, Rows, starts_of
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.threads import over_range

# A sum of squares below this, in stars squared, is the rounding error of ratings that do not vary.
_NO_SPREAD = 1e-9
_COUNT, _PRODUCTS, _OWN_SQUARES, _OTHER_SQUARES = range(4)
# Bounds the memory of a piece's candidates (8 bytes each).
_CANDIDATES_PER_PIECE = 1_000_000
_PROFILES_PER_PIECE = 64


def similar_items(by_item: Rows, by_user: Rows, shrinkage: float, most: int, shared_norms: bool) -> Rows:
    """For each item, at most `most` items of positive similarity, the most similar first.

    sim_ij = sum d_ui d_uj / sqrt(sum d_ui^2 sum d_uj^2) (c - 1) / (c - 1 + shrinkage), where c users rated both.
    The sums of squares run over those users alone if `shared_norms`, and otherwise over all of each item's raters.
    """
    n_items = by_item.height
    squares = (np.empty(0) if shared_norms else by_item.holding(by_item.values**2).sums()).astype(np.float32)

    def piece(first: int, stop: int) -> Rows:
        sums, met = np.zeros((n_items, 4), np.float32), np.zeros(n_items + 1, np.int32)
        found, lengths = np.empty(_CANDIDATES_PER_PIECE + n_items + 1, np.int64), np.zeros(stop - first, np.int64)
        kept, item = [], first
        while item < stop:
            done = _candidates(
                item, stop, *by_item, *by_user, squares, shrinkage, sums, met, found, lengths[item - first :]
            )
            counts = lengths[item - first : done - first]
            ends = np.cumsum(counts)
            # A key is a similarity's bits and then an item, negated: rising keys are falling similarities.
            for end, count in zip(ends[counts > 1].tolist(), counts[counts > 1].tolist(), strict=True):
                found[end - count : end].sort()
            kept.append(-found[: ends[-1]][np.arange(ends[-1]) - np.repeat(ends - counts, counts) < most])
            item = done
        keys = np.concatenate(kept)
        return Rows(np.minimum(lengths, most), keys.astype(np.int32), (keys >> 32).astype(np.int32).view(np.float32))

    lengths, columns, values = map(np.concatenate, zip(*over_range(piece, n_items, n_items // 32 + 64), strict=True))
    return Rows(starts_of(lengths), columns, values)


@kernel
def _candidates(
    first: int,
    stop: int,
    item_starts: Ints,
    raters: Ints,
    item_deviations: Floats,
    user_starts: Ints,
    rated: Ints,
    user_deviations: Floats,
    squares: Floats,
    shrinkage: float,
    sums: Floats,
    met: Ints,
    found: Ints,
    lengths: Ints,
) -> int:
    """List keys in `found` for the items from `first` on, until it is full. Return the first item not done."""
    filled, shared_norms = 0, len(squares) == 0
    for item in range(first, stop):
        if filled + len(sums) >= len(found):
            return item
        if item_starts[item + 1] - item_starts[item] < 2:
            continue
        count = np.uint64(0)
        for index in range(item_starts[item], item_starts[item + 1]):
            user, own = raters[index], item_deviations[index]
            for entry in range(np.uint64(user_starts[user]), np.uint64(user_starts[user + 1])):
                other, deviation = np.uint32(rated[entry]), user_deviations[entry]
                met[count] = other
                count += np.uint64(sums[other, _COUNT] == 0)
                sums[other, _COUNT] += np.float32(1)
                sums[other, _PRODUCTS] += own * deviation
                if shared_norms:
                    sums[other, _OWN_SQUARES] += own * own
                    sums[other, _OTHER_SQUARES] += deviation * deviation
        before = filled
        for index in range(np.int64(count)):
            other = np.uint32(met[index])
            spare, products = sums[other, _COUNT] - 1, sums[other, _PRODUCTS]
            own_squares = sums[other, _OWN_SQUARES] if shared_norms else squares[item]
            other_squares = sums[other, _OTHER_SQUARES] if shared_norms else squares[other]
            for column in range(4):
                sums[other, column] = 0
            similarity = np.float32(products / np.sqrt(own_squares * other_squares) * spare / (spare + shrinkage))
            found[filled] = -((np.int64(np.float32(similarity).view(np.int32)) << 32) + other)
            varied = (own_squares > _NO_SPREAD) & (other_squares > _NO_SPREAD)
            filled += (spare > 0) & (products > _NO_SPREAD) & varied & (other != item)
        lengths[item - first] = filled - before
    return stop


def pair_votes(profiles: Rows, starts: Ints, items: Ints, similar: Rows, neighbors: int, damping: float) -> Floats:
    """sum sim_ij d_pj / (sum sim_ij + damping) over the first `neighbors` items j in i's row that p rated.

    Profile p asks for the items i in items[starts[p]:starts[p + 1]].
    """
    votes = np.empty(len(items), np.float32)
    arguments = (*profiles, starts, items, *similar, neighbors, np.float32(damping), votes)
    over_range(lambda first, stop: _pair_votes(first, stop, *arguments), profiles.height, profiles.height // 32 + 64)
    return votes


@kernel
def _pair_votes(
    first: int,
    stop: int,
    profile_starts: Ints,
    rated: Ints,
    deviations: Floats,
    wanted_starts: Ints,
    items: Ints,
    starts: Ints,
    others: Ints,
    similarities: Floats,
    neighbors: int,
    damping: np.float32,
    out: Floats,
) -> None:
    votes, counted = np.zeros(len(starts) - 1, np.float32), np.zeros(len(starts) - 1, np.float32)
    for profile in range(first, stop):
        for entry in range(profile_starts[profile], profile_starts[profile + 1]):
            votes[rated[entry]], counted[rated[entry]] = deviations[entry], 1
        for index in range(wanted_starts[profile], wanted_starts[profile + 1]):
            top, bottom, count = np.float32(0), np.float32(0), np.float32(0)
            for entry in range(np.uint64(starts[items[index]]), np.uint64(starts[items[index] + 1])):
                other = np.uint32(others[entry])
                top += similarities[entry] * votes[other]
                bottom += similarities[entry] * counted[other]
                count += counted[other]
                if count >= neighbors:
                    break
            out[index] = top / (bottom + damping) if bottom > 0 else 0
        for entry in range(profile_starts[profile], profile_starts[profile + 1]):
            votes[rated[entry]], counted[rated[entry]] = 0, 0


def all_votes(profiles: Rows, similar: Rows, neighbors: int, damping: float) -> Floats:
    """`pair_votes` for every item: profiles x items."""
    votes = np.empty((profiles.height, similar.height), np.float32)

    def piece(first: int, stop: int) -> None:
        part = profiles.take(np.arange(first, stop))
        deviations, counted = np.zeros((2, similar.height, part.height), np.float32)
        deviations[part.columns, part.owners], counted[part.columns, part.owners] = part.values, 1
        _all_votes(
            deviations,
            counted,
            counted.sum(axis=1) > 0,
            *similar,
            np.float32(neighbors),
            np.float32(damping),
            votes[first:stop],
        )

    over_range(piece, profiles.height, _PROFILES_PER_PIECE)
    return votes


@kernel
def _all_votes(
    votes: Floats,
    counted: Floats,
    rated_by_any: Flags,
    starts: Ints,
    others: Ints,
    similarities: Floats,
    neighbors: np.float32,
    damping: np.float32,
    out: Floats,
) -> None:
    """One walk down an item's row serves all the profiles, which lie side by side in items x profiles tables."""
    width = votes.shape[1]
    top, bottom, count = np.zeros(width, np.float32), np.zeros(width, np.float32), np.zeros(width, np.float32)
    for item in range(len(votes)):
        for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
            other, similarity = np.uint32(others[entry]), similarities[entry]
            if rated_by_any[other]:
                for profile in range(width):
                    weight = similarity if count[profile] < neighbors else np.float32(0)
                    top[profile] += weight * votes[other, profile]
                    bottom[profile] += weight * counted[other, profile]
                    count[profile] += counted[other, profile]
        for profile in range(width):
            out[profile, item] = top[profile] / (bottom[profile] + damping) if bottom[profile] > 0 else 0
            top[profile], bottom[profile], count[profile] = 0, 0, 0
