"""Any scorer of LensKit."""

import numpy as np
import pandas as pd
from lenskit import predict, score, topn_pipeline
from lenskit.data import ItemList, from_interactions_df
from lenskit.pipeline import Pipeline
from lenskit.training import TrainingOptions

from steadyrec.arrays import Floats, Ints
from steadyrec.audit.adapters.common import UNLISTED, PeerAdapter
from steadyrec.data import Ratings
from steadyrec.errors import SettingsError

# LensKit does not say which of its scorers predict ratings. All others, and those set to implicit feedback, rank.
_PREDICT_RATINGS = {
    *("BiasScorer", "BiasedMFScorer", "BiasedSVDScorer", "FlexMFExplicitScorer", "FunkSVDScorer"),
    *("ItemKNNScorer", "UserKNNScorer"),
}


class Adapter(PeerAdapter):
    """NaN is how LensKit says "no opinion". Such an item is in no list, and its rating is the bias model's."""

    def train(self, ratings: Ratings, seed: int) -> None:
        if isinstance(self.model, Pipeline):
            raise SettingsError("Give the audit a LensKit scorer, such as BiasedMFScorer(), not a whole pipeline.")
        kinds = {kind.__name__ for kind in type(self.model).__mro__ if kind.__module__.startswith("lenskit.")}
        implicit = getattr(self.model.config, "feedback", None) == "implicit"
        self.ranking_only = getattr(self.model, "ranking_only", implicit or not kinds & _PREDICT_RATINGS)
        columns = {"user_id": ratings.users, "item_id": ratings.items, "rating": ratings.values}
        if ratings.times is not None:
            columns["timestamp"] = pd.to_datetime(ratings.times, unit="s")
        self._pipeline = topn_pipeline(self.model, predicts_ratings=not self.ranking_only)
        self._pipeline.train(from_interactions_df(pd.DataFrame(columns)), TrainingOptions(rng=seed))

    def rank_user(self, user: int, items: Ints) -> Floats:
        scores = score(self._pipeline, user, ItemList(item_ids=items)).scores()
        return np.where(np.isnan(scores), UNLISTED, scores)

    def rate_user(self, user: int, items: Ints) -> Floats:
        return np.asarray(predict(self._pipeline, user, ItemList(item_ids=items)).scores())
