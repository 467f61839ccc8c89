"""A classifier that learns from verdicts, and overrules the detector only where held-out verdicts support that.

Moderators do not judge a fair sample: they may have judged ten accounts, or only fakes. So the accounts that nobody
has judged are examples too, under the detector's own verdict, and they weigh less the more real verdicts there are.
"""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.data import Ratings
from steadyrec.detectors.base import Detection
from steadyrec.verdicts.features import profile_features, verdict_features

# Below this many verdicts, or examples of either kind, a classifier would learn only noise.
_FEWEST_EXAMPLES = 10
# When this many verdicts have confirmed a kind of the detector's verdicts, its unconfirmed ones weigh half.
_HALVING_VERDICTS = 20
# More examples of one kind cost time and teach nothing new.
_MOST_EXAMPLES = 20_000
_FEATURE_FOLDS, _MODEL_FOLDS = 10, 5
# No mistake seen in n tries still allows a rate of 3 / n, at 95% confidence.
_UNSEEN_MISTAKES = 3


class Estimate(NamedTuple):
    """For each user."""

    chances: Floats
    """That the account is fake, from a model that never saw its verdict."""
    accused: Flags
    acquitted: Flags
    weight: float
    """How far to believe `chances` over the detector's scores, from 0 to 1."""


def learn(ratings: Ratings, detection: Detection, fake: Flags, cleared: Flags, seed: int) -> Estimate | None:
    """None where there is too little to learn from, or nobody left to judge."""
    flagged, unjudged = detection.flagged, ~fake & ~cleared & (ratings.user_counts > 0)
    guilty, innocent = fake | (unjudged & flagged), cleared | (unjudged & ~flagged)
    if min((fake | cleared).sum(), guilty.sum(), innocent.sum()) < _FEWEST_EXAMPLES or not unjudged.any():
        return None
    rng = np.random.default_rng(seed)
    # For each side of the detector's decision: the accounts that nobody has judged, and those that verdicts confirm.
    passed, caught = (unjudged & ~flagged, cleared & ~flagged), (unjudged & flagged, fake & flagged)
    weights, folds, assigned = np.zeros(ratings.n_users), np.zeros(ratings.n_users, np.int64), 0
    for group, weight in [
        (fake, 1.0),
        (caught[0], _unconfirmed_weight(caught[1])),
        (cleared, 1.0),
        (passed[0], _unconfirmed_weight(passed[1])),
    ]:
        members = rng.permutation(np.flatnonzero(group))
        weights[members[:_MOST_EXAMPLES]] = weight * max(len(members) / _MOST_EXAMPLES, 1)
        folds[members] = (assigned + np.arange(len(members))) % _FEATURE_FOLDS
        assigned += len(members)
    features = np.column_stack([profile_features(ratings, detection), verdict_features(ratings, fake, cleared, folds)])
    chances = _cross_fitted(features, guilty, weights, folds % _MODEL_FOLDS, seed)
    reliance = fake.sum() / (fake.sum() + _HALVING_VERDICTS)
    return Estimate(chances, _overruled(chances, *passed), _overruled(1 - chances, *caught), float(reliance))


def _unconfirmed_weight(confirmed: Flags) -> float:
    """The weight of the detector's unconfirmed verdicts of one kind."""
    return _HALVING_VERDICTS / (_HALVING_VERDICTS + int(confirmed.sum()))


def _cross_fitted(features: Floats, guilty: Flags, weights: Floats, folds: Ints, seed: int) -> Floats:
    """The mean of a linear model, which needs few examples, and boosted trees, which find interactions."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    spread = features.std(axis=0, dtype=np.float64)
    features = ((features - features.mean(axis=0, dtype=np.float64)) / np.where(spread > 1e-6, spread, np.inf)).clip(
        -6, 6
    )
    linear = LogisticRegression(alpha=1 / 0.3, max_iter=1000)
    trees = HistGradientBoostingClassifier(
        max_leaf_nodes=10, max_features=0.3, max_bins=64, l2_regularization=1, early_stopping=False
    ).set_params(random_state=seed % 2**32)
    chances = np.zeros(len(features))
    with threadpool_limits(1):  # OpenMP's threads do not survive a fork
        for fold in range(_MODEL_FOLDS):
            train, test = (folds != fold) & (weights > 0), folds == fold
            for model in (linear, trees):
                model.fit(features[train], guilty[train], sample_weight=weights[train])
                chances[test] += model.predict_proba(features[test])[:, 1] / 2
    return chances


def _overruled(doubts: Floats, unjudged: Flags, confirmed: Flags) -> Flags:
    """The unjudged accounts on which the detector is more likely wrong than right.

    `doubts` is the classifier's belief that it is wrong, and `confirmed` are accounts on which it was right. An
    account is overruled if its doubt would exceed 0.5 even with the unjudged examples at full weight, or if it reaches
    the threshold that corrects the most errors net of those it adds. The added ones are estimated on the confirmed.
    """
    count, checks = int(unjudged.sum()), np.sort(doubts[confirmed])
    if not count:
        return unjudged
    shrinkage = (len(checks) + _unconfirmed_weight(confirmed) * count) / (len(checks) + count)
    levels = np.sort(doubts[unjudged & (doubts > 0.5)])
    mistakes = len(checks) - np.searchsorted(checks, levels)
    expected = count * (mistakes + _UNSEEN_MISTAKES) / (len(checks) + _UNSEEN_MISTAKES)
    gains = np.arange(len(levels), 0, -1) - 2 * expected
    threshold = levels[gains.argmax()] if (gains > 0).any() else np.inf
    return unjudged & ((doubts > 1 / (1 + shrinkage)) | (doubts >= threshold))
