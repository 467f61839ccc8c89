"""From the ids and profiles that callers ask about to a model's positions."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, Rows
from steadyrec.data import Id, Ids, id_text
from steadyrec.errors import DataError
from steadyrec.models.base import Batch
from steadyrec.models.parts.interests import NO_AGES, with_event
from steadyrec.recommend.ranking import Ranker
from steadyrec.recommend.requests import Profile, one_id, profile_events, profile_ratings
from steadyrec.store import Contents


class Known:
    """A model's users, or its items. An id of which training learned nothing is as unknown as one never listed."""

    def __init__(self, ids: Ids, rated: Flags) -> None:
        self.ids, self.rated = ids, rated
        self.all_rated = bool(rated.all())

    @cached_property
    def texts(self) -> list[str]:
        return list(map(id_text, self.ids.labels.to_list()))

    def find(self, asked: Collection[Any]) -> Ints:
        """Positions, with -1 for an unknown id."""
        if not len(asked):
            return np.empty(0, np.int32)  # without building the index of a large catalogue
        positions = self.ids.find(asked)
        if not self.all_rated:
            positions[~self.rated[positions]] = -1
        return positions


class Lookup:
    def __init__(self, contents: Contents) -> None:
        self.trained = contents.trained
        self._has_rows, content = np.zeros(len(contents.item_ids), bool), self.trained.exposure.content
        self._has_rows[self.trained.seen.columns] = True
        self.users = Known(contents.user_ids, self.trained.seen.lengths > 0)
        self.items = Known(contents.item_ids, self._has_rows if content is None else self._has_rows | content.described)

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker(self.trained)

    @cached_property
    def stranger(self) -> Batch:
        """Someone of whom nothing is known."""
        return self.person(None, {})

    def person(self, user: Id | None, profile: Profile) -> Batch:
        """One member: the user as in training, with the profile's ratings or events as their latest.

        Unknown items in the profile say nothing about the model's items, and are passed over.
        """
        position = None if user is None else self.users.find((one_id(user, "user"),))
        if position is not None and position[0] < 0:
            position = None
        trained = self.trained
        asked, given = (
            profile_ratings(profile, trained.scale) if trained.votes else profile_events(profile, trained.event_weights)
        )
        fresh = [(item, value) for item, value in zip(self.items.find(asked).tolist(), given, strict=True) if item >= 0]
        values: dict[int, float] = {}
        ages: dict[int, float] = {}
        if position is not None:
            if not fresh:
                return trained.known(position)
            older = trained.seen.span(position[0])
            seen = trained.seen.columns[older].tolist()
            values = dict(zip(seen, trained.seen.values[older].tolist(), strict=True))
            ages = dict(zip(seen, trained.ages[older].tolist(), strict=False))
        # 50 and "50" are one item: the later rating of it wins, and its events add up.
        for item, value in fresh:
            if trained.votes or value:
                values[item] = value if trained.votes else with_event(values.get(item, 0), value)
                ages.pop(item, None)
        items = sorted(values)  # so that the order of a profile does not even change the rounding
        rows = Rows.single(np.array(items, np.int32), np.array([values[item] for item in items]))
        return Batch.new(rows, np.array([ages.get(item, 0) for item in items], np.float32) if ages else NO_AGES)

    def is_stranger(self, person: Batch) -> bool:
        return not person.known and not len(person.profiles.columns)

    def predict(self, users: list[Any], items: list[Any]) -> tuple[Floats, Flags]:
        """The rating of items[k] by users[k], and whether it is a fallback."""
        if len(users) != len(items):
            raise DataError(f"Each user needs one item, but there are {len(users):,} users and {len(items):,} items.")
        user_positions, item_positions = self.users.find(users), self.items.find(items)
        distinct, members = np.unique(user_positions, return_inverse=True)
        members = members.astype(np.int32) - np.int32((distinct < 0).any())
        predicted = self.trained.predict(self.trained.known(distinct[distinct >= 0]), members, item_positions)
        return predicted, (user_positions < 0) | (item_positions < 0) | ~self._has_rows[item_positions]
