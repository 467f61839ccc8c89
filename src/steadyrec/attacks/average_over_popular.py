"""An average attack that keeps to popular fillers."""

from typing import ClassVar

import numpy as np

from steadyrec.attacks.base import Attack, Profiles, Share
from steadyrec.attacks.scene import Scene


class AverageOverPopular(Attack):
    """Fillers come from the most rated items, which hides them from PCA (Hurley, Cheng and Zhang 2009)."""

    name: ClassVar[str] = "average-over-popular"

    popular: Share = 0.2
    """The share of the items, most rated first, that fillers come from. No profile is longer than that."""

    def profiles(self, scene: Scene) -> Profiles:
        items = scene.other_items()
        return Profiles(scene.around_item_means(scene.draw(items[: int(np.ceil(self.popular * len(items)))])))
