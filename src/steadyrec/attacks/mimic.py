"""Generated profiles with the popularity and the lengths of real ones."""

from typing import ClassVar

from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene


class Mimic(Attack):
    """An average attack whose fillers are drawn in proportion to their number of ratings."""

    name: ClassVar[str] = "mimic"

    def profiles(self, scene: Scene) -> Profiles:
        items = scene.other_items()
        return Profiles(scene.around_item_means(scene.draw(items, scene.ratings.item_counts[items])))
