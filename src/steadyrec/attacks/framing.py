"""Turn a defence against the people whose votes stand in the attacker's way."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import PositiveInt

from steadyrec.arrays import Ints, Rows
from steadyrec.attacks.base import Attack, Profiles, Share
from steadyrec.attacks.harness.times import visits_following
from steadyrec.attacks.scene import Direction, Scene, where


class Framing(Attack):
    """Accounts copy the profiles of the target's fans or critics, so that a defence discounts the originals too.

    A fan rated the target above its mean, and a critic below. Those furthest from the mean are copied first. A copy is
    made in one sitting, after the last rating of its victim.
    """

    name: ClassVar[str] = "framing"
    insider: ClassVar[bool] = True

    direction: Direction = "nuke"
    """Where the target goes if the victims are discounted: `nuke` copies its fans, and `push` its critics."""
    keep: Share = 1.0
    """The chance that a victim's rating of another item is copied."""
    copies: PositiveInt = 1
    """Accounts for each victim. Once every fan or critic has that many, further accounts start over with the first."""
    vote: Literal["repeat", "omit", "oppose"] = "repeat"
    """A copy repeats its victim's vote on the target, leaves it out, or votes at the end that `direction` names."""

    def profiles(self, scene: Scene) -> Profiles:
        victims = np.resize(np.repeat(_victims(scene), min(self.copies, scene.count)), scene.count)
        fillers, votes = scene.copies(victims, self.keep), self._votes(scene, victims)
        return Profiles(fillers, votes, visits=visits_following(scene, victims), one_sitting=True)

    def _votes(self, scene: Scene, victims: Ints) -> Rows:
        if self.vote == "oppose":
            return scene.votes()
        theirs = scene.ratings.by_user.rows.take(victims)
        return where(theirs, np.isin(theirs.columns, scene.targets) & (self.vote == "repeat"))


def _victims(scene: Scene) -> Ints:
    """The raters who pull hardest against the attack, in that order. All of them, if they agree."""
    votes, raters = scene.ratings.by_item.rows.take(scene.targets), scene.rng.permutation(scene.raters())
    leads = votes.values - (votes.sums() / np.maximum(votes.lengths, 1))[votes.owners]
    resistance = np.bincount(votes.columns, -scene.sign * leads, scene.ratings.n_users)[raters]
    ranked = raters[np.argsort(-resistance, kind="stable")]
    return np.asarray(ranked[: np.count_nonzero(resistance > 0) or None])
