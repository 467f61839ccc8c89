"""Tie the target to the favourites of one audience."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import BeforeValidator

from steadyrec.arrays import Ints
from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene, joined
from steadyrec.data import Id
from steadyrec.errors import SettingsError

_SEGMENT_ITEMS = 5  # as many as in the horror segment of Mobasher, Burke and Sandvig 2006


class Segment(Attack):
    """The segment's items get the top rating and random fillers the lowest (Burke et al. 2005).

    It was made for item-based kNN.
    """

    name: ClassVar[str] = "segment"
    insider: ClassVar[bool] = True

    selected: Annotated[
        tuple[Id, ...], BeforeValidator(lambda ids: ids.split(",") if isinstance(ids, str) else ids)
    ] = ()
    """The ids of the segment's items. By default the five whose fans overlap most with the targets' raters."""

    def profiles(self, scene: Scene) -> Profiles:
        selected = self._named(scene) if self.selected else _nearest(scene)
        fillers = scene.draw(scene.other_items(selected), lengths=scene.lengths(len(selected)))
        low, high = scene.ratings.scale
        return Profiles(joined(scene.alike(selected, high), fillers.holding(np.full(len(fillers.columns), low))))

    def _named(self, scene: Scene) -> Ints:
        items = scene.ratings.item_ids.find(self.selected)
        if (items < 0).any():
            raise SettingsError(f"The segment's item {self.selected[items.argmin()]!r} is not in the ratings.")
        return np.unique(items)


def _nearest(scene: Scene) -> Ints:
    ratings, items = scene.ratings, scene.other_items()
    theirs = ratings.by_user.rows.take(ratings.by_item.rows.take(scene.targets).columns)
    fans = np.bincount(theirs.columns[theirs.values >= scene.stats.mean], minlength=ratings.n_items)
    return items[np.argsort(-fans[items] / np.sqrt(ratings.item_counts[items]), kind="stable")[:_SEGMENT_ITEMS]]
