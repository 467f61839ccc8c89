"""Top-N by exposure times liking, for any scorer. The result is exact, yet most of the catalogue is never scored."""

from typing import NamedTuple

import numpy as np

from steadyrec import progress
from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.kernels.sketches import Arranged
from steadyrec.kernels.threads import over_range, using_threads
from steadyrec.kernels.top_n import Likings, Members, Weights, pick_top, weigh_by_liking
from steadyrec.models.base import Batch, FactorScorer
from steadyrec.models.parts.trained import Liking, Trained

_BLOCK_USERS = 256
# Arranging an item costs about as much as screening it this many times.
_ARRANGING_COST = 200
# Without factors, a scorer is asked about the most exposed items: at first this many for each place in the list, and
# then _WIDENING times as many for whoever might still have a better item further down.
_CANDIDATES_PER_PLACE, _WIDENING = 16, 6
_MOST_CANDIDATES_AT_ONCE = 1_000_000
_MOST_EXTRA_AT_ONCE = 8_000_000  # members times new items
_ALL_LIKED = (0.0, 0.0, -np.inf, np.inf)
_NO_ITEMS = np.empty(0, np.int32)


class TopN(NamedTuple):
    """Members x n, best first. An item of -1 marks the end of a list that is shorter."""

    items: Ints
    scores: Floats
    predicted: Floats

    @classmethod
    def empty(cls, members: int, n: int) -> TopN:
        shape = (members, n)
        return cls(np.empty(shape, np.int32), np.empty(shape, np.float32), np.empty(shape))


class _Asked(NamedTuple):
    """What may be listed."""

    allowed: Flags
    arranged: Arranged
    include_seen: bool


class Ranker:
    def __init__(self, trained: Trained) -> None:
        self._trained, self._exposure, self._n_items = trained, trained.exposure, trained.n_items
        self._everything = np.ones(trained.n_items, bool), trained.exposure.everything
        self._new_items = trained.exposure.new_items if trained.mix.content else None
        extra = len(self._new_items.items) if self._new_items else 0
        self.block = min(_BLOCK_USERS, _MOST_EXTRA_AT_ONCE // (extra + 1) + 1)
        """This many members are ranked at once, on one thread."""
        self._factors = trained.scorer if isinstance(trained.scorer, FactorScorer) else None
        no_factors = np.empty((trained.n_items, 0), np.float32)
        self._item_factors = np.ascontiguousarray(self._factors.item_factors if self._factors else no_factors)
        self._item_means = trained.votes.item_means if trained.votes else np.zeros(trained.n_items, np.float32)

    def top(self, batch: Batch, n: int, allowed: Flags | None = None, include_seen: bool = False) -> TopN:
        """Each member's best `n` allowed items. An empty profile gets well-liked popular ones."""
        size = batch.size
        asked = _Asked(*self._candidates(allowed, size), bool(include_seen))
        top = TopN.empty(size, min(n, self._n_items))
        if size <= self.block:
            self._rank(batch, asked, top)
            return top
        with using_threads(), progress.task("Ranking", size) as advance:

            def rank_block(first: int, stop: int) -> None:
                self._rank(batch.part(first, stop), asked, TopN._make(array[first:stop] for array in top))
                advance(stop - first)

            over_range(rank_block, size, self.block)
        return top

    def _candidates(self, allowed: Flags | None, members: int) -> tuple[Flags, Arranged]:
        """A search for a few obscure items could never stop early, so a short list is arranged by itself."""
        if allowed is None:
            return self._everything
        count = int(np.count_nonzero(allowed))
        if count * _ARRANGING_COST < (len(allowed) - count) * min(members, _ARRANGING_COST):
            return allowed, self._exposure.arranged(np.flatnonzero(allowed))
        return allowed, self._exposure.everything

    def _rank(self, batch: Batch, asked: _Asked, top: TopN) -> None:
        votes = self._trained.votes
        if votes is None or not self._trained.has_ratings:
            self._pick(batch, asked, top)
            top.predicted[:] = np.nan
        elif self._factors:
            is_lone_newcomer = not batch.known and batch.profiles.height == batch.size == 1
            factors = self._factors.fold_in(batch.profiles) if is_lone_newcomer else self._factors.factors_of(batch)
            self._pick(batch, asked, top, factors, (*votes.liking, *map(float, self._trained.scale)))
        else:
            unsettled, width = np.arange(batch.size), top.items.shape[1] * _CANDIDATES_PER_PLACE
            while len(unsettled):
                width = min(width, self._n_items)
                count = min(len(unsettled) * width // _MOST_CANDIDATES_AT_ONCE + 1, len(unsettled))
                parts = np.array_split(unsettled, count)
                unsettled = np.concatenate([self._try(batch, part, asked, votes.liking, width, top) for part in parts])
                width *= _WIDENING

    def _try(self, batch: Batch, members: Ints, asked: _Asked, liking: Liking, width: int, top: TopN) -> Ints:
        """Rank these members' `width` most exposed items. Returns those for whom another item might do better."""
        batch, starts = batch._replace(rows=batch.rows[members]), self._trained.history(batch)[0].starts
        items, scores, predicted = found = TopN.empty(len(members), width)
        self._pick(batch, asked, found)
        least_exposure = scores[:, -1].copy()
        wanted = (items >= 0) & (starts[batch.rows + 1] > starts[batch.rows])[:, None]
        if wanted.any():
            askers = np.nonzero(wanted)[0].astype(np.int32)
            predicted[wanted] = self._trained.scorer.predict(batch, askers, items[wanted])
        weigh_by_liking(scores.ravel(), predicted.ravel(), *liking)
        scores[items < 0], predicted[:] = -1, self._trained.scale.clip(predicted)
        best = np.lexsort((items, -scores))[:, : top.items.shape[1]]
        for whole, part in zip(top, found, strict=True):
            whole[members] = np.take_along_axis(part, best, axis=1)
        is_complete = (items[:, -1] < 0) | (width == self._n_items)
        return np.asarray(members[~is_complete & (top.scores[members, -1] <= least_exposure)])

    def _pick(
        self,
        batch: Batch,
        asked: _Asked,
        top: TopN,
        factors: Floats | None = None,
        liking: tuple[float, ...] = _ALL_LIKED,
    ) -> None:
        """By exposure alone, unless `factors` and `liking` are given."""
        mix, interests, new = self._trained.mix, self._trained.interests(batch), self._new_items
        nothing = np.empty((batch.size, 0), np.float32)
        members = Members(*interests, *((new.items, new.affinities(interests.rows)) if new else (_NO_ITEMS, nothing)))
        factors = nothing if factors is None else np.ascontiguousarray(factors)
        numbers = map(float, (mix.low_rank, mix.links, mix.content, mix.popularity))
        weights = Weights._make((*numbers, mix.aversion, asked.include_seen))
        likings = Likings(factors, self._item_factors, self._item_means, *liking)
        pick_top(members, self._exposure.items, asked.allowed, asked.arranged, weights, likings, *top)
