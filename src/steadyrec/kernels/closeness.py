"""How similar each user is to the users most like them, without a users x users matrix."""

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.threads import over_range
from steadyrec.kernels.user_neighbors import N_SUMS, STEPS, correlate

_USERS_PER_PIECE = 128


def closeness(by_user: Rows, by_item: Rows, users: Ints, neighbors: int, significance: float = 0.0) -> Floats:
    """For each of `users`, the mean of the highest `neighbors` Pearson similarities to other users.

    Both matrices hold ratings less their user's mean. Pairs that share fewer than two items have similarity 0, and
    those that share fewer than `significance` have theirs scaled down in proportion.
    """
    out = np.zeros(len(users))
    neighbors = min(neighbors, by_user.height - 1)
    arguments = (users.astype(np.int32), *by_user, *by_item, neighbors, float(significance), out)
    if neighbors:
        over_range(lambda first, stop: _closeness(first, stop, *arguments), len(users), _USERS_PER_PIECE)
    return out


@kernel
def _closeness(
    first: int,
    stop: int,
    users: Ints,
    profile_starts: Ints,
    rated: Ints,
    deviations: Floats,
    starts: Ints,
    raters: Ints,
    votes: Floats,
    neighbors: int,
    significance: float,
    out: Floats,
) -> None:
    n_users = len(profile_starts) - 1
    sums, similarities = np.zeros((n_users, N_SUMS)), np.zeros(n_users, np.int32)
    met, found = np.zeros(n_users + 1, np.int32), np.zeros(n_users + neighbors, np.int32)
    for index in range(first, stop):
        user = users[index]
        begin, end = profile_starts[user], profile_starts[user + 1]
        similar = correlate(
            rated[begin:end], deviations[begin:end], starts, raters, votes, False, significance, sums, met, similarities
        )
        count = 0
        for peer in met[:similar]:
            found[count] = similarities[peer]
            count += peer != user
        strangers = min(n_users - 1 - count, neighbors)
        found[count : count + strangers] = 0
        out[index] = _sum_of_highest(found[: count + strangers], neighbors) / (STEPS * neighbors)


@kernel
def _sum_of_highest(values: Ints, wanted: int) -> int:
    low, high = -STEPS, STEPS + 1  # bisect for the lowest value that is wanted
    while high - low > 1:
        middle, reaching = (low + high) >> 1, 0
        for index in range(len(values)):
            reaching += values[index] >= middle
        low, high = (middle, high) if reaching >= wanted else (low, middle)
    total = wanted * low
    for index in range(len(values)):
        total += max(values[index] - low, 0)
    return total
