"""Votes that scatter like honest ones."""

from typing import ClassVar

from pydantic import NonNegativeFloat

from steadyrec.arrays import Floats, Rows
from steadyrec.attacks.base import Pace, Profiles
from steadyrec.attacks.mimic import Mimic
from steadyrec.attacks.scene import Scene

BIAS_DAMPING = 5


class Blend(Mimic):
    """Mimicking accounts that vote as they would if the target were `lift` stars better, or worse.

    vote = mu_t + b_v +- lift + spread * Normal(0, sd_t),   b_v = the profile's mean lead over the item means
    """

    name: ClassVar[str] = "blend"
    needs_votes: ClassVar[bool] = True

    pace: Pace = "drip"
    """Votes fall within two weeks, or drip in with the site's traffic over the target's life."""
    lift: NonNegativeFloat = 1.5
    """Stars between a vote and what the account would honestly give. From about 4, every vote is extreme."""
    spread: NonNegativeFloat = 0.5
    """The votes' scatter, as a share of the real votes'."""

    def profiles(self, scene: Scene) -> Profiles:
        fillers, stats, votes = self._fillers(scene), scene.stats, scene.votes()
        lift = self.lift * scene.ratings.scale.star * scene.sign
        centres = stats.item_means[votes.columns] + biases(fillers, scene)[votes.owners] + lift
        values = scene.rng.normal(centres, self.spread * stats.item_deviations[votes.columns])
        return Profiles(fillers, votes.holding(values))

    def _fillers(self, scene: Scene) -> Rows:
        return super().profiles(scene).fillers


def biases(profiles: Rows, scene: Scene) -> Floats:
    leads = profiles.holding(profiles.values - scene.stats.item_means[profiles.columns])
    return leads.sums() / (profiles.lengths + BIAS_DAMPING)
