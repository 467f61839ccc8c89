"""For each item, the few others that its users pick too. It holds the small niches that a low rank has no room for.

    C_ji = sum_u w_uj w_ui / ((n_u + 1)^0.5 (n_i + 1)^0.25)
    P    = the largest entries of each row of C, scaled to sum to 1
    Q    = max(0, P - 0.8 P P - 0.5 p_j) on the entries of P, with each row scaled to sum to 1
    S_ji = min(n_j, 1) Q_ji (60 sum_i Q_ji^2)^-0.15

n sums the weights w. P is a step of a random walk, as in RP3beta (Paudel et al. 2016). Taking off the second step
removes what other neighbours already explain, as the series of EASE's inverse does (Steck 2019). p_j is the last
entry of a row that was cut off, so its links fade out. The last factor trusts a row less if it rests on a few links.
The constants were chosen on validation rows of Gowalla and citeulike.
"""

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows, starts_of
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.prefetching import prefetch
from steadyrec.kernels.threads import over_range, over_rows

F, U = np.float32, np.uint32

_USER_DAMPING, _ITEM_DAMPING = 0.5, 0.25
_SECOND_STEP, _FADE = 0.8, 0.5
_USUAL_LINKS, _BREADTH = 60, 0.15
# The second limit keeps the size linear in the rows where most items have one or two.
_MOST_NEIGHBOURS, _NEIGHBOURS_PER_USER = 200, 24
# The second step follows a systematic sample of at most this many of an item's links.
FOLLOWED = 64
# Of each of its users' profiles, an item reads a run that starts at random. So a row costs at most the longest run.
# The runs of an item with many users are shortened until it reads about as many entries as there are items.
_SHORTEST_RUN, _LONGEST_RUN, _LEAST_READ = 16, 256, 2**13
# Neighbours are ordered by the leading bits of their float32 strength: 32 grades for each halving, for 16 halvings.
_DROPPED_BITS, _GRADES = 18, 512
_ITEMS_AT_ONCE = 512


def no_links(n_items: int) -> Rows:
    return Rows(np.zeros(n_items + 1, np.int64), np.empty(0, np.int32), np.empty(0, F))


def links(by_user: Rows, by_item: Rows, followed: int = FOLLOWED) -> Rows:
    """S, from the weights w by user and by item."""
    mass, n_items = by_item.sums(), by_item.height
    user_scale = ((by_user.sums() + 1) ** -_USER_DAMPING).astype(F)
    item_scale = ((mass + 1) ** -_ITEM_DAMPING).astype(F)
    runs = np.clip(max(_LEAST_READ, n_items) / (mass + 1), _SHORTEST_RUN, _LONGEST_RUN).astype(np.int64)
    starts = starts_of(np.minimum(_NEIGHBOURS_PER_USER * mass, min(_MOST_NEIGHBOURS, n_items)).astype(np.int64))
    steps, lengths = Rows(starts, np.zeros(starts[-1], np.int32), np.zeros(starts[-1], F)), np.zeros(n_items, np.int64)
    given = (by_user, by_item, user_scale, item_scale, runs, steps, lengths)
    over_rows(lambda first, stop: _first_steps(first, stop, *given), by_item.starts)
    values, totals = np.zeros_like(steps.values), np.minimum(mass, 1).astype(F)
    over_range(
        lambda first, stop: _less_second_steps(first, stop, steps, lengths, followed, totals, values),
        n_items,
        _ITEMS_AT_ONCE,
    )
    kept = values > 0
    return Rows(starts_of(steps.holding(np.sign(values)).sums().astype(np.int64)), steps.columns[kept], values[kept])


