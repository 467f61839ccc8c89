"""Accounts that rate blindly, with no target."""

from typing import ClassVar

import numpy as np

from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene


class UniformNoise(Attack):
    """Random items get any rating of the grid, all equally often (Mehta, Hofmann and Nejdl 2007)."""

    name: ClassVar[str] = "uniform-noise"
    targeted: ClassVar[bool] = False

    def profiles(self, scene: Scene) -> Profiles:
        fillers = scene.draw(lengths=np.maximum(scene.lengths(), 1))
        values = scene.rng.choice(scene.ratings.grid, len(fillers.columns))
        return Profiles(fillers.holding(values), scene.alike(scene.targets[:0], 0))
