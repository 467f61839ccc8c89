"""Pairs of accounts that share far more items than chance allows."""

import math

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.kernels.compiling import kernel


@kernel
def count_partners(
    first: int,
    stop: int,
    user_starts: Ints,
    user_items: Ints,
    item_starts: Ints,
    item_users: Ints,
    rarity: Floats,
    lengths: Ints,
    least_shared: int,
    least_surprise: float,
    partners: Ints,
) -> None:
    """Each user's number of partners.

    Users u and v with k shared items are partners if k >= least_shared and, with ratings dealt out at random,

        -log P(they share these) ~ sum_i rarity_i - log(n_u! / (n_u - k)!) - log(n_v! / (n_v - k)!) + log k!

    is at least `least_surprise`. rarity_i = log(all ratings / those of i), and n is `lengths`.
    """
    shared, rare = np.zeros(len(lengths), np.int32), np.zeros(len(lengths), np.float32)
    met = np.empty(len(lengths), np.int32)
    for user in range(first, stop):
        count = 0
        for entry in range(user_starts[user], user_starts[user + 1]):
            item = user_items[entry]
            for other in item_users[item_starts[item] : item_starts[item + 1]]:
                if shared[other] == 0:
                    met[count] = other
                    count += 1
                shared[other] += 1
                rare[other] += rarity[item]
        for other in met[:count]:
            k = shared[other]
            if k >= least_shared and other != user:
                ways = -math.lgamma(k + 1.0)
                for n in (lengths[user], lengths[other]):
                    ways += math.lgamma(n + 1.0) - math.lgamma(n - k + 1.0)
                if rare[other] - ways >= least_surprise:
                    partners[user] += 1
            shared[other], rare[other] = 0, 0
