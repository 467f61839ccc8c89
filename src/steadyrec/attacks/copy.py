"""Copies of real users."""

from typing import ClassVar

from steadyrec.attacks.base import Attack, Profiles, Share
from steadyrec.attacks.scene import Scene


class Copy(Attack):
    """Each account copies a random real profile and sets the target (Burke, Mobasher and Bhaumik 2005)."""

    name: ClassVar[str] = "copy"
    insider: ClassVar[bool] = True

    keep: Share = 1.0
    """The chance that a rating of the original is copied."""

    def profiles(self, scene: Scene) -> Profiles:
        return Profiles(scene.copies(scene.rng.permutation(scene.stats.users), self.keep))
