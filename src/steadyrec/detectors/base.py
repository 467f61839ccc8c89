"""What a detector is: settings that turn ratings into suspicion. It sees positions only, never ids."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np

from steadyrec.data import Ratings
from steadyrec.data.pairs import Distinct
from steadyrec.defences.base import Defence, Screening
from steadyrec.errors import SettingsError
from steadyrec.scan.results import Campaign, Detection

__all__ = ["Campaign", "Detection", "Detector"]


class Detector(Defence):
    """Its weights make it a defence too."""

    signs: ClassVar[Mapping[str, str]] = {}
    """The kinds of evidence that it names, and what each means. The report lists them."""

    @abstractmethod
    def detect(self, ratings: Ratings, seed: int = 0) -> Detection:
        """Of events it gets one row for each user and item, with the value 1."""

    def screen(self, ratings: Ratings, seed: int = 0) -> Screening:
        judged = Distinct.of(ratings)
        detection = self.checked_detection(judged.data, seed)
        return Screening(judged.per_row(detection.weights), detection=detection, judged=judged)

    def signs_in(self, ratings: Ratings) -> Mapping[str, str]:
        """Its `signs`, as they apply to this data."""
        return self.signs

    def checked_detection(self, ratings: Ratings, seed: int = 0) -> Detection:
        """What `detect` found, in arrays that fit the ratings. The kernels that take its weights check no bounds."""
        found = self.detect(ratings, seed)
        if not isinstance(found, Detection):
            raise SettingsError(f"The detector {self.name} must return a Detection, not {type(found).__name__}.")
        scores, flagged = np.asarray(found.scores, np.float64), np.asarray(found.flagged, bool)
        weights = np.asarray(found.weights, np.float32)
        demands = {
            f"a score for each of the {ratings.n_users:,} users": scores.shape == (ratings.n_users,),
            f"a flag for each of the {ratings.n_users:,} users": flagged.shape == (ratings.n_users,),
            f"a weight for each of the {len(ratings):,} ratings": weights.shape == (len(ratings),),
            "finite scores": np.isfinite(scores).all(),
            "weights from 0 to 1": ((weights >= 0) & (weights <= 1)).all(),
            "each campaign some rows of its own item": all(
                set(ratings.items[each.rows]) == {each.item} for each in found.campaigns
            ),
        }
        if unmet := [demand for demand, met in demands.items() if not met]:
            raise SettingsError(f"The detector {self.name} must give {', and '.join(unmet)}.")
        if ratings.trust is not None:
            weights = np.minimum(weights, ratings.trust)
        return replace(found, scores=scores, flagged=flagged, weights=weights)
