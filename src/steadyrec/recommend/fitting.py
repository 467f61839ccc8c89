"""From ratings to a model: the defence gives weights, and the recommender learns from them."""

from typing import Any, NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.data import Ratings
from steadyrec.defences.base import Defence, Screening
from steadyrec.detectors.base import Detector
from steadyrec.errors import DataError, SettingsError
from steadyrec.findings.tables import Findings
from steadyrec.io import Source, read_data, read_labels
from steadyrec.io.options import ReadOptions
from steadyrec.kernels.threads import using_threads
from steadyrec.models.base import Batch, NoRatings, Recommender, Scorer
from steadyrec.models.parts.log import Log
from steadyrec.models.parts.trained import Trained
from steadyrec.models.parts.training import Training
from steadyrec.recommend.learning import learn
from steadyrec.recommend.model import Model
from steadyrec.recommend.weights import GivenWeights, aligned_weights
from steadyrec.registry import DEFENCES, MODELS, Choice
from steadyrec.settings import checked_seed
from steadyrec.store import Contents


class FittedScorer(NamedTuple):
    """A fit at the level of positions, without the top-N part: all that most experiments need."""

    recommender: Recommender
    defence: Defence | None
    ratings: Ratings
    screening: Screening
    training: Training
    scorer: Scorer

    def batch(self, users: Ints) -> Batch:
        return Batch(self.training.ratings.by_user.rows, users.astype(np.int32), known=True)

    def predict(self, users: Ints, items: Ints) -> Floats:
        """Within the scale."""
        distinct, members = np.unique(users, return_inverse=True)
        predicted = self.scorer.predict(self.batch(distinct), members.astype(np.int32), items.astype(np.int32))
        return self.ratings.scale.clip(predicted.astype(np.float64))

    @property
    def has_ratings(self) -> bool:
        """If not, the model only ranks, and `predict` refuses."""
        return not isinstance(self.scorer, NoRatings)

    def trained(self, trends: bool = True) -> Trained:
        """With what lists need. Without `trends` they pay no heed to times, as a random split demands."""
        weights, removed = self.training.weights, self.screening.removed
        if removed is not None:
            weights = np.zeros(len(removed), np.float32)
            weights[~removed] = self.training.weights
        with using_threads():
            log = Log.of(self.ratings, weights, self.has_ratings, trends)
            return learn(self.scorer, self.training, log, self.recommender.personal)

    def to_model(self) -> Model:
        ratings, detection, trained = self.ratings, self.screening.detection, self.trained()
        defence = self.defence.name if self.defence else None
        contents = Contents(self.recommender, defence, ratings.user_ids, ratings.item_ids, trained)
        judged, found = self.screening.judged, None
        if detection and judged and isinstance(self.defence, Detector):
            found = Findings(judged, detection, self.defence)
        return Model(contents, found)


def fit(
    ratings: Source,
    model: Choice[Recommender] = "hardened",
    *,
    items: Source | None = None,
    defence: Choice[Defence] | None = None,
    weights: GivenWeights | None = None,
    labels: Source | None = None,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> Model:
    """Train a model. `options` are the model's own, and those of `read_ratings` or `read_events`.

    `events=True` reads the source as events. `items` is a catalogue, by which items without rows are recommended too.
    `defence` puts any detector, or "trim", in front of any model, in place of its own. `weights` caps each
    rating's weight: one number for each rating, or a table of user, item and weight. `labels` are moderators' verdicts,
    which the scan learns from. The same seed gives the same model, whatever the number of threads.
    """
    reading = ReadOptions.taken_from(options)
    recommender, seed = MODELS.create(model, **options), checked_seed(seed)
    with using_threads(threads):
        data = read_data(ratings, items=items, **reading)
        return fit_scorer(data, recommender, defence=defence, weights=weights, labels=labels, seed=seed).to_model()


def fit_scorer(
    ratings: Ratings,
    model: Choice[Recommender] = "hardened",
    *,
    defence: Choice[Defence] | None = None,
    weights: GivenWeights | None = None,
    labels: Source | None = None,
    seed: int = 0,
    **options: Any,
) -> FittedScorer:
    recommender = MODELS.create(model, **options)
    check_takes(recommender, ratings)
    chosen = defence or recommender.defence or (None if labels is None else "scan")
    guard = DEFENCES.create(chosen) if chosen else None
    caps = None if weights is None else aligned_weights(ratings, weights)
    with using_threads():
        screening = _screen(ratings, guard, labels, seed)
        final = screening.weights if caps is None else np.minimum(screening.weights, caps)
        if screening.removed is None:
            training = Training(ratings, final, seed)
        else:
            training = Training(ratings.take(~screening.removed), final[~screening.removed], seed)
        if not training.weights.any():
            raise DataError("Every rating has weight 0, so there is nothing to learn from.")
        scorer = NoRatings() if recommender.takes_events and not ratings.has_votes else recommender.fit(training)
        return FittedScorer(recommender, guard, ratings, screening, training, scorer)


def check_takes(recommender: Recommender, ratings: Ratings) -> None:
    if ratings.is_events and not recommender.takes_events:
        able = ", ".join(name for name in MODELS.names() if MODELS.find(name).takes_events)
        raise SettingsError(
            f"The model {recommender.name!r} predicts ratings, and events have none. Use one of {able}."
        )


def _screen(ratings: Ratings, defence: Defence | None, labels: Source | None, seed: int) -> Screening:
    if defence is None:
        return Screening(np.ones(len(ratings), np.float32))
    verdicts = None if labels is None else read_labels(labels)
    screening = defence.screen(ratings, seed)
    if verdicts is None:
        return screening
    if screening.detection is None or screening.judged is None:
        raise SettingsError(f"The defence {defence.name!r} cannot learn from labels. Use a detector, such as 'scan'.")
    from steadyrec.verdicts.applying import apply_verdicts

    detection = apply_verdicts(screening.judged.data, screening.detection, verdicts, seed)
    return screening._replace(weights=screening.judged.per_row(detection.weights), detection=detection)
