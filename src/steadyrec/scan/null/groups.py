"""The kinds of account that the scan looks at: those at a suspicious end of one feature, cut at quantiles."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from steadyrec.arrays import Flags, Floats, Ints, gather
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.threads import over_range
from steadyrec.scan.features.base import CODES, WEAK, End, Feature, Suspicion
from steadyrec.scan.raters import Raters

# Bins are cut at these shares of the ratings, finely at the ends.
_CUTS = np.array([0.5, 1.5, 4, 8, 16, 30, 50, 70, 84, 92, 96, 98.5, 99.5]) / 100
N_BINS = len(_CUTS) + 1
# A feature that hardly varies on a site must not be blown up into one that does.
_LEAST_SPREAD = 0.15
_ITEMS_PER_JOB = 512
FEWEST_ESTABLISHED = 5
"""An account is established from this many ratings."""
# Where the bins of profile length start.
LENGTHS = np.unique(np.round(FEWEST_ESTABLISHED * 1.3 ** np.arange(-7, 25)))


@dataclass(frozen=True)
class Groups:
    features: tuple[Feature, ...]
    histograms: Floats
    """Features x codes: the shares of the site's ratings."""
    bins: Ints
    """Features x codes."""
    spans: Ints
    """For each group: its feature, first bin and stop bin."""
    ends: tuple[End, ...]
    shares: Floats
    """For each group: its share of the site's ratings."""
    account_odds: Floats
    """For each group: the odds that an established account is in it."""
    by_length: Floats
    """Features x bins of profile length x codes: about how many accounts."""

    @classmethod
    def of(cls, features: tuple[Feature, ...], raters: Raters, lengths: Ints, earlier: Groups | None = None) -> Groups:
        """`lengths` are by user. A feature in which all are alike keeps its `earlier` cuts, to keep its groups."""
        tallies = np.zeros((len(features), len(LENGTHS), CODES))
        _count_codes(raters.codes, gather(length_bins(lengths), raters.users), tallies)
        histograms = tallies.sum(axis=1) / len(raters.users)
        by_length = tallies / np.maximum(LENGTHS * 1.15 - 0.5, LENGTHS)[:, None]  # about the bin's mean length
        accounts = by_length[:, LENGTHS >= FEWEST_ESTABLISHED].sum(axis=1)
        if earlier is not None:
            histograms = np.where(histograms.max(axis=1, keepdims=True) == 1, earlier.histograms, histograms)
        edges = (histograms.cumsum(axis=1)[:, :, None] < _CUTS).sum(axis=1)
        bins = (np.arange(CODES)[:, None] > edges[:, None]).sum(axis=2).astype(np.int8)
        spans, ends, shares, odds = [], [], [], []
        for number, feature in enumerate(features):
            masses, counts = (np.bincount(bins[number], each[number], N_BINS) for each in (histograms, accounts))
            for end in feature.ends:
                for cut in np.flatnonzero(masses)[1:]:
                    first, stop = (0, cut) if end.side == "low" else (cut, N_BINS)
                    spans.append((number, first, stop))
                    ends.append(end)
                    shares.append(masses[first:stop].sum())
                    inside = counts[first:stop].sum()
                    odds.append((inside + 0.5) / (counts.sum() - inside + 0.5))
        table = np.array(spans, np.int64).reshape(-1, 3)
        return cls(features, histograms, bins, table, tuple(ends), np.array(shares), np.array(odds), by_length)

    @cached_property
    def of_history(self) -> Flags:
        """For each group. Weak features do not count, since real customers who are asked for a favour have them too."""
        return np.logical_and([self.features[n].of_history for n in self.spans[:, 0]], ~self.of_suspicion(WEAK))

    def of_suspicion(self, *suspicions: Suspicion) -> Flags:
        """For each group."""
        return np.array([end.suspicion in suspicions for end in self.ends], bool)

    @cached_property
    def from_twin(self) -> Flags:
        return np.array([end.from_twin for end in self.ends], bool)

    def contains(self, group: int) -> Flags:
        """For each code of the group's feature."""
        feature, first, stop = self.spans[group]
        return np.asarray((first <= self.bins[feature]) & (self.bins[feature] < stop))

    def members(self, group: int, raters: Raters) -> Flags:
        return np.asarray(self.contains(group)[raters.codes[self.spans[group, 0]]])

    def sizes(self, raters: Raters) -> Floats:
        """Items x groups."""
        sizes = np.empty((len(raters.items), len(self.spans)), np.float32)
        over_range(
            lambda first, stop: _count_groups(first, stop, raters, self.bins, self.spans, sizes),
            len(sizes),
            _ITEMS_PER_JOB,
        )
        return sizes

    def sizes_among(self, codes: NDArray[np.uint8], weights: Floats) -> Floats:
        """For each group: the summed weight of the entries in it. `codes` are features x entries."""
        sums = np.cumsum(
            [np.bincount(bins[row] + 1, weights, N_BINS + 1) for bins, row in zip(self.bins, codes, strict=True)],
            axis=1,
        )
        features, firsts, stops = self.spans.T
        return np.asarray(sums[features, stops] - sums[features, firsts])

    def words(self, group: int) -> str:
        """With the value that parts the group from the rest."""
        edge = np.flatnonzero(np.diff(self.contains(group)))[0] + 0.5
        return self.ends[group].words(self.features[self.spans[group, 0]].decode(edge))

    def standardised(self, raters: Raters) -> Floats:
        """Entries x features, in the site's standard deviations from its mean."""
        return np.take_along_axis(self._standard, raters.codes, axis=1).T

    @cached_property
    def _standard(self) -> Floats:
        values = np.array([np.linspace(*feature.span, CODES) for feature in self.features])
        values -= (values * self.histograms).sum(axis=1, keepdims=True)
        spreads = np.sqrt((values**2 * self.histograms).sum(axis=1, keepdims=True))
        return np.asarray(values / np.maximum(spreads, _LEAST_SPREAD))


def length_bins(lengths: Ints) -> Ints:
    return np.searchsorted(LENGTHS[1:], lengths, side="right").astype(np.int8)


@kernel
def _count_codes(codes: NDArray[np.uint8], bins: Ints, counts: Floats) -> None:
    for feature in range(len(codes)):
        for entry in range(len(bins)):
            counts[feature, bins[entry], codes[feature, entry]] += 1


@kernel
def _count_groups(first: int, stop: int, raters: Raters, bins: Ints, spans: Ints, sizes: Floats) -> None:
    codes, below = raters.codes, np.empty((len(bins), N_BINS + 1), np.int32)
    for k in range(first, stop):
        below.fill(0)
        for entry in range(raters.firsts[k], raters.stops[k]):
            for feature in range(len(codes)):
                below[feature, bins[feature, codes[feature, entry]] + 1] += 1
        for feature in range(len(codes)):
            for row in range(N_BINS):
                below[feature, row + 1] += below[feature, row]
        for group in range(len(spans)):
            sizes[k, group] = below[spans[group, 0], spans[group, 2]] - below[spans[group, 0], spans[group, 1]]
