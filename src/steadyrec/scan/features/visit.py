"""How many other ratings the account gave that day. A stolen account comes by for the one vote."""

from collections.abc import Iterator

import numpy as np

from steadyrec.arrays import Floats, Ints, gather
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.threads import over_rows
from steadyrec.scan.features.base import ODD, WEAK, End, Feature, whole
from steadyrec.scan.votes import Votes


def _brief(value: float) -> str:
    return f"gave at most {whole(value) + 1} ratings that day" if whole(value) else "rated nothing else that day"


def _long(value: float) -> str:
    return f"gave more than {whole(value) + 1} ratings that day"


_ENDS = (End("low", WEAK, _brief, outsiders=0.02), End("high", ODD, _long))
FEATURES = (Feature("visit", (0, 5), _ENDS, needs=("time",), of_history=False),)


def measure(votes: Votes) -> Iterator[Floats]:
    (profiles, rows), visits = votes.ratings.by_user, np.empty(len(votes.rows), np.int8)
    given = (profiles.starts, rows, votes.row_days, votes.undated + 1, visits)
    over_rows(lambda first, stop: _count_visits(first, stop, *given), profiles.starts)
    yield np.log(gather(visits, votes.rows), dtype=np.float32)


@kernel
def _count_visits(first: int, stop: int, starts: Ints, rows: Ints, days: Ints, n_days: int, out: Ints) -> None:
    """For each rating of these users: how many they gave on its day, up to what an int8 holds."""
    counts = np.zeros(n_days, np.int32)
    for user in range(first, stop):
        own = rows[starts[user] : starts[user + 1]]
        for row in own:
            counts[days[row]] += 1
        for row in own:
            out[row] = min(counts[days[row]], 127)
        for row in own:
            counts[days[row]] = 0
