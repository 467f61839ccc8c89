"""Whether the items of a profile belong together."""

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.kernels.compiling import kernel


@kernel
def sum_profiles(
    first: int,
    stop: int,
    starts: Ints,
    items: Ints,
    values: Floats,
    item_vectors: Floats,
    own_parts: Floats,
    item_scale: Floats,
    centre: Floats,
    sums: Floats,
    squares: Floats,
) -> None:
    """Each user's sum of z_e and of |z_e|^2, where z_e is the item's vector as if this user had not rated it:

    z_e = values[e] * (item_vectors[i] - values[e] * item_scale[i]^2 * own_parts[u] - centre)
    """
    for user in range(first, stop):
        total, own, square = sums[user], own_parts[user], np.float32(0)
        for entry in range(starts[user], starts[user + 1]):
            value, vector = values[entry], item_vectors[items[entry]]
            part = value * item_scale[items[entry]] * item_scale[items[entry]]
            for k in range(len(total)):
                z = value * (vector[k] - part * own[k] - centre[k])
                total[k] += z
                square += z * z
        squares[user] = square


@kernel
def belonging(first: int, stop: int, starts: Ints, users: Ints, tastes: Floats, out: Floats) -> None:
    """For each entry of these items: the length of the rater's taste along the summed tastes of the other raters."""
    total = np.empty(tastes.shape[1], np.float32)
    for item in range(first, stop):
        total.fill(0)
        for entry in range(starts[item], starts[item + 1]):
            taste = tastes[users[entry]]
            for k in range(len(total)):
                total[k] += taste[k]
        for entry in range(starts[item], starts[item + 1]):
            taste, along, square = tastes[users[entry]], np.float32(0), np.float32(1e-12)
            for k in range(len(total)):
                along += taste[k] * (total[k] - taste[k])
                square += (total[k] - taste[k]) * (total[k] - taste[k])
            out[entry] = along / np.sqrt(square)
