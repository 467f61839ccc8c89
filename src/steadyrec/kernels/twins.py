"""Profiles that repeat another one."""

import math

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.kernels.compiling import kernel


@kernel
def closest_twin(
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
) -> None:
    """For each user, the most surprising match of one other user with the votes on their rarest shared items:

        max over v of  sum over the k matches of log(all ratings / (n_v * the item's votes like it)) - log C(m, k)

    where m is the number of items probed, at most `probes`. Items with over `most_raters` raters are not probed.
    """
    n_users, total = len(user_starts) - 1, float(len(user_items))
    matches, rarity, met = np.zeros(n_users, np.int32), np.zeros(n_users, np.float32), np.empty(n_users, np.int32)
    entries, sizes = np.empty(probes + 1, np.int64), np.empty(probes + 1, np.int64)
    ways, alike = np.empty(probes + 1), np.empty(most_raters, np.int32)
    for user in range(first, stop):
        m = 0
        for entry in range(user_starts[user], user_starts[user + 1]):
            size = item_starts[user_items[entry] + 1] - item_starts[user_items[entry]]
            if 1 < size <= most_raters:
                place = m
                while place > 0 and sizes[place - 1] > size:
                    entries[place], sizes[place] = entries[place - 1], sizes[place - 1]
                    place -= 1
                entries[place], sizes[place] = entry, size
                m = min(m + 1, probes)
        count, ways[0] = 0, 0.0
        for probe in range(m):
            ways[probe + 1] = ways[probe] + math.log((m - probe) / (probe + 1))
            item, value, same = user_items[entries[probe]], user_values[entries[probe]], 0
            for entry in range(item_starts[item], item_starts[item + 1]):
                alike[same] = item_users[entry]
                same += item_values[entry] == value
            rare = math.log(total / same)
            for other in alike[:same]:
                met[count] = other
                count += matches[other] == 0 and other != user
                matches[other] += 1
                rarity[other] += rare
        for other in met[:count]:
            k = matches[other]
            if k > 1:
                length = user_starts[other + 1] - user_starts[other]
                surprise[user] = max(surprise[user], rarity[other] - k * math.log(length) - ways[k])
            matches[other], rarity[other] = 0, 0
        matches[user], rarity[user] = 0, 0
