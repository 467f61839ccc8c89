"""The items that one call may recommend."""

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.data import Id, id_text
from steadyrec.models.base import Batch
from steadyrec.recommend.lookup import Lookup
from steadyrec.recommend.ranking import TopN
from steadyrec.recommend.requests import OneOrMany, checked_length, listed
from steadyrec.recommend.similarity import most_similar


class Candidates:
    """All the model's items, or those in `only`, less those in `exclude`."""

    def __init__(self, lookup: Lookup, n: int, only: OneOrMany | None = None, exclude: OneOrMany | None = None) -> None:
        self._lookup, self._trained, self.n = lookup, lookup.trained, checked_length(n)
        self.allowed = lookup.items.rated
        self.unknown: list[str] = []
        """The items in `only` that the model does not know. In lists, their positions follow the catalogue's."""
        excluded = [] if exclude is None else listed(exclude)
        self._is_whole = only is None and not excluded and lookup.items.all_rated
        if only is not None:
            only = listed(only)
            positions = lookup.items.find(only)
            self.allowed = np.zeros_like(self.allowed)
            self.allowed[positions[positions >= 0]] = True
            unknown = dict.fromkeys(id_text(only[k]) for k in np.flatnonzero(positions < 0))
            barred = set(map(id_text, excluded))
            self.unknown = [item for item in unknown if item not in barred][: self.n]
        if excluded:
            positions = lookup.items.find(excluded)
            self.allowed = self.allowed.copy()
            self.allowed[positions[positions >= 0]] = False

    def rank(self, batch: Batch, include_seen: bool) -> TopN:
        """Unknown items follow the known ones, with a score of 0 and the member's mean as their rating."""
        top = self._lookup.ranker.top(batch, self.n, None if self._is_whole else self.allowed, include_seen)
        if not self.unknown:
            return top
        width = min(self.n, top.items.shape[1] + len(self.unknown))
        room = ((0, 0), (0, width - top.items.shape[1]))
        top = TopN._make(np.pad(array, room, constant_values=-1) for array in top)
        which = np.arange(width) - (top.items >= 0).sum(axis=1, keepdims=True)
        filled = (which >= 0) & (which < len(self.unknown))
        top.items[filled], top.scores[filled] = len(self.allowed) + which[filled], 0
        if self._trained.has_ratings:
            everyone = np.arange(batch.size, dtype=np.int32)
            means = self._trained.predict(batch, everyone, np.full(batch.size, -1, np.int32))
            top.predicted[filled] = means[np.nonzero(filled)[0]]
        return top

    def like(self, item: Id) -> tuple[Ints, Floats, bool]:
        """The known items most like this one, their similarities, and whether they are a fallback."""
        position = self._lookup.items.find([item])[0]
        if position >= 0:
            return *most_similar(self._trained.exposure, position, self.n, self.allowed), False
        popular = self._lookup.ranker.top(self._lookup.stranger, self.n, self.allowed).items[0]
        return popular[popular >= 0], np.zeros((popular >= 0).sum()), True
