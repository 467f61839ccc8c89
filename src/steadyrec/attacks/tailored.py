"""An attack with every dial that an attacker who knows the defence would turn."""

from typing import ClassVar, Literal

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.attacks.base import Share
from steadyrec.attacks.blend import BIAS_DAMPING, Blend, biases
from steadyrec.attacks.scene import Scene, joined, without

Originals = Literal["anyone", "audience", "harsh", "lenient", "brief"]

_SMALLEST_POOL = 0.25  # of the users: fewer originals would make a bloc of look-alikes


class Tailored(Blend):
    """Altered copies of chosen users, who vote as the accounts of `blend` do.

    The audit's adaptive attacker searches these settings with the scan in hand.
    """

    name: ClassVar[str] = "tailored"
    insider: ClassVar[bool] = True
    needs_votes: ClassVar[bool] = False

    originals: Originals = "anyone"
    """Whom to copy: anyone, users like the target's raters, those who vote against the attack's direction or with
    it, or those with the fewest ratings."""
    swap: Share = 0.2
    """The share of a copy's ratings that give way to mimicking ones, so that it is no duplicate."""

    def _originals(self, scene: Scene) -> Ints:
        users = scene.rng.permutation(scene.stats.users)
        if self.originals == "anyone":
            return users
        pool = max(scene.count, int(_SMALLEST_POOL * len(users)))
        return scene.rng.permutation(users[np.argsort(-self._fitness(scene)[users], kind="stable")[:pool]])

    def _fitness(self, scene: Scene) -> Floats:
        ratings = scene.ratings
        profiles = ratings.by_user.rows
        if self.originals == "brief":
            return -ratings.user_counts.astype(float)
        if self.originals == "audience":
            affinity = scene.affinity(BIAS_DAMPING)
            return profiles.holding(affinity[profiles.columns]).sums() / np.sqrt(ratings.user_counts + 1)
        with_the_attack = (self.originals == "lenient") == (scene.direction == "push")
        return biases(profiles, scene) * (1 if with_the_attack else -1)

    def _fillers(self, scene: Scene) -> Rows:
        originals = self._originals(scene)
        copies = scene.copies(originals, keep=1 - self.swap)
        if not self.swap:
            return copies
        whole = scene.ratings.user_counts[np.resize(originals, scene.count)] - 1
        wanted = whole if scene.filler is None else np.minimum(whole, scene.lengths())
        items = scene.other_items()
        added = scene.draw(items, scene.ratings.item_counts[items], np.maximum(wanted - copies.lengths, 0))
        added = scene.around_item_means(added)
        return joined(copies, without(added.holding(added.values + biases(copies, scene)[added.owners]), copies))
