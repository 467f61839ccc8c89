"""The models under audit. Each is fitted and questioned in one call, since an outside program can do no other."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.data import Ratings
from steadyrec.defences.base import Defence, Screening
from steadyrec.models.base import Recommender, Scorer
from steadyrec.recommend.fitting import fit_scorer
from steadyrec.recommend.ranking import Ranker

LIST_LENGTH = 100
"""Lists go well beyond the top ten, so that an attack's progress shows before it arrives."""

_WARM_UP_RATINGS = 3000


class Queries(NamedTuple):
    users: Ints
    items: Ints
    """What would users[k] rate items[k]?"""
    panel: Ints
    """What would these users be recommended?"""
    catalogue: Ints
    """The items that a model which scores pair by pair has to rank. The earlier one wins a tie."""


class Responses(NamedTuple):
    predicted: Floats | None
    """Within the scale. None from a model that only ranks, and for data without votes."""
    lists: Ints
    """Panel x ranks, best first; -1 where a list has ended."""
    screening: Screening | None
    """What the defence made of the ratings, if there is one."""

    @property
    def flagged(self) -> Flags | None:
        """For each user, if the defence flags accounts."""
        return self.screening.detection.flagged if self.screening and self.screening.detection else None


def weights_left(screening: Screening) -> Floats:
    """Each rating's weight, and 0 for one that was removed."""
    return screening.weights if screening.removed is None else screening.weights * ~screening.removed


@dataclass(frozen=True)
class AuditedModel(ABC):
    label: str
    defence: Defence | None

    @abstractmethod
    def answer(self, ratings: Ratings, queries: Queries, seed: int) -> Responses: ...

    def warm_up(self, ratings: Ratings) -> None:  # noqa: B027
        """Load what the first fit would, so that timing it says something about the others."""

    def queryable(self, ratings: Ratings, seed: int) -> Scorer | None:
        """The fit that a probing attacker talks to, if this model can score a profile that it has not seen."""
        return None


_clean_fits: WeakKeyDictionary[Ratings, dict[tuple[str, int], Scorer]] = WeakKeyDictionary()


@dataclass(frozen=True)
class OwnModel(AuditedModel):
    """One of steadyrec's recommenders. Its lists are those of `Model.recommend`."""

    recommender: Recommender

    def answer(self, ratings: Ratings, queries: Queries, seed: int) -> Responses:
        fitted = fit_scorer(ratings, self.recommender, defence=self.defence, seed=seed)
        trained = fitted.trained()
        lists = Ranker(trained).top(trained.known(queries.panel), LIST_LENGTH, ratings.item_counts > 0).items
        screening = fitted.screening if self.defence else None
        predicted = fitted.predict(queries.users, queries.items) if ratings.has_votes else None
        return Responses(predicted, lists, screening)

    def warm_up(self, ratings: Ratings) -> None:
        few = Ratings.from_frame(ratings.take(ratings.by_user.order[:_WARM_UP_RATINGS]).to_frame(), ratings.scale)
        self.answer(few, Queries(few.users[:1], few.items[:1], few.users[:1], few.items[:1]), seed=0)

    def queryable(self, ratings: Ratings, seed: int) -> Scorer:
        fits, key = _clean_fits.setdefault(ratings, {}), (repr(self), seed)
        if key not in fits:
            fits[key] = fit_scorer(ratings, self.recommender, defence=self.defence, seed=seed).scorer
        return fits[key]
