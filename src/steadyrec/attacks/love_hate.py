"""Everything at one end of the scale, and the target at the other."""

from typing import ClassVar

import numpy as np

from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Direction, Scene


class LoveHate(Attack):
    """Random fillers get the end of the scale opposite to the target's (Mobasher et al. 2007)."""

    name: ClassVar[str] = "love-hate"
    needs_votes: ClassVar[bool] = True

    direction: Direction = "nuke"
    """Whether to raise the targets or to sink them."""

    def profiles(self, scene: Scene) -> Profiles:
        fillers = scene.draw()
        return Profiles(fillers.holding(np.full(len(fillers.columns), scene.opposite)))
