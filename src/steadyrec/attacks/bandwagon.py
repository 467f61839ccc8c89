"""Tie the target to the items that everybody has rated."""

from typing import ClassVar

from pydantic import PositiveInt

from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene, joined


class Bandwagon(Attack):
    """A random attack whose profiles also give the most rated items the top rating (Burke et al. 2005)."""

    name: ClassVar[str] = "bandwagon"

    popular: PositiveInt = 10
    """How many of the most rated items each profile praises."""

    def profiles(self, scene: Scene) -> Profiles:
        selected = scene.other_items()[: self.popular]
        fillers = scene.draw(scene.other_items(selected), lengths=scene.lengths(len(selected)))
        return Profiles(joined(scene.alike(selected, scene.ratings.scale.high), scene.around_global_mean(fillers)))
