"""Least trimmed squares matrix factorisation."""

from dataclasses import replace
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from steadyrec.arrays import Flags, Floats
from steadyrec.kernels.grouping import group
from steadyrec.models.base import Batch, Training
from steadyrec.models.parts.deflation import DeflationScorer
from steadyrec.models.svd import Svd


class LtsMf(Svd):
    """`svd` on the ratings that it fits best (Cheng and Hurley 2010).

    Fit on everything; then, in each round, rank all ratings by their squared residual and refit the items without the
    worst, so that a dropped rating can return. Once fakes outnumber an item's raters, the honest votes are dropped.
    """

    name: ClassVar[str] = "lts-mf"
    robust: ClassVar[bool] = True

    keep: Annotated[float, Field(ge=0.5, le=1)] = 0.95
    """The share of the ratings to keep."""
    keep_per_item: Annotated[float, Field(gt=0, le=1)] = 0.5
    """The share that every item keeps, however badly it is fitted."""
    rounds: PositiveInt = 2
    """How often to trim and refit."""

    def fit(self, training: Training) -> DeflationScorer:
        ratings, scorer = training.ratings, super().fit(training)
        everyone = Batch(ratings.by_user.rows, np.arange(ratings.n_users, dtype=np.int32), known=True)
        for _ in range(self.rounds):
            errors = np.abs(scorer.predict(everyone, ratings.users, ratings.items) - ratings.values)
            weights = np.where(self.worst_fitted(training, errors), np.float32(0), training.weights)
            scorer = super().fit(replace(training, weights=weights))
        return scorer

    def worst_fitted(self, training: Training, errors: Floats) -> Flags:
        ratings, counted = training.ratings, training.weights > 0
        worst = np.flatnonzero(counted & (errors > np.quantile(errors[counted], self.keep)))
        worst = worst[np.argsort(-errors[worst], kind="stable")]
        starts, order = group(ratings.items[worst], ratings.n_items)
        worst = worst[order]
        items = ratings.items[worst]
        counts = np.bincount(ratings.items[counted], minlength=ratings.n_items)
        spare = counts - np.ceil(self.keep_per_item * counts)
        dropped = np.zeros(len(ratings), bool)
        dropped[worst] = np.arange(len(worst)) - starts[items] < spare[items]
        return dropped
