"""Real accounts that cast one vote for somebody else."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene


class Hijack(Attack):
    """Real users who have rated no target vote on all of them, and change nothing else (Hooi et al. 2016).

    It uses fewer accounts than asked where there are no more such users.
    """

    name: ClassVar[str] = "hijack"
    insider: ClassVar[bool] = True

    def profiles(self, scene: Scene) -> Profiles:
        raters = scene.ratings.by_item.rows.take(scene.targets).columns
        users = scene.rng.permutation(np.setdiff1d(scene.survey.users, raters))
        if scene.burst_start is not None and scene.survey.calendar:
            # An account can be stolen only once it exists, so the late ones come last.
            wait = np.maximum(scene.survey.calendar.user_debuts[users], scene.burst_start)
            users = users[np.argsort(wait, kind="stable")]
        stolen = replace(scene, count=min(scene.count, len(users)))
        return Profiles(stolen.alike(scene.targets[:0], 0), stolen.votes(), hijacked=users[: stolen.count])
