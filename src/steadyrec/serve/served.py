"""A model's answers as plain lists and dicts. They take the library's path, short of building its tables."""

import math
from dataclasses import dataclass
from typing import Any

from steadyrec.data import Id, id_text
from steadyrec.models.base import FactorScorer
from steadyrec.recommend.candidates import Candidates
from steadyrec.recommend.explanation import reasons
from steadyrec.recommend.lookup import Lookup
from steadyrec.recommend.requests import checked_length
from steadyrec.serve.protocol import Edition
from steadyrec.store import Contents

Reply = dict[str, Any]
Profile = dict[str, float]


class Served:
    """Ready for requests once made: every kind has been answered once, so that no kernel is left to compile."""

    def __init__(self, contents: Contents, edition: Edition) -> None:
        self.contents, self.edition, self.lookup = contents, edition, Lookup(contents)
        self.is_quick = isinstance(contents.trained.scorer, FactorScorer)
        """Whether a small request takes less time than handing it to a thread."""
        self._item_texts = list(map(id_text, contents.item_ids.labels.to_list()))
        self._warm()

    def recommend(
        self, user: Id | None, profile: Profile | None, n: int, only: list[Any] | None, exclude: list[Any] | None
    ) -> Reply:
        person, candidates = self.lookup.person(user, profile), Candidates(self.lookup, n, only, exclude)
        top, fallback = candidates.rank(person), self.lookup.is_stranger(person)
        user, texts, known = None if user is None else str(user), self._item_texts, len(self._item_texts)
        listed = zip(top.items.tolist()[0], top.scores.tolist()[0], top.predicted.tolist()[0], strict=True)
        items = [
            {
                "user": user,
                "rank": rank,
                "item": texts[item] if item < known else candidates.unknown[item - known],
                "score": score,
                "predicted_rating": predicted,
                "fallback": fallback or item >= known,
            }
            for rank, (item, score, predicted) in enumerate(listed, 1)
            if item >= 0
        ]
        return {"items": items, "fallback": fallback or (bool(items) and items[-1]["fallback"])}

    def predict(self, users: list[Id], items: list[Id]) -> Reply:
        predicted, fallback = self.lookup.predict(users, items)
        pairs = [
            {"user": str(user), "item": str(item), "predicted_rating": rating, "fallback": unknown}
            for user, item, rating, unknown in zip(users, items, predicted.tolist(), fallback.tolist(), strict=True)
        ]
        return {"items": pairs, "fallback": bool(fallback.any())}

    def explain(self, user: Id | None, profile: Profile | None, item: Id, n: int) -> Reply:
        person, position = self.lookup.person(user, profile), self.lookup.items.find([item])[0]
        found = reasons(self.contents.trained, person, position, checked_length(n))
        items = [
            {"rank": rank, "item": self._item_texts[rated], "rating": rating, "contribution": contribution}
            for rank, (rated, rating, contribution) in enumerate(zip(*(a.tolist() for a in found), strict=True), 1)
        ]
        return {"items": items, "fallback": bool(position < 0) or self.lookup.is_stranger(person)}

    def similar(self, item: Id, n: int, only: list[Any] | None, exclude: list[Any] | None) -> Reply:
        others, similarities, fallback = Candidates(self.lookup, n, only, exclude).like(item)
        items = [
            {"rank": rank, "item": self._item_texts[other], "similarity": similarity, "fallback": fallback}
            for rank, (other, similarity) in enumerate(zip(others.tolist(), similarities.tolist(), strict=True), 1)
        ]
        return {"items": items, "fallback": fallback}

    def _warm(self) -> None:
        user = id_text(self.contents.user_ids.labels[int(self.lookup.users.rated.argmax())])
        items = [self._item_texts[item] for item in self.lookup.items.rated.nonzero()[0][:3]]
        profile = dict(zip(items[1:], self.contents.trained.scale, strict=False))
        replies = [
            self.recommend(user, None, 2, None, None),
            self.recommend(None, profile, 2, None, None),
            self.recommend(None, None, 2, [*items, ""], None),
            self.predict([user, user], [items[0], items[-1]]),
            self.explain(None, profile, items[0], 2),
            self.similar(items[0], 2, None, None),
        ]
        numbers = (value for reply in replies for row in reply["items"] for value in row.values())
        if not all(math.isfinite(value) for value in numbers if isinstance(value, float)):
            raise ArithmeticError("its answers are not finite")


@dataclass
class State:
    """A request reads `served` once and keeps it, so a swap never reaches a request under way."""

    served: Served
    workers: int
    error: str | None = None
