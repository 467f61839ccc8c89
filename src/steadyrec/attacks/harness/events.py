"""From fake picks to events, with the repeats, kinds and counts of real ones."""

import numpy as np
import polars as pl

from steadyrec.arrays import Floats, Ints
from steadyrec.attacks.harness.rows import FakeRows
from steadyrec.attacks.picks import picks_of, rows_of_kind
from steadyrec.data import Dataset

_LENT_COLUMNS = ("event", "count", "event_weight")
_SECONDS_BETWEEN_REPEATS = 300


def as_events(
    log: Dataset, picks: FakeRows, kind: str | None, repeats: Ints | None, rng: np.random.Generator
) -> FakeRows:
    """Each pick becomes the events of the real pick that it is modelled on. Its lenders are then rows of `log`.

    No account takes back a vote, as a real user does with a return.
    """
    real = picks_of(log)
    histories = real.histories.take(picks.lenders)
    rows = picks.take(histories.owners)._replace(lenders=histories.columns, values=log.values[histories.columns])
    if log.times is not None:
        waits = log.times[rows.lenders] - np.asarray(real.data.times)[picks.lenders][histories.owners]
        rows = rows._replace(delays=rows.delays + np.nan_to_num(waits))
    rows = rows.take((rows.values > 0) | ~rows.is_vote)
    if repeats is not None:
        rows = _repeated(log, rows, repeats, rng)
    if kind is not None:
        rows.lenders[rows.is_vote] = rng.choice(rows_of_kind(log, kind), np.count_nonzero(rows.is_vote))
    return rows


def lent_attributes(log: Dataset, rows: FakeRows) -> dict[str, pl.Series]:
    """The kinds, counts and weights of the real events, then of the fake ones."""
    lenders = np.r_[: len(log), rows.lenders]
    return {name: log.attributes[name].gather(lenders) for name in _LENT_COLUMNS if name in log.attributes.columns}


def in_order(rows: FakeRows, times: Floats) -> Floats:
    """Each pick's times dealt to its events in their real order, so that no view comes after its purchase."""
    ordered = np.empty_like(times)
    ordered[np.lexsort((rows.delays, rows.items, rows.owners))] = times[np.lexsort((times, rows.items, rows.owners))]
    return ordered


def _repeated(log: Dataset, rows: FakeRows, repeats: Ints, rng: np.random.Generator) -> FakeRows:
    """With the first event of each vote `repeats` more times, minutes apart."""
    votes = np.flatnonzero(rows.is_vote)
    firsts = votes[np.unique(rows.owners[votes].astype(np.int64) * log.n_items + rows.items[votes], True)[1]]
    again = np.repeat(firsts, repeats[rows.owners[firsts]])
    longer = rows.take(np.r_[: len(rows.owners), again])
    longer.delays[len(rows.owners) :] += rng.uniform(0, _SECONDS_BETWEEN_REPEATS * repeats[rows.owners[again]])
    return longer
