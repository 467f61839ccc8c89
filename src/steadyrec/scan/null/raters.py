"""Who rates an honest item: the share of its raters that each group makes up, at each level of popularity."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.kernels.logistic import sigmoid
from steadyrec.scan.null.groups import Groups
from steadyrec.scan.null.shares import DEFAULT_ITEMS, DEFAULT_VARIANCE, clipped, even_sample
from steadyrec.scan.raters import Raters

# Items are compared with those whose log count of raters lies about this near, and with at least this many.
_BANDWIDTH, _FEWEST_ITEMS = 0.3, 25
_LEAST_VARIANCE = 0.15
# Residuals count for no more than this many deviations, so that attacked items cannot widen the null.
_CLIP = 4.0
# Odds that are seen among some raters start from this many at the usual odds.
_IMAGINED_RATERS = 10


class ExpectedRaters(NamedTuple):
    """For some items."""

    centres: Floats
    """Items x groups: the log odds that a rater of such an item is in the group."""
    variances: Floats
    """For each group: how far honest items stray from that."""


@dataclass(frozen=True)
class RaterNull:
    fames: Floats
    """Rising log counts of raters, at which the centres are known."""
    centres: Floats
    variances: Floats

    @classmethod
    def fit(cls, raters: Raters, groups: Groups) -> RaterNull:
        """Every item has one say, so that a flooded one cannot set the share."""
        raters = raters.of_items(np.argsort(raters.counts))
        counts, sizes = raters.counts, groups.sizes(raters)
        edge = min(_FEWEST_ITEMS, (len(counts) + 1) // 2)
        kinds, firsts, items = np.unique(counts.clip(counts[edge - 1], counts[-edge]), True, return_counts=True)
        fame = np.log(kinds)
        steps = np.arange(fame[0], fame[-1] + _BANDWIDTH, _BANDWIDTH)
        near = np.exp(-0.5 * ((steps[:, None] - fame) / _BANDWIDTH) ** 2) + 1e-30
        near /= (near @ items)[:, None]
        shares = near @ np.add.reduceat(sizes / counts[:, None].astype(np.float32), firsts)
        votes = (near @ np.add.reduceat(counts, firsts) / (near**2 @ items))[:, None]
        shares = (shares * votes + 1) / (votes + 2)
        fitted = cls(np.maximum.accumulate(near @ (items * fame)), np.log(shares / (1 - shares)), np.empty(0))
        sample = even_sample(counts, sizes)
        variances = _variances(sizes[sample], counts[sample, None], fitted.expect(counts[sample]).centres)
        return cls(fitted.fames, fitted.centres, variances)

    def expect(self, counts: Ints) -> ExpectedRaters:
        steps = np.interp(np.log(np.maximum(counts, 1)), self.fames, np.arange(len(self.fames)))
        blend = np.maximum(1 - np.abs(steps[:, None] - np.arange(len(self.fames))), 0)
        return ExpectedRaters(blend @ self.centres, self.variances)


def raised_odds(usual: Floats, inside: Floats, count: Ints | float) -> Floats:
    """For each group: the odds among `count` raters of whom `inside` are in it, if they are above the usual odds."""
    imagined = _IMAGINED_RATERS / (1 + usual)
    return np.asarray(np.maximum(usual, (inside + imagined * usual) / (count - inside + imagined)))


def _variances(sizes: Floats, raters: Ints, centres: Floats) -> Floats:
    """By moments, with each item weighed by how much it tells."""
    share, tries = sigmoid(centres.astype(np.float32)), raters.astype(np.float32)
    slope = np.maximum(share * (1 - share), 1e-7)
    noise, residual = 1 / (tries * slope), (sizes / tries - share) / slope
    variances = np.full(sizes.shape[1], DEFAULT_VARIANCE)
    for _ in range(3):
        total = noise + variances.astype(np.float32)
        say = total**-2
        excess = (say * (clipped(residual, noise, total, _CLIP) ** 2 - noise)).sum(axis=0, dtype=np.float64)
        mean = excess / say.sum(axis=0, dtype=np.float64)
        variances = (len(sizes) * mean + DEFAULT_ITEMS * DEFAULT_VARIANCE) / (len(sizes) + DEFAULT_ITEMS)
        variances = np.maximum(variances, _LEAST_VARIANCE)
    # Those are variances of share / slope. For a rare group that is lognormal, and the log odds vary much less.
    skew = np.maximum((1 - 2 * share.mean(axis=0, dtype=np.float64)) ** 2, 1e-6)
    return np.asarray(np.log1p(skew * variances) / skew)
