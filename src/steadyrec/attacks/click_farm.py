"""Paid workers who open a few hits once, and the target again and again."""

from typing import ClassVar

import numpy as np
from pydantic import Field, NonNegativeInt

from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene, joined


class ClickFarm(Attack):
    """Each account picks the same few hits, and repeats its event on the target (Li et al. 2021).

    The events on a target number 1 + Poisson(repeats), and other fillers are drawn by popularity. Ratings cannot
    repeat, so there each account votes once.
    """

    name: ClassVar[str] = "click-farm"

    repeats: int = Field(20, ge=0, le=10_000)
    """How many more times an account comes back to each target, on average."""
    popular: NonNegativeInt = 3
    """How many of the most popular items every account picks."""

    def profiles(self, scene: Scene) -> Profiles:
        hits = scene.other_items()[: self.popular]
        items = scene.other_items(hits)
        cover = scene.draw(items, scene.ratings.item_counts[items], scene.lengths(len(hits)))
        fillers = scene.around_item_means(joined(scene.alike(hits, 0), cover))
        return Profiles(fillers, repeats=np.asarray(scene.rng.poisson(self.repeats, scene.count)))
