"""What the classifier behind verdicts knows of an account: its profile, and those of its items' other raters."""

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.data import Ratings
from steadyrec.detectors.base import Detection
from steadyrec.detectors.profiles import means, ratio, stars
from steadyrec.kernels.products import sparse_product

_DAY = 86_400


class Graph:
    """Sums along the ratings, from users to items and back, for several columns at once."""

    def __init__(self, ratings: Ratings, only: Flags | None = None) -> None:
        edges = np.ones(len(ratings), np.float32) if only is None else only.astype(np.float32)
        self._users, self._items = (side.rows.holding(edges[side.order]) for side in (ratings.by_user, ratings.by_item))
        self.lengths, self.raters = self._users.sums()[:, None], self._items.sums()[:, None]

    def to_items(self, per_user: Floats) -> Floats:
        return sparse_product(self._items, per_user)

    def to_users(self, per_item: Floats) -> Floats:
        return sparse_product(self._users, per_item)

    def neighbor_mean(self, per_user: Floats) -> Floats:
        """The mean, over a user's items, of the mean over each item's raters."""
        return ratio(self.to_users(ratio(self.to_items(per_user), self.raters)), self.lengths)


def profile_features(ratings: Ratings, detection: Detection) -> Floats:
    """Users x features that need no verdicts."""

    def mean(per_rating: Floats | Flags) -> Floats:
        return means(ratings.users, per_rating, ratings.n_users)

    values = stars(ratings)
    item_means = means(ratings.items, values, ratings.n_items)[ratings.items]
    popularity = np.log1p(ratings.item_counts)[ratings.items]
    mean_value, mean_popularity = mean(values), mean(popularity)
    own = [
        detection.scores,
        mean(detection.weights),
        np.log1p(ratings.user_counts),
        mean_value,
        mean(values**2) - mean_value**2,
        mean(values > 4.5),
        mean(values < 2.5),
        mean(values - item_means),
        mean(np.abs(values - item_means)),
        mean_popularity,
        mean(popularity**2) - mean_popularity**2,
        mean(ratings.item_counts[ratings.items] == 1),
    ]
    if ratings.trust is not None:
        own.append(mean(ratings.trust))
    if ratings.times is not None:
        dated = ~np.isnan(ratings.times)
        days = np.nan_to_num(ratings.times / _DAY)
        middle = means(ratings.users, days, ratings.n_users, dated)
        own.append(np.log1p(means(ratings.users, np.abs(days - middle[ratings.users]), ratings.n_users, dated)))
    table = np.column_stack(own).astype(np.float32)
    extra = [] if detection.features is None else [np.nan_to_num(detection.features)]
    return np.column_stack([table, Graph(ratings).neighbor_mean(table), *extra]).astype(np.float32)


def verdict_features(ratings: Ratings, fake: Flags, cleared: Flags, folds: Ints) -> Floats:
    """Users x features: how often the judged accounts around each user were fake.

    A user's features come from the verdicts in other folds, so that they never hold the user's own.
    """
    elsewhere = folds[:, None] != np.arange(folds.max() + 1)
    fakes, judged = ((part[:, None] & elsewhere).astype(np.float32) for part in (fake, fake | cleared))
    base = float(fake.sum() / (fake | cleared).sum())
    users, values = np.arange(ratings.n_users), stars(ratings)
    features = []
    for only in (None, values > 4.5, values < 2.5):
        graph = Graph(ratings, only)
        near_fakes, near_judged = graph.to_items(fakes), graph.to_items(judged)
        rates = (near_fakes + base) / (near_judged + 1)
        rate = ratio(graph.to_users(rates), graph.lengths)
        found = [
            rate,
            graph.to_users(np.log(ratio(rates + 0.01, 1.01 - rates))),
            ratio(graph.to_users(rates**4), graph.lengths),
            ratio(graph.to_users((1 - rates) ** 4), graph.lengths),
            ratio(graph.to_users(ratio(near_fakes, graph.raters)), graph.lengths),
            ratio(graph.to_users(near_fakes), graph.to_users(near_judged)),
        ]
        propagated = rate
        for _ in range(2):
            propagated = graph.neighbor_mean(np.where(judged > 0, fakes, propagated))
            found.append(propagated)
        features += [each[users, folds] for each in found]
    return np.column_stack(features).astype(np.float32)
