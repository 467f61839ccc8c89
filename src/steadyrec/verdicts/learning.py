"""A classifier that learns from verdicts, and overrules the detector only where it has earned that.

Moderators do not judge a fair sample: they may have judged ten accounts, or only fakes. So the accounts that nobody
has judged are examples too, under the detector's own verdict, and they weigh less the more real verdicts there are.
"""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.data import Ratings
from steadyrec.detectors.base import Detection
from steadyrec.verdicts.traits import profile_traits, verdict_traits

# Below this many verdicts, or examples of either kind, a classifier would learn only noise.
_FEWEST_EXAMPLES = 10
# When this many verdicts have confirmed a kind of the detector's verdicts, its unconfirmed ones weigh half.
_HALVING_VERDICTS = 20
# More examples of one kind cost time and teach nothing new.
_MOST_EXAMPLES = 20_000
_TRAIT_FOLDS, _MODEL_FOLDS = 10, 5
# No mistake seen in n tries still allows a rate of 3 / n, at 95% confidence.
_UNSEEN_MISTAKES = 3


class Opinion(NamedTuple):
    """For each user."""

    chances: Floats
    """That the account is fake, from a model that never saw its verdict."""
    accused: Flags
    acquitted: Flags
    weight: float
    """How far to believe `chances` over the detector's scores, from 0 to 1."""


def learn(ratings: Ratings, detection: Detection, fake: Flags, cleared: Flags, seed: int) -> Opinion | None:
    """None where there is too little to learn from, or nobody left to judge."""
    flagged, unjudged = detection.flagged, ~fake & ~cleared & (ratings.user_counts > 0)
    guilty, innocent = fake | (unjudged & flagged), cleared | (unjudged & ~flagged)
    if min((fake | cleared).sum(), guilty.sum(), innocent.sum()) < _FEWEST_EXAMPLES or not unjudged.any():
        return None
    rng = np.random.default_rng(seed)
    sides = [(unjudged & ~flagged, cleared & ~flagged), (unjudged & flagged, fake & flagged)]
    weights, folds, dealt = np.zeros(ratings.n_users), np.zeros(ratings.n_users, np.int64), 0
    fake_groups = [(fake, 1.0), (sides[1][0], _say(sides[1][1]))]
    for group, weight in [*fake_groups, (cleared, 1.0), (sides[0][0], _say(sides[0][1]))]:
        members = rng.permutation(np.flatnonzero(group))
        weights[members[:_MOST_EXAMPLES]] = weight * max(len(members) / _MOST_EXAMPLES, 1)
        folds[members] = (dealt + np.arange(len(members))) % _TRAIT_FOLDS
        dealt += len(members)
    traits = np.column_stack([profile_traits(ratings, detection), verdict_traits(ratings, fake, cleared, folds)])
    chances = _cross_fitted(traits, guilty, weights, folds % _MODEL_FOLDS, seed)
    belief = fake.sum() / (fake.sum() + _HALVING_VERDICTS)
    return Opinion(chances, _overruled(chances, *sides[0]), _overruled(1 - chances, *sides[1]), float(belief))


def _say(confirmed: Flags) -> float:
    """The weight of the detector's unconfirmed verdicts of one kind."""
    return _HALVING_VERDICTS / (_HALVING_VERDICTS + int(confirmed.sum()))


def _cross_fitted(traits: Floats, guilty: Flags, weights: Floats, folds: Ints, seed: int) -> Floats:
    """The mean of two opinions: a line, which needs few examples, and boosted trees, which can bend."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    spread = traits.std(axis=0, dtype=np.float64)
    traits = ((traits - traits.mean(axis=0, dtype=np.float64)) / np.where(spread > 1e-6, spread, np.inf)).clip(-6, 6)
    line = LogisticRegression(C=0.3, max_iter=1000)
    trees = HistGradientBoostingClassifier(
        max_leaf_nodes=10, max_features=0.3, max_bins=64, l2_regularization=1, early_stopping=False
    ).set_params(random_state=seed % 2**32)
    chances = np.zeros(len(traits))
    with threadpool_limits(1):  # OpenMP's threads do not survive a fork
        for fold in range(_MODEL_FOLDS):
            taught, asked = (folds != fold) & (weights > 0), folds == fold
            for model in (line, trees):
                model.fit(traits[taught], guilty[taught], sample_weight=weights[taught])
                chances[asked] += model.predict_proba(traits[asked])[:, 1] / 2
    return chances


def _overruled(doubts: Floats, unjudged: Flags, confirmed: Flags) -> Flags:
    """The unjudged accounts on which the detector is more likely wrong than right.

    `doubts` is the classifier's belief that it is wrong, and `confirmed` are accounts on which it was right. Doubt
    counts if it would stand with the unjudged examples at full weight, or down to the level that corrects the most
    errors beyond those that it makes. Among the confirmed all doubt is an error, which gives the rate of those.
    """
    count, checks = int(unjudged.sum()), np.sort(doubts[confirmed])
    if not count:
        return unjudged
    shrinkage = (len(checks) + _say(confirmed) * count) / (len(checks) + count)
    levels = np.sort(doubts[unjudged & (doubts > 0.5)])
    mistakes = len(checks) - np.searchsorted(checks, levels)
    expected = count * (mistakes + _UNSEEN_MISTAKES) / (len(checks) + _UNSEEN_MISTAKES)
    gains = np.arange(len(levels), 0, -1) - 2 * expected
    earned = levels[gains.argmax()] if (gains > 0).any() else np.inf
    return unjudged & ((doubts > 1 / (1 + shrinkage)) | (doubts >= earned))
