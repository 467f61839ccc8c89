"""Whether the entries of a profile belong together: the measure behind taste and opinion."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Rows, gather
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.spectrum import start_by_content, truncated_svd
from steadyrec.kernels.threads import over_range, over_rows

_ROUNDS = 3
# Added to the counts that scale the matrix, or tiny islands of users and items would take every direction.
_COUNT_DAMPING = 5.0


class Space(NamedTuple):
    """Entry (u, i) with value v is the vector  z = v (vectors[i] - v shares[i] own_parts[u]).

    That is the item's vector in a correspondence analysis, as if this user had not rated it.
    """

    vectors: Floats
    own_parts: Floats
    shares: Floats


class Coherence(NamedTuple):
    """For each entry of the audiences, from its account's other entries."""

    within: Floats
    """asinh(|sum z|^2 / sum |z|^2 - 1). It grows with a real profile's length, and is near 0 for random picks."""
    with_audience: Floats
    """asinh of the length of sum z along the same sum for the item's other raters."""


def coherence(profiles: Rows, audiences: Rows, rank: int, centred: bool) -> Coherence:
    """`centred` leaves popularity out, for matrices that have no negative values."""
    within, with_audience = both = np.zeros((2, len(audiences.columns)), np.float32)
    if profiles.values.any():
        space = _space(profiles, audiences, rank, centred)
        sums, squares = np.zeros_like(space.own_parts), np.zeros(profiles.height, np.float32)
        over_rows(lambda first, stop: _sum_profiles(first, stop, profiles, space, sums, squares), profiles.starts)
        typical = np.float32(squares.sum(dtype=np.float64) / len(within) + 1e-12)
        given = (audiences, space, sums, squares, typical, within, with_audience)
        over_rows(lambda first, stop: _leave_each_out(first, stop, *given), audiences.starts)
    flat = both.ravel()
    over_range(lambda first, stop: np.arcsinh(flat[first:stop], out=flat[first:stop]), len(flat))
    return Coherence(within, with_audience)


def _space(profiles: Rows, audiences: Rows, rank: int, centred: bool) -> Space:
    user_scale, item_scale = ((rows.lengths + _COUNT_DAMPING) ** -0.5 for rows in (profiles, audiences))
    scaled = profiles.scaled(user_scale, item_scale), audiences.scaled(item_scale, user_scale)
    left, strengths, right = truncated_svd(*scaled, rank, _ROUNDS, start_by_content)
    vectors = (right * np.sqrt(strengths) * item_scale[:, None]).astype(np.float32)
    own_parts, shares = (left * user_scale[:, None]).astype(np.float32), item_scale.astype(np.float32) ** 2
    if centred:
        vectors[:, 0] = own_parts[:, 0] = 0  # the first direction is only popularity
        own_shares = profiles.holding(gather(shares, profiles.columns)).sums()
        vectors -= (audiences.lengths @ vectors - own_shares @ own_parts) / len(profiles.columns)
    return Space(vectors, own_parts, shares)


@kernel
def _sum_profiles(first: int, stop: int, profiles: Rows, space: Space, sums: Floats, squares: Floats) -> None:
    (starts, items, values), (vectors, own_parts, shares) = profiles, space
    for user in range(first, stop):
        square = np.float32(0)
        for entry in range(starts[user], starts[user + 1]):
            value, item = values[entry], items[entry]
            part = value * shares[item]
            for k in range(sums.shape[1]):
                z = value * (vectors[item, k] - part * own_parts[user, k])
                sums[user, k] += z
                square += z * z
        squares[user] = square


@kernel
def _leave_each_out(
    first: int, stop: int, audiences: Rows, space: Space, sums: Floats, squares: Floats, typical: np.float32,
    within: Floats, with_audience: Floats,
) -> None:  # fmt: skip
    (starts, users, values), (vectors, own_parts, shares) = audiences, space
    total = np.empty(sums.shape[1], np.float32)
    for item in range(first, stop):
        total.fill(0)
        for entry in range(starts[item], starts[item + 1]):
            value, user = values[entry], users[entry]
            part, square, length = value * shares[item], np.float32(0), np.float32(0)
            for k in range(len(total)):
                z = value * (vectors[item, k] - part * own_parts[user, k])
                square += z * z
                length += (sums[user, k] - z) * (sums[user, k] - z)
                total[k] += sums[user, k] - z
            others = max(squares[user] - square, np.float32(0))
            within[entry] = (length - others) / (others + typical)
        for entry in range(starts[item], starts[item + 1]):
            value, user = values[entry], users[entry]
            part, along, square = value * shares[item], np.float32(0), np.float32(1e-6) * typical
            for k in range(len(total)):
                rest = sums[user, k] - value * (vectors[item, k] - part * own_parts[user, k])
                along += rest * (total[k] - rest)
                square += (total[k] - rest) * (total[k] - rest)
            with_audience[entry] = along / np.sqrt(square * typical)
