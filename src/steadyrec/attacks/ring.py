"""One set of accounts that works for many clients."""

from typing import ClassVar

import numpy as np
from pydantic import NonNegativeInt

from steadyrec.attacks.base import Attack, Profiles, Share
from steadyrec.attacks.scene import Scene, choose_targets, joined, where


class Ring(Attack):
    """Every account votes on the targets and on some of the ring's other clients, among mimicking fillers."""

    name: ClassVar[str] = "ring"

    clients: NonNegativeInt = 9
    """How many more items the ring works on, beside the targets."""
    turnout: Share = 0.6
    """The chance that an account votes on a given client."""

    def profiles(self, scene: Scene) -> Profiles:
        seed = int(scene.rng.integers(2**32))
        chosen = choose_targets(scene.ratings, self.clients + len(scene.targets), scene.direction, seed)
        clients = chosen[~np.isin(chosen, scene.targets)][: self.clients]
        jobs = scene.alike(clients, scene.extreme)
        jobs = where(jobs, scene.rng.random(len(jobs.columns)) < self.turnout)
        items, lengths = scene.other_items(clients), scene.lengths(round(self.turnout * len(clients)))
        fillers = scene.draw(items, scene.ratings.item_counts[items], lengths)
        return Profiles(scene.around_item_means(fillers), joined(scene.votes(), jobs))
