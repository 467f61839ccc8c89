"""The raters of some items, in the form that the searches take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from steadyrec.arrays import Flags, Ints
from steadyrec.scan.votes import Votes

# With fewer raters, even a unanimous vote of strangers cannot be told from chance.
_FEWEST_RATERS = 6


class Raters(NamedTuple):
    """Item items[k] has the entries from firsts[k] to stops[k], in order of time. The other fields are by entry."""

    items: Ints
    firsts: Ints
    stops: Ints
    rows: Ints
    users: Ints
    cast: Ints
    days: Ints
    codes: NDArray[np.uint8]
    """Features x entries."""
    earlier: Ints
    """The size of the largest case on another item that the account is in, or 0."""
    family: Ints
    """Near-identical accounts among an item's raters have the same number here, and all others 0."""

    @classmethod
    def of(cls, votes: Votes, codes: NDArray[np.uint8]) -> Raters:
        items, unknown = np.arange(votes.ratings.n_items), np.zeros(len(votes.rows), np.int32)
        entries = (votes.rows, votes.users, votes.cast, votes.days, codes, unknown, unknown)
        return cls(items, votes.starts[:-1], votes.starts[1:], *entries)

    @property
    def counts(self) -> Ints:
        return self.stops - self.firsts

    @property
    def family_sizes(self) -> Ints:
        """For each of one item's raters: the accounts here that are of its family, itself included, or else 0."""
        return np.asarray(np.bincount(self.family)[self.family] * (self.family > 0))

    def of_items(self, some: slice | Ints | Flags) -> Raters:
        return self._replace(items=self.items[some], firsts=self.firsts[some], stops=self.stops[some])

    def examinable(self) -> Raters:
        return self.of_items(self.counts >= _FEWEST_RATERS)

    def of_item(self, k: int) -> Raters:
        """With that item's entries alone, so that arrays by entry line up with its raters."""
        span = slice(self.firsts[k], self.stops[k])
        entries = (np.ascontiguousarray(field[..., span]) for field in self[3:])
        return Raters._make((self.items[k : k + 1], np.array([0]), np.array([span.stop - span.start]), *entries))

    def without(self, dropped: Flags) -> Raters:
        gone, kept = np.flatnonzero(dropped), ~dropped
        firsts, stops = (ends - np.searchsorted(gone, ends) for ends in (self.firsts, self.stops))
        entries = (np.asarray(field).compress(kept, axis=-1) for field in self[3:])
        return Raters._make((self.items, firsts, stops, *entries))
