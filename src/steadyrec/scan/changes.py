"""Items whose honest ratings really changed, for good."""

import numpy as np

from steadyrec.arrays import Floats, Ints, gather
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.threads import over_rows
from steadyrec.scan.results import Change
from steadyrec.scan.timeline import LEAST_SHORTFALL, Timeline
from steadyrec.scan.votes import Votes

# As shares of the scale: half a star. No smaller step is reported, and no item's votes are taken to spread less.
_LEAST_STEP = 0.125
# In nats: what it costs to have tried every day.
_COST = 3.0


def changes(votes: Votes, weights: Floats, false_alarm_rate: float) -> tuple[Change, ...]:
    """For each item, the one step that fits its weighted ratings best, if the old kind of vote stopped there.

    The clearest come first.
    """
    if not votes.undated:
        return ()
    ratings, kept, steps = votes.ratings, gather(weights, votes.rows), np.zeros((votes.ratings.n_items, 2))
    given = (votes.starts, votes.days, votes.cast, kept, votes.levels.positions, votes.undated, steps)
    over_rows(lambda first, stop: _best_steps(first, stop, *given), votes.starts)
    found, clear = [], np.flatnonzero(steps[:, 0] >= _COST - np.log(false_alarm_rate))
    for item in clear[np.argsort(-steps[clear, 0], kind="stable")].tolist():
        span, day = slice(votes.starts[item], votes.starts[item + 1]), steps[item, 1]
        rows, days, weight = votes.rows[span], votes.days[span], kept[span]
        sides = days < day, (day <= days) & (days < votes.undated)
        before, after = (float(np.average(ratings.values[rows[side]], weights=weight[side])) for side in sides)
        line = Timeline.of(days, votes.cast[span], weight, weight, len(votes.levels), votes.traffic)
        if line.shortfall(int(np.searchsorted(line.days, day)), len(line.days), after > before).nats >= LEAST_SHORTFALL:
            found.append(Change(item, float(np.asarray(ratings.times)[rows[sides[1]]].min()), before, after))
    return tuple(found)


@kernel
def _best_steps(
    first: int, stop: int, starts: Ints, days: Ints, cast: Ints, weights: Floats, positions: Floats, undated: int,
    steps: Floats,
) -> None:  # fmt: skip
    """For each item, (nats, first day after the step). The likelihood ratio allows for an estimated variance:

    nats = (n - 2) / 2 * log(1 + n1 n2 / n^2 * step^2 / variance)
    """
    for item in range(first, stop):
        count = total = squares = 0.0
        for entry in range(starts[item], starts[item + 1]):
            weight, value = weights[entry] * (days[entry] < undated), positions[cast[entry]]
            count, total, squares = count + weight, total + weight * value, squares + weight * value * value
        early = early_total = 0.0
        for entry in range(starts[item], starts[item + 1] - 1):
            early, early_total = early + weights[entry], early_total + weights[entry] * positions[cast[entry]]
            if days[entry] < days[entry + 1] < undated and min(early, count - early) >= 1:
                step = (total - early_total) / (count - early) - early_total / early
                explained = early * (count - early) / count * step * step
                variance = max((squares - total * total / count - explained) / count, _LEAST_STEP**2)
                if abs(step) >= _LEAST_STEP:
                    nats = (count - 2) / 2 * np.log1p(explained / (count * variance))
                    if nats > steps[item, 0]:
                        steps[item, 0], steps[item, 1] = nats, days[entry + 1]
