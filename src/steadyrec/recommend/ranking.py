"""Top-N by exposure times liking, for any scorer. The result is exact, yet most of the catalogue is never scored."""

from typing import NamedTuple

import numpy as np

from steadyrec import progress
from steadyrec.arrays import Flags, Floats, Ints, Rows
from steadyrec.kernels.threads import over_range, using_threads
from steadyrec.kernels.top_n import arrange, pick_top, weigh_by_liking
from steadyrec.models.base import Batch, FactorScorer
from steadyrec.models.parts.trained import SURE_LIKING, Trained

_BLOCK_USERS = 256
# Arranging an item costs about as much as screening it this many times.
_ARRANGING_COST = 200
# Without factors, a scorer is asked about the most exposed items: at first this many for each place in the list, and
# then _WIDENING times as many for whoever might still have a better item further down.
_CANDIDATES_PER_PLACE, _WIDENING = 16, 6
_MOST_CANDIDATES_AT_ONCE = 1_000_000


class TopN(NamedTuple):
    """Members x n, best first. An item of -1 marks the end of a list that is shorter."""

    items: Ints
    scores: Floats
    predicted: Floats

    @classmethod
    def empty(cls, members: int, n: int) -> TopN:
        shape = (members, n)
        return cls(np.empty(shape, np.int32), np.empty(shape, np.float32), np.empty(shape))


class _Arranged(NamedTuple):
    """The arguments of `pick_top` that say what may be listed."""

    allowed: Flags
    item_vectors: Floats
    signal: Floats
    order: Ints
    sketches: Ints
    bounds: Floats


class Ranker:
    """Holds the catalogue in falling order of the most exposure that each item can have."""

    def __init__(self, trained: Trained) -> None:
        scorer, exposure, item_means = trained.scorer, trained.exposure, trained.item_means
        liking, scale, self._seen = trained.liking, trained.scale, trained.seen
        self._scorer, self._exposure, self._item_means = scorer, exposure, item_means
        self._liking, self._scale, self._trained = liking, scale, trained
        self._by_score, self._by_exposure = np.array([*liking, *scale]), np.array([*SURE_LIKING, -np.inf, np.inf])
        self._vectors = np.ascontiguousarray(exposure.embedding.item_vectors)
        self._everything = self._arranged(np.ones(len(item_means), bool))
        self._factors = scorer if isinstance(scorer, FactorScorer) else None
        no_factors = np.empty((len(item_means), 0), np.float32)
        self._item_factors = np.ascontiguousarray(self._factors.item_factors if self._factors else no_factors)

    def top(self, batch: Batch, n: int, allowed: Flags | None = None) -> TopN:
        """The best `n` allowed items that each member has not rated. An empty profile gets well-liked popular ones."""
        size, seen = batch.size, self._seen if batch.known else batch.profiles
        candidates, top = self._candidates(allowed, size), TopN.empty(size, min(n, len(self._item_means)))
        if size <= _BLOCK_USERS:
            self._rank(batch, seen, candidates, top)
            return top
        with using_threads(), progress.task("Ranking", size) as advance:

            def rank_block(first: int, stop: int) -> None:
                self._rank(batch.part(first, stop), seen, candidates, TopN._make(array[first:stop] for array in top))
                advance(stop - first)

            over_range(rank_block, size, _BLOCK_USERS)
        return top

    def _candidates(self, allowed: Flags | None, members: int) -> _Arranged:
        """A search for a few obscure items could never stop early, so a short list is arranged by itself."""
        if allowed is None:
            return self._everything
        count = int(np.count_nonzero(allowed))
        if count * _ARRANGING_COST < (len(allowed) - count) * min(members, _ARRANGING_COST):
            return self._arranged(allowed)
        return _Arranged(allowed, *self._everything[1:])

    def _arranged(self, allowed: Flags) -> _Arranged:
        exposure, signal, among = self._exposure, self._exposure.embedding.signal, np.flatnonzero(allowed)
        arranged = arrange(self._vectors, signal, exposure.lengths, exposure.boost, exposure.floor, among)
        return _Arranged(allowed, self._vectors, signal, *arranged)

    def _rank(self, batch: Batch, seen: Rows, candidates: _Arranged, top: TopN) -> None:
        if not self._trained.has_ratings:
            self._pick(batch.rows, seen, candidates, np.empty((batch.size, 0), np.float32), self._by_exposure, top)
            top.predicted[:] = np.nan
            return
        if self._factors:
            is_lone_newcomer = not batch.known and batch.profiles.height == batch.size == 1
            factors = self._factors.fold_in(seen) if is_lone_newcomer else self._factors.factors_of(batch)
            self._pick(batch.rows, seen, candidates, factors, self._by_score, top)
            return
        unsettled, width = np.arange(batch.size), top.items.shape[1] * _CANDIDATES_PER_PLACE
        while len(unsettled):
            width = min(width, len(self._item_means))
            parts = np.array_split(
                unsettled, min(len(unsettled) * width // _MOST_CANDIDATES_AT_ONCE + 1, len(unsettled))
            )
            unsettled = np.concatenate([self._try(batch, part, seen, candidates, width, top) for part in parts])
            width *= _WIDENING

    def _try(self, batch: Batch, members: Ints, seen: Rows, candidates: _Arranged, width: int, top: TopN) -> Ints:
        """Rank these members' `width` most exposed items. Returns those for whom another item might do better."""
        rows, no_factors = batch.rows[members], np.empty((len(members), 0), np.float32)
        items, scores, predicted = found = TopN.empty(len(members), width)
        self._pick(rows, seen, candidates, no_factors, self._by_exposure, found)
        least_exposure = scores[:, -1].copy()
        asked = (items >= 0) & (seen.starts[rows + 1] > seen.starts[rows])[:, None]
        if asked.any():
            askers = np.nonzero(asked)[0].astype(np.int32)
            predicted[asked] = self._scorer.predict(batch._replace(rows=rows), askers, items[asked])
        weigh_by_liking(scores.ravel(), predicted.ravel(), *self._liking)
        scores[items < 0], predicted[:] = -1, self._scale.clip(predicted)
        best = np.lexsort((items, -scores))[:, : top.items.shape[1]]
        for whole, part in zip(top, found, strict=True):
            whole[members] = np.take_along_axis(part, best, axis=1)
        is_complete = (items[:, -1] < 0) | (width == len(self._item_means))
        return np.asarray(members[~is_complete & (top.scores[members, -1] <= least_exposure)])

    def _pick(self, rows: Ints, seen: Rows, candidates: _Arranged, factors: Floats, liking: Floats, top: TopN) -> None:
        ratings = (np.ascontiguousarray(factors), self._item_factors, self._item_means)
        interests = self._trained.interests(seen.take(rows))
        pick_top(np.arange(len(rows), dtype=np.int32), *interests, *candidates, *ratings, liking, *top)
