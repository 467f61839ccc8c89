"""Pose as a lasting change in the item itself, which a defence must let through."""

from typing import ClassVar

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from steadyrec.arrays import Floats
from steadyrec.attacks.base import Pace, Profiles, Share
from steadyrec.attacks.harness.times import BURST, last_burst_start, visits_after
from steadyrec.attacks.scene import Calendar, Scene
from steadyrec.attacks.tailored import Originals, Tailored

_LONGEST = 0.75  # of the site's traffic in the target's life: a change needs an old level before it


class Change(Tailored):
    """From some date until the data ends, accounts like the target's own raters vote a new level, as `tailored` does.

    The date leaves the share  accounts * (1 - wave) / (rate * real raters)  of the site's traffic since the target's
    first rating, or three quarters if that is less. Real votes go on as before: an attacker can remove none.
    """

    name: ClassVar[str] = "change"

    pace: Pace = "drip"
    """Votes come with the site's traffic from the date on. With `burst`, the date is two weeks before the end."""
    originals: Originals = "audience"
    """Whom to copy, as in `tailored`."""
    swap: Share = 0.4
    """The share of a copy's ratings that give way to mimicking ones, so that it is no duplicate."""
    lift: NonNegativeFloat = 2.0
    """Stars between the old level and the new."""
    spread: NonNegativeFloat = 1.0
    """The votes' scatter, as a share of the real votes'."""
    rate: PositiveFloat = 1.0
    """The pace of the lasting votes, as a multiple of the target's usual one."""
    wave: Share = 0.0
    """The share of the accounts that vote in a first wave, within two weeks of the date."""

    def profiles(self, scene: Scene) -> Profiles:
        profiles, calendar = super().profiles(scene), scene.stats.calendar
        return profiles._replace(visits=self._visits(scene, calendar)) if calendar else profiles

    def _visits(self, scene: Scene, calendar: Calendar) -> Floats:
        traffic, early = calendar.traffic, round(self.wave * scene.count)
        life = traffic[traffic >= calendar.item_debuts[scene.targets].max()]
        if self.pace == "burst":
            date = max(last_burst_start(calendar), life[0])
        else:
            usual = self.rate * max(scene.ratings.item_counts[scene.targets].mean(), 1)
            date = np.quantile(life, 1 - min((scene.count - early) / usual, _LONGEST))
        wave = scene.rng.uniform(date, min(date + BURST, traffic[-1]), early)
        return np.concatenate([wave, visits_after(np.full(scene.count - early, date), traffic, scene.rng)])
