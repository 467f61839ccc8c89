"""Tie the target to the items that everybody dislikes."""

from typing import ClassVar

import numpy as np
from pydantic import PositiveInt

from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Direction, Scene, joined

# An item is widely disliked only if more than a handful have said so.
_FEWEST_RATERS = 11


class ReverseBandwagon(Attack):
    """A random attack whose profiles also give the worst rated items the lowest rating (Mobasher et al. 2007)."""

    name: ClassVar[str] = "reverse-bandwagon"
    needs_votes: ClassVar[bool] = True

    direction: Direction = "nuke"
    """Whether to raise the targets or to sink them."""
    disliked: PositiveInt = 25
    """How many of the worst rated items each profile condemns."""

    def profiles(self, scene: Scene) -> Profiles:
        items = scene.other_items()
        obscure = scene.ratings.item_counts[items] < _FEWEST_RATERS
        selected = items[np.lexsort((scene.stats.item_means[items], obscure))[: self.disliked]]
        fillers = scene.draw(scene.other_items(selected), lengths=scene.lengths(len(selected)))
        return Profiles(joined(scene.alike(selected, scene.ratings.scale.low), scene.around_global_mean(fillers)))
