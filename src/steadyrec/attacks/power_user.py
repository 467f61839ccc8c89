"""Copies of the busiest users."""

from typing import ClassVar

import numpy as np

from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene


class PowerUser(Attack):
    """Copy the users with the most ratings, who are everybody's neighbours (Wilson and Seminario 2013)."""

    name: ClassVar[str] = "power-user"
    insider: ClassVar[bool] = True

    def profiles(self, scene: Scene) -> Profiles:
        users = scene.stats.users
        return Profiles(scene.copies(users[np.argsort(-scene.ratings.user_counts[users], kind="stable")]))
