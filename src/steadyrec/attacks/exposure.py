"""Buy attention for an item, and leave its rating alone."""

from typing import ClassVar

import numpy as np

from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene


class Exposure(Attack):
    """Accounts rate the target at its own mean, beside popular items, so that it seems to belong with them.

    No predicted rating needs to move: the harm shows in top-N lists. `direction` only steers the choice of targets.
    """

    name: ClassVar[str] = "exposure"

    def profiles(self, scene: Scene) -> Profiles:
        items, votes, grid = scene.other_items(), scene.votes(), scene.ratings.grid
        # Squared counts put a short profile on the hits, and still leave room for a long one.
        fillers = scene.draw(items, scene.ratings.item_counts[items] ** 2)
        # Rounding up or down by chance keeps the mean where it is.
        index = np.interp(scene.stats.item_means[votes.columns], grid, np.arange(len(grid)))
        steps = (index + scene.rng.random(len(index))).astype(int)
        return Profiles(scene.around_item_means(fillers), votes.holding(grid[np.minimum(steps, len(grid) - 1)]))
