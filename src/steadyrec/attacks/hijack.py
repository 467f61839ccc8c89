"""Real accounts that vote for somebody else."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeInt

from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene, without


class Hijack(Attack):
    """Real users who have rated no target vote on all of them, and keep what they had rated (Hooi et al. 2016).

    It uses fewer accounts than asked where there are no more such users.
    """

    name: ClassVar[str] = "hijack"
    insider: ClassVar[bool] = True

    cover: NonNegativeInt = 0
    """Up to this many mimicking ratings go with an account's votes, so that it does not come by for those alone."""

    def profiles(self, scene: Scene) -> Profiles:
        raters = scene.ratings.by_item.rows.take(scene.targets).columns
        users = scene.rng.permutation(np.setdiff1d(scene.stats.users, raters))
        if scene.burst_start is not None and scene.stats.calendar:
            # An account can be stolen only once it exists, so the late ones come last.
            wait = np.maximum(scene.stats.calendar.user_debuts[users], scene.burst_start)
            users = users[np.argsort(wait, kind="stable")]
        stolen = replace(scene, count=min(scene.count, len(users)))
        users, items = users[: stolen.count], scene.other_items()
        cover = stolen.draw(items, scene.ratings.item_counts[items], np.full(stolen.count, self.cover))
        cover = without(stolen.around_item_means(cover), scene.ratings.by_user.rows.take(users))
        return Profiles(cover, stolen.votes(), hijacked=users)
