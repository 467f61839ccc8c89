"""Careless accounts with no target."""

from typing import ClassVar

import numpy as np

from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene


class GaussianNoise(Attack):
    """Random items get Normal(mu, sd) of all ratings (Mehta, Hofmann and Nejdl 2007)."""

    name: ClassVar[str] = "gaussian-noise"
    targeted: ClassVar[bool] = False

    def profiles(self, scene: Scene) -> Profiles:
        fillers = scene.draw(lengths=np.maximum(scene.lengths(), 1))
        return Profiles(scene.around_global_mean(fillers), scene.alike(scene.targets[:0], 0))
