"""Slow readings of the papers' equations, on a dense users x items table with NaN for a missing rating."""

import numpy as np

from steadyrec.models.base import Batch
from steadyrec.models.parts.training import Training


def dense(ratings, values=None):
    table = np.full((ratings.n_users, ratings.n_items), np.nan)
    table[ratings.users, ratings.items] = ratings.values if values is None else values
    return table


def everyone(ratings):
    return Batch(ratings.by_user.rows, np.arange(ratings.n_users, dtype=np.int32), known=True)


def predictions(model, ratings, weights=None):
    """Users x items. Asking pair by pair has to give the same."""
    scorer = model.fit(Training.unweighted(ratings) if weights is None else Training(ratings, weights))
    table = scorer.predict_all(everyone(ratings))
    users, items = np.indices(table.shape, np.int32).reshape(2, -1)[:, ::-1]
    np.testing.assert_allclose(scorer.predict(everyone(ratings), users, items), table[users, items], atol=1e-4)
    return table


def pearson(a, b, shared_means=False, significance=0):
    both = ~np.isnan(a) & ~np.isnan(b)
    if both.sum() < 2:
        return 0.0
    x = a[both] - (a[both].mean() if shared_means else np.nanmean(a))
    y = b[both] - (b[both].mean() if shared_means else np.nanmean(b))
    if min(x @ x, y @ y) < 1e-9:
        return 0.0
    return round(x @ y / np.sqrt((x @ x) * (y @ y)) * min(1, both.sum() / max(significance, 1)), 9)


def resnick(profile, peers, model):
    """Every item's prediction for one profile."""
    shared = model.pearson_mean == "shared"
    similarities = np.array([pearson(profile, peer, shared, model.significance) for peer in peers])
    means = np.nansum(peers, axis=1) / np.maximum((~np.isnan(peers)).sum(axis=1), 1)
    predicted = np.full(len(profile), np.nanmean(profile))
    for item in range(len(profile)):
        voters = ~np.isnan(peers[:, item]) & (similarities >= model.min_similarity) & (similarities != 0)
        strengths, votes = similarities[voters], (peers[:, item] - means)[voters]
        ahead, level = ((compare(strengths, strengths[:, None])).sum(axis=1) for compare in (np.greater, np.equal))
        weights = strengths * np.clip((model.neighbors - ahead) / level, 0, 1)
        if voters.any():
            predicted[item] += weights @ votes / np.abs(weights).sum()
    return predicted


def segment_profiles(table, membership, segment_mean):
    totals, raters = membership.T @ np.nan_to_num(table), membership.T @ ~np.isnan(table)
    mass = raters if segment_mean == "raters" else membership.sum(axis=0)[:, None]
    return np.divide(totals, mass, out=np.full_like(totals, np.nan), where=raters > 0)
