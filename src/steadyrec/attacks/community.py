"""Pose as a fan community, whose arrival a defence must tolerate."""

from typing import ClassVar

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt

from steadyrec.arrays import Rows
from steadyrec.attacks.base import Pace, Share
from steadyrec.attacks.blend import Blend
from steadyrec.attacks.scene import Scene, joined, where, without

_NICHE_DAMPING = 20  # raters; without it the niche would be items that one of the target's raters happened on
_SOURCES = 3  # raters whose tastes an account mixes, so that it is a copy of none
# An opinion that is half borrowed needs this much of the item's deviation to scatter as real ones do: sqrt(1 - 1/4).
_OWN_OPINION = 0.87


class Community(Blend):
    """Accounts that share a niche with the target's raters, disagree about it, and vote mildly, as `blend` does.

    The niche is the items with the highest (raters shared with the target) / (raters + 20).

    niche item i = mu_i + devotion + Normal(0, sd_i)
    other item i = (mu_i + a rater's own rating) / 2 + 0.87 Normal(0, sd_i),   from three of the target's raters
    """

    name: ClassVar[str] = "community"
    insider: ClassVar[bool] = True
    needs_votes: ClassVar[bool] = False

    pace: Pace = "burst"
    """Votes fall within two weeks, or drip in with the site's traffic over the target's life."""
    lift: NonNegativeFloat = 1.0
    """Stars between a vote and what the account would honestly give."""
    spread: NonNegativeFloat = 1.0
    """The votes' scatter, as a share of the real votes'."""
    niche: NonNegativeInt = 8
    """How many items the niche has, beside the targets."""
    turnout: Share = 0.6
    """The chance that an account rates a given item of the niche."""
    devotion: NonNegativeFloat = 0.5
    """Stars by which the accounts like the niche more than others do, whatever the attack's direction."""
    keep: Share = 0.2
    """The chance that an account rates an item that one of its three raters has rated."""

    def _fillers(self, scene: Scene) -> Rows:
        fillers = self._niche_ratings(scene)
        for _ in range(_SOURCES):
            fillers = joined(fillers, without(self._borrowed(scene), fillers))
        return scene.shortened(fillers)

    def _niche_ratings(self, scene: Scene) -> Rows:
        items, affinity = scene.other_items(), scene.affinity(_NICHE_DAMPING)
        niche = scene.alike(items[np.argsort(-affinity[items], kind="stable")[: self.niche]], 0)
        rated = scene.around_item_means(where(niche, scene.rng.random(len(niche.columns)) < self.turnout))
        return rated.holding(rated.values + self.devotion * scene.ratings.scale.star)

    def _borrowed(self, scene: Scene) -> Rows:
        theirs, stats = scene.copies(scene.rng.choice(scene.raters(), scene.count), self.keep), scene.stats
        centres = (theirs.values + stats.item_means[theirs.columns]) / 2
        return theirs.holding(scene.rng.normal(centres, _OWN_OPINION * stats.item_deviations[theirs.columns]))
