"""Let the recommender itself say what a believable profile looks like."""

from typing import ClassVar

import numpy as np
from pydantic import PositiveInt

from steadyrec.arrays import Ints, Rows, starts_of
from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene, joined
from steadyrec.models.base import Batch, Scorer
from steadyrec.models.bayes_mf import BayesMF
from steadyrec.models.parts.training import Training

_OPENING_POOL = 100  # the most rated items; each account opens with a few, so that no two get the same answers
_ROUNDS = 3
_SCORES_AT_ONCE = 4_000_000


class Probe(Attack):
    """Each account rates a few hits, then rates what it is recommended as predicted (O'Mahony et al. 2005).

    A recommendation is an item with a high popularity x sigmoid(predicted rating). The audit lets the attack query the
    model under test; elsewhere, and for a model that cannot score a new profile, `bayes-mf` stands in.
    """

    name: ClassVar[str] = "probe"
    insider: ClassVar[bool] = True
    needs_votes: ClassVar[bool] = True

    opening: PositiveInt = 8
    """How many popular items an account rates before its first query."""

    def profiles(self, scene: Scene) -> Profiles:
        system = scene.system or BayesMF().fit(Training.unweighted(scene.ratings))
        items, lengths = scene.other_items(), scene.lengths()
        lengths = np.minimum(lengths, len(items))
        fillers = scene.around_item_means(scene.draw(items[:_OPENING_POOL], lengths=np.minimum(lengths, self.opening)))
        for rounds_left in range(_ROUNDS, 0, -1):
            wanted = (lengths - fillers.lengths) // rounds_left
            fillers = joined(fillers, _recommended(scene, system, fillers, wanted))
        return Profiles(fillers)


def _recommended(scene: Scene, system: Scorer, profiles: Rows, wanted: Ints) -> Rows:
    ratings, items, values = scene.ratings, [], []
    step = _SCORES_AT_ONCE // ratings.n_items + 1
    for first in range(0, profiles.height, step):
        block = ratings.scale.clip(system.predict_all(Batch.new(profiles).part(first, first + step)))
        for account, predicted in enumerate(block, first):
            appeal = ratings.item_counts / (1 + np.exp(2 * (scene.stats.mean - predicted) / ratings.scale.star))
            appeal[scene.targets] = appeal[profiles.columns[profiles.span(account)]] = -1
            items.append(np.argpartition(-appeal, wanted[account])[: wanted[account]])
            values.append(predicted[items[-1]])
    return Rows(starts_of(wanted), np.concatenate(items, dtype=np.int32), np.concatenate(values, dtype=np.float32))