@kernel
def _first_steps(
    first: int,
    stop: int,
    by_user: Rows,
    by_item: Rows,
    user_scale: Floats,
    item_scale: Floats,
    runs: Ints,
    steps: Rows,
    lengths: Ints,
) -> None:
    """Fill the first `lengths` entries of each row of `steps` with P, strongest first."""
    starts, columns, weights = by_user
    sums, touched = np.zeros(len(item_scale), F), np.empty(len(item_scale) + 1, np.int32)
    strengths, places = np.empty(len(item_scale), F), np.empty(_GRADES + 1, np.int32)
    lines = columns.reshape(1, len(columns)), weights.reshape(1, len(weights))
    for item in range(first, stop):
        count, last = 0, by_item.starts[item + 1] - 1
        for entry in range(by_item.starts[item], last + 1):
            coming = by_item.columns[min(entry + 2, last)]
            ahead = starts[coming] + _offset(item, coming, starts[coming + 1] - starts[coming], runs[item])
            prefetch(lines[0], 0, ahead)
            prefetch(lines[1], 0, ahead)
            user = by_item.columns[entry]
            begin, length = starts[user], starts[user + 1] - starts[user]
            run, offset = min(length, runs[item]), _offset(item, user, length, runs[item])
            pull = by_item.values[entry] * user_scale[user] * F(length / run)
            if pull > 0:
                for step in range(offset, offset + run):
                    at = np.uint64(begin + (step if step < length else step - length))
                    other, before = U(columns[at]), sums[U(columns[at])]
                    touched[U(count)] = other
                    count += before == 0
                    sums[other] = before + max(pull * weights[at], F(1e-30))  # never 0, or it would be listed twice
        sums[item] = 0
        for k in range(count):
            other = U(touched[k])
            strengths[k], sums[other] = sums[other] * item_scale[other], 0
        span = slice(steps.starts[item], steps.starts[item + 1])
        lengths[item] = _strongest(touched[:count], strengths[:count], places, steps.columns[span], steps.values[span])


@kernel
def _offset(item: int, user: int, length: int, run: int) -> int:
    """A place in a profile that is too long to read whole, by a multiplicative hash."""
    mixed = (np.uint64(item) * np.uint64(1_000_003) + np.uint64(user)) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(((mixed >> np.uint64(32)) * np.uint64(length)) >> np.uint64(32))) if length > run else 0


@kernel
def _strongest(items: Ints, strengths: Floats, places: Ints, best: Ints, shares: Floats) -> int:
    """A counting sort by grade, cut off where `best` is full. Returns how many it holds; their `shares` sum to 1."""
    bits, top, length, total = strengths.view(np.int32), 0, 0, F(0)
    for k in range(len(bits)):
        top = max(top, bits[k] >> _DROPPED_BITS)
    if top <= F(1e-20).view(np.int32) >> _DROPPED_BITS:
        return 0
    places[:] = 0
    for k in range(len(bits)):
        places[U(min(top - (bits[k] >> _DROPPED_BITS), _GRADES))] += 1
    grades = 0
    while grades < _GRADES and length < len(best):
        places[grades], length = length, length + places[grades]
        grades += 1
    for k in range(len(bits)):
        grade = top - (bits[k] >> _DROPPED_BITS)
        if grade < grades and places[grade] < len(best):
            best[places[grade]], shares[places[grade]] = items[k], strengths[k]
            places[grade] += 1
            total += strengths[k]
    for k in range(len(shares)):
        shares[k] /= max(total, F(1e-30))
    return min(length, len(best))


@kernel
def _less_second_steps(
    first: int, stop: int, steps: Rows, lengths: Ints, followed: int, totals: Floats, values: Floats
) -> None:
    """Fill `values` with S."""
    starts, columns, shares = steps
    reached = np.zeros(len(lengths), F)
    for item in range(first, stop):
        begin, end, total, squares = starts[item], starts[item] + lengths[item], F(0), F(0)
        for entry in range(begin, end):
            reached[columns[entry]] = 0
        carried = F(0)
        for entry in range(begin, end):
            between, carried = columns[entry], carried + shares[entry]
            if carried * followed >= 1:
                for at in range(np.uint64(starts[between]), np.uint64(starts[between] + lengths[between])):
                    reached[U(columns[at])] += carried * shares[at]
                carried = F(0)
        fade = F(_FADE) * shares[end - 1] if lengths[item] == _MOST_NEIGHBOURS else F(0)
        for entry in range(begin, end):
            values[entry] = max(shares[entry] - F(_SECOND_STEP) * reached[columns[entry]] - fade, F(0))
            total += values[entry]
            squares += values[entry] * values[entry]
        if squares > 0:
            values[begin:end] *= F(totals[item] / total * (total * total / squares / _USUAL_LINKS) ** _BREADTH)
