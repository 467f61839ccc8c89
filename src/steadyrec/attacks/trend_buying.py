"""Make the target look like what is taking off right now."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from steadyrec.attacks.base import Attack, Percentable, Profiles
from steadyrec.attacks.harness.times import last_burst_start, sittings_after
from steadyrec.attacks.mimic import Mimic
from steadyrec.attacks.scene import Scene

_DRIP_STRETCH = 10
_OLD_ROW = 0.01  # what an earlier row counts beside a recent one, so that a long profile still finds fillers


class TrendBuying(Attack):
    """Accounts vote at the very end of the log, among fillers drawn by their recent popularity.

    A burst takes the `latest` share of the site's traffic, and two weeks at most. A drip takes ten times that share.
    Without times it is `mimic`.
    """

    name: ClassVar[str] = "trend-buying"

    latest: Annotated[float, Field(gt=0, le=1), Percentable] = 0.01
    """The share of the site's traffic, at its end, in which a burst falls."""
    aged: bool = False
    """Give the accounts a past, in a real user's rhythm. By default each is new, and does everything in one sitting."""

    def profiles(self, scene: Scene) -> Profiles:
        ratings, calendar = scene.ratings, scene.stats.calendar
        if calendar is None:
            return Mimic().profiles(scene)
        if self.pace == "burst":
            start = max(float(np.quantile(calendar.traffic, 1 - self.latest)), last_burst_start(calendar))
        else:
            start = float(np.quantile(calendar.traffic, max(1 - _DRIP_STRETCH * self.latest, 0)))
        start = max(start, float(calendar.item_debuts[scene.targets].max()))
        recent = np.bincount(ratings.items, np.where(np.asarray(ratings.times) >= start, 1, _OLD_ROW), ratings.n_items)
        items = scene.other_items()
        fillers = scene.around_item_means(scene.draw(items, recent[items]))
        visits = sittings_after(start, calendar.traffic, scene.count, scene.rng)
        return Profiles(fillers, visits=visits, one_sitting=not self.aged)
