"""Random fillers, each rated around its own mean."""

from typing import ClassVar

from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene


class Average(Attack):
    """Filler i gets Normal(mu_i, sd_i) (Lam and Riedl 2004), so that the profile agrees with most users."""

    name: ClassVar[str] = "average"
    needs_votes: ClassVar[bool] = True

    exact: bool = False
    """Give each filler its mean, to the nearest step of the grid, with no draw."""

    def profiles(self, scene: Scene) -> Profiles:
        fillers = scene.draw()
        if self.exact:
            return Profiles(fillers.holding(scene.stats.item_means[fillers.columns]))
        return Profiles(scene.around_item_means(fillers))
