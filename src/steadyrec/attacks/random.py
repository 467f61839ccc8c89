"""Random fillers, rated around the global mean."""

from typing import ClassVar

from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene


class Random(Attack):
    """Fillers get Normal(mu, sd) of all ratings (Lam and Riedl 2004). It takes almost no knowledge."""

    name: ClassVar[str] = "random"

    def profiles(self, scene: Scene) -> Profiles:
        return Profiles(scene.around_global_mean(scene.draw()))
