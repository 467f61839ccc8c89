"""Who rates an honest item: the share of its raters that each kind of account makes up."""

from dataclasses import dataclass

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.detectors.scan.ledger import Ledger
from steadyrec.detectors.scan.regression import clipped
from steadyrec.detectors.scan.traits import N_BINS, Traits
from steadyrec.kernels.logistic import sigmoid
from steadyrec.kernels.tallies import tally

# Items are compared with those of about the same popularity, in bands of at least this many.
_BAND_ITEMS, _MOST_BANDS = 25, 12
_LEAST_VARIANCE, _VARIANCE_WHEN_UNKNOWN, _DEFAULT_ITEMS = 0.15, 1.0, 10.0
# Residuals count for no more than this many deviations, so that attacked items cannot widen the null.
_CLIP = 4.0
EVERYBODY = 0


@dataclass(frozen=True)
class AudienceNull:
    """A group is all raters (group 0), or those at the low or the high end of one trait."""

    groups: Ints
    """Rows of (trait, first bin, stop bin)."""
    centres: Floats
    """Places x groups: the log odds that a rater of such an item is in the group."""
    variances: Floats
    """For each group: how far honest items stray from that."""
    site_shares: Floats
    """For each group: its share of all ratings."""

    @classmethod
    def of(cls, ledger: Ledger, traits: Traits) -> "AudienceNull":
        below = _below(ledger, traits, np.arange(len(ledger.items)), np.ones(len(ledger.users), bool))
        totals = below.sum(axis=0)
        cut_traits, cuts = np.nonzero((totals[:, 1:] > totals[:, :-1]) & (totals[:, 1:] < totals[:, -1:]))
        lows = np.column_stack([cut_traits, np.zeros_like(cuts), cuts + 1])
        highs = np.column_stack([cut_traits, cuts + 1, np.full_like(cuts, N_BINS)])
        raters = below[:, 0, -1:].astype(np.float32)
        centres, variances = _expected(below[:, cut_traits, cuts + 1].astype(np.float32), raters)
        shares = totals[cut_traits, cuts + 1] / totals[0, -1]
        return cls(
            np.vstack([[0, 0, N_BINS], lows, highs]),
            np.hstack([np.zeros_like(raters), centres, -centres]),
            np.r_[1.0, variances, variances],
            np.r_[1.0, shares, 1 - shares],
        )

    def sizes_among(self, ledger: Ledger, traits: Traits, places: Ints, live: Flags) -> Floats:
        """Places x groups, counting the live entries."""
        below, (trait, first, stop) = _below(ledger, traits, places, live), self.groups.T
        return (below[:, trait, stop] - below[:, trait, first]).astype(np.float64)


def _below(ledger: Ledger, traits: Traits, places: Ints, live: Flags) -> Ints:
    """Places x traits x bins + 1: the raters in the bins below each."""
    counts = np.zeros((len(places), len(traits.names), N_BINS + 1), np.int32)
    tally(ledger.items[places], ledger.starts, traits.bins, live, counts)
    return np.asarray(counts.cumsum(axis=2) - counts)


def _expected(sizes: Floats, raters: Floats) -> tuple[Floats, Floats]:
    """Every item has one say in its band's share, so that a flooded one cannot set it."""
    fame = np.log(raters[:, 0])
    ranked = np.argsort(fame, kind="stable")
    # Equal steps in log popularity, moved apart until each band has its items.
    steps = np.searchsorted(fame[ranked], np.linspace(fame.min(), fame.max(), _MOST_BANDS + 1)[1:-1])
    firsts = [0]
    for step in steps:
        if firsts[-1] + _BAND_ITEMS <= step <= len(fame) - _BAND_ITEMS:
            firsts.append(int(step))
    items = np.diff([*firsts, len(fame)])[:, None]
    shares = np.add.reduceat((sizes / raters)[ranked], firsts) / items
    votes = np.add.reduceat(raters[ranked], firsts)
    shares = (shares * votes + 1) / (votes + 2)
    middles = np.add.reduceat(fame[ranked], firsts) / items[:, 0]
    blend = np.column_stack([np.interp(fame, middles, band) for band in np.eye(len(firsts))])
    centres = (blend @ np.log(shares / (1 - shares))).astype(np.float32)

    sample = ranked[:: len(ranked) // 3000 + 1]
    share = sigmoid(centres[sample].astype(np.float64))
    slope = share * (1 - share)
    noise = 1 / (raters[sample] * slope)
    residual = (sizes[sample] / raters[sample] - share) / slope
    variances = np.full(sizes.shape[1], _VARIANCE_WHEN_UNKNOWN)
    for _ in range(3):
        total = noise + variances
        excess = clipped(residual, noise, total, _CLIP) ** 2 - noise
        say = total**-2
        prior = _DEFAULT_ITEMS * say.mean(axis=0)
        variances = ((say * excess).sum(axis=0) + prior * _VARIANCE_WHEN_UNKNOWN) / (say.sum(axis=0) + prior)
        variances = np.maximum(variances, _LEAST_VARIANCE)
    # Those are variances of share / slope. For a rare group that is lognormal, and the log odds vary much less.
    skew = np.maximum((1 - 2 * share.mean(axis=0)) ** 2, 1e-6)
    return centres, np.log1p(skew * variances) / skew
