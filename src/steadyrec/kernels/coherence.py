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
