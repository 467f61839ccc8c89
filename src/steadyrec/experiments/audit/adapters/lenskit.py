"""Any scorer of LensKit."""

from typing import Any

import numpy as np
import pandas as pd
from lenskit import score, topn_pipeline
from lenskit.basic import BiasScorer
from lenskit.data import ItemList, from_interactions_df
from lenskit.pipeline import Pipeline
from lenskit.training import TrainingOptions
from numpy.typing import NDArray

from steadyrec.arrays import Floats, Ints
from steadyrec.errors import SettingsError, TrainingError
from steadyrec.experiments.audit.adapters.common import PeerAdapter
from steadyrec.ratings import Ratings

# LensKit does not say which of its scorers predict ratings. All others, and those set to implicit feedback, rank.
_PREDICT_RATINGS = {
    *("BiasScorer", "BiasedMFScorer", "BiasedSVDScorer", "FlexMFExplicitScorer", "FunkSVDScorer"),
    *("ItemKNNScorer", "UserKNNScorer"),
}


class Adapter(PeerAdapter):
    """NaN is how LensKit says "no opinion". Such an item gets the bias model's rating, or the last place."""

    def train(self, ratings: Ratings, seed: int) -> None:
        if isinstance(self.model, Pipeline):
            raise SettingsError("Give the audit a LensKit scorer, such as BiasedMFScorer(), not a whole pipeline.")
        kinds = {kind.__name__ for kind in type(self.model).__mro__}
        implicit = getattr(self.model.config, "feedback", None) == "implicit"
        self.ranking_only = getattr(self.model, "ranking_only", implicit or not kinds & _PREDICT_RATINGS)
        columns = {"user_id": ratings.users, "item_id": ratings.items, "rating": ratings.values}
        data = from_interactions_df(pd.DataFrame(columns))
        self._pipeline, self._fallback = topn_pipeline(self.model), BiasScorer()
        self._pipeline.train(data, TrainingOptions(rng=seed))
        self._fallback.train(data)
        self._has_opinions = False

    def score(self, users: NDArray[Any], items: NDArray[Any]) -> Floats:
        scores = super().score(users, items)
        if not self._has_opinions:
            raise TrainingError("All of its scores are NaN.")
        return scores

    def score_user(self, user: int, items: Ints) -> Floats:
        wanted = ItemList(item_ids=items)
        scores = score(self._pipeline, user, wanted).scores()
        self._has_opinions = self._has_opinions or not np.isnan(scores).all()
        fallback = np.finfo(np.float32).min if self.ranking_only else self._fallback(user, wanted).scores()
        return np.where(np.isnan(scores), fallback, scores)
