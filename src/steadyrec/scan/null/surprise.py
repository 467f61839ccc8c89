"""How surprising a count is, in nats: the statistic behind all evidence."""

import math

from steadyrec.arrays import Floats
from steadyrec.kernels.compiling import kernel

# Fewer votes than this above expectation are no campaign, however unlikely.
_LEAST_EXCESS = 3.0
# Honest kinds of raters disagree too, and opinion drifts: this is the variance of their log odds of a band.
_DRIFT = 0.2
# A group's habits excuse at most this much of its votes, in log odds, since an attacker can fake habits.
_MOST_EXCUSED = 0.7
# A few friends or one person's spare accounts often vote alike, so falling short of a handful costs nats.
# A crowd shows up every flaw of the null, and blames many, so each factor e beyond this size costs two nats.
HANDFUL, _CROWD = 7, 50


@kernel
def logit(share: float) -> float:
    return math.log(share / (1 - share))


@kernel
def surprise(hits: float, tries: float, centre: float, variance: float) -> float:
    """Of `hits` or more in `tries`, where the log odds of a hit are Normal(centre, variance). 0 if not above them.

    min over x of  tries * KL(hits / tries || sigmoid(x)) + (x - centre)^2 / (2 variance)

    However many the tries, it never passes the second term: size alone makes no difference surprising.
    """
    if hits * (1 + math.exp(-centre)) <= tries:
        return 0.0
    odds = centre
    for _ in range(30):
        share = 1 / (1 + math.exp(-odds))
        step = (hits - tries * share - (odds - centre) / variance) / (tries * share * (1 - share) + 1 / variance)
        odds += min(max(step, -1.0), 1.0)
        if abs(step) < 0.01:
            break
    share, misses = 1 / (1 + math.exp(-odds)), tries - hits
    misfit = hits * math.log(hits / (tries * share))
    if misses > 0:
        misfit += misses * math.log(misses / (tries * (1 - share)))
    return misfit + (odds - centre) ** 2 / (2 * variance)


@kernel
def surprises(hits: Floats, tries: Floats, centres: Floats, variances: Floats, out: Floats) -> None:
    """`surprise` for items x groups."""
    for item in range(len(hits)):
        for group in range(hits.shape[1]):
            if hits[item, group] > 0:
                out[item, group] = surprise(hits[item, group], tries[item], centres[item, group], variances[group])


@kernel
def stands_out(hits: float, tries: float, usual_hits: float, usual_misses: float) -> bool:
    """A quick screen, which most groups fail."""
    share = usual_hits / (usual_hits + usual_misses)
    excess = hits - tries * share
    return excess >= _LEAST_EXCESS and excess * excess > 3 * tries * share * (1 - share)


@kernel
def size_cost(size: float) -> float:
    return max(HANDFUL - size, 0) ** 2 / 2 + 2 * max(math.log(size / _CROWD), 0)


@kernel
def vote_surprise(hits: float, tries: float, usual_hits: float, usual_misses: float, habit: float, part: bool) -> float:
    """Of a group's votes in a band, given the usual ones: those of the other raters, and the null's imagined ones.

    `habit` is how much likelier these raters are to vote so on any item, in log odds. `part` says that the group is
    not all of the item's raters.
    """
    centre = math.log(usual_hits / usual_misses) + min(max(habit, -_MOST_EXCUSED), _MOST_EXCUSED)
    return surprise(hits, tries, centre, 1 / usual_hits + 1 / usual_misses + _DRIFT * part) - size_cost(hits)


@kernel
def with_credit(votes: float, credit: float) -> float:
    """The surprise of who voted, or when, backs that of the votes, and cannot stand in for it."""
    return votes + min(credit, 2 * votes)
