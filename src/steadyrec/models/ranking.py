"""Top-N by exposure times liking, for any scorer. The result is exact, yet most of the catalogue is never scored."""

from typing import NamedTuple

import numpy as np

from steadyrec import progress
from steadyrec.arrays import Flags, Floats, Ints, Rows
from steadyrec.kernels.threads import over_range, using_threads
from steadyrec.kernels.top_n import arrange, pick_top, weigh_by_liking
from steadyrec.models.base import Audience, Scorer
from steadyrec.models.exposure import Exposure
from steadyrec.models.factors import FactorScorer
from steadyrec.ratings import Scale

_BLOCK_USERS = 256
# Without factors, a scorer is asked about the most exposed items: at first this many for each place in the list, and
# then _WIDENING times as many for whoever might still have a better item further down.
_CANDIDATES_PER_PLACE, _WIDENING = 16, 6
_MOST_CANDIDATES_AT_ONCE = 1_000_000
# An offset at which the sigmoid is 1, so that scores are exposures.
_SURE_LIKING = 100.0


class TopN(NamedTuple):
    """Members x n, best first. An item of -1 marks the end of a list that is shorter."""

    items: Ints
    scores: Floats
    predicted: Floats

    @classmethod
    def empty(cls, members: int, n: int) -> "TopN":
        shape = (members, n)
        return cls(np.empty(shape, np.int32), np.empty(shape, np.float32), np.empty(shape))


class Liking(NamedTuple):
    """sigmoid(slope * predicted rating + offset)."""

    slope: float
    offset: float


class Ranker:
    """Holds the catalogue in the order of how far each item's exposure can reach."""

    def __init__(self, scorer: Scorer, exposure: Exposure, item_means: Floats, liking: Liking, scale: Scale) -> None:
        self._scorer, self._item_means, self._liking, self._scale = scorer, item_means, liking, scale
        self._by_score, self._by_exposure = np.array([*liking, *scale]), np.array([0, _SURE_LIKING, -np.inf, np.inf])
        vectors, signal = np.ascontiguousarray(exposure.embedding.item_vectors), exposure.embedding.signal
        order, sketches, along = arrange(vectors, signal, exposure.lengths, exposure.boost, exposure.floor)
        self._catalogue = (vectors, signal, order, sketches, along)
        self._factors = scorer if isinstance(scorer, FactorScorer) else None
        self._everything = np.ones(len(order), bool)
        no_factors = np.empty((len(order), 0), np.float32)
        self._item_factors = np.ascontiguousarray(self._factors.item_factors if self._factors else no_factors)

    def top(self, audience: Audience, seen: Rows, n: int, allowed: Flags | None) -> TopN:
        """Member m has seen row `audience.rows[m]` of `seen`."""
        allowed = self._everything if allowed is None else allowed
        top = TopN.empty(len(audience.rows), min(n, len(allowed)))
        if len(audience.rows) <= _BLOCK_USERS:
            self._rank(audience, seen, allowed, top)
            return top
        with using_threads(), progress.task("Ranking", audience.size) as advance:

            def rank_block(first: int, stop: int) -> None:
                self._rank(audience.part(first, stop), seen, allowed, TopN._make(array[first:stop] for array in top))
                advance(stop - first)

            over_range(rank_block, audience.size, _BLOCK_USERS)
        return top

    def _rank(self, audience: Audience, seen: Rows, allowed: Flags, top: TopN) -> None:
        if self._factors:
            is_lone_newcomer = not audience.known and audience.profiles.height == len(audience.rows) == 1
            factors = self._factors.fold_in(seen) if is_lone_newcomer else self._factors.factors_of(audience)
            self._pick(audience.rows, seen, allowed, factors, self._by_score, top)
            return
        unsettled, width = np.arange(audience.size), top.items.shape[1] * _CANDIDATES_PER_PLACE
        while len(unsettled):
            width = min(width, len(allowed))
            parts = min(len(unsettled) * width // _MOST_CANDIDATES_AT_ONCE + 1, len(unsettled))
            rounds = (self._try(audience, part, seen, allowed, width, top) for part in np.array_split(unsettled, parts))
            unsettled, width = np.concatenate(list(rounds)), width * _WIDENING

    def _try(self, audience: Audience, members: Ints, seen: Rows, allowed: Flags, width: int, top: TopN) -> Ints:
        """Rank these members' `width` most exposed items. Returns those for whom another item might do better."""
        rows, no_factors = audience.rows[members], np.empty((len(members), 0), np.float32)
        items, scores, predicted = found = TopN.empty(len(members), width)
        self._pick(rows, seen, allowed, no_factors, self._by_exposure, found)
        least_exposure = scores[:, -1].copy()
        asked = (items >= 0) & (seen.starts[rows + 1] > seen.starts[rows])[:, None]
        if asked.any():
            askers = np.nonzero(asked)[0].astype(np.int32)
            predicted[asked] = self._scorer.predict(audience._replace(rows=rows), askers, items[asked])
        weigh_by_liking(scores.ravel(), predicted.ravel(), *self._liking)
        scores[items < 0], predicted[:] = -1, self._scale.clip(predicted)
        best = np.lexsort((items, -scores))[:, : top.items.shape[1]]
        for whole, part in zip(top, found, strict=True):
            whole[members] = np.take_along_axis(part, best, axis=1)
        is_complete = (items[:, -1] < 0) | (width == len(allowed))
        return np.asarray(members[~is_complete & (top.scores[members, -1] <= least_exposure)])

    def _pick(self, rows: Ints, seen: Rows, allowed: Flags, factors: Floats, liking: Floats, top: TopN) -> None:
        exposure = (rows, seen.starts, seen.columns, allowed, *self._catalogue)
        ratings = (np.ascontiguousarray(factors), self._item_factors, self._item_means)
        pick_top(*exposure, *ratings, liking, top.items, top.scores, top.predicted)
