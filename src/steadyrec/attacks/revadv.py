"""Fillers chosen by the gradient of the target's top-ten share in a factorisation of the attacker's own."""

from typing import ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from steadyrec.arrays import Floats, Rows, pieces, starts_of
from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene, stats_of
from steadyrec.data import Ratings
from steadyrec.kernels.products import sparse_product
from steadyrec.kernels.spectrum import start_by_content, truncated_svd

_RANK, _ROUNDS = 64, 4
_USERS = 2000  # on whom the attacker estimates the share
_CANDIDATES = 10_000  # the most popular items, from which fillers come
_TOP = 10
_SOFTNESS = 0.5  # of the step at a user's tenth score, as a share of that score
_CELLS_AT_ONCE = 4_000_000


class RevAdv(Attack):
    """Bilevel poisoning through one unrolled least-squares step of a surrogate (after Tang, Wen and Wang 2020).

    The surrogate is the truncated SVD U S V' of who picked what, over the roots of users' and items' counts n. With
    e_j = V_j / sqrt(n_j), f_j the fake picks of item j, and b_u a user's tenth best score:

        p_u = sum of e_j over u's items
        q_t = n_t e_t + S^-2 sum over accounts of the mean, over their items, of e_j n_j / (n_j + f_j)
        J   = mean over users of sigmoid((p_u . q_t / b_u - 1) / 0.5)

    The paper relaxes the picks and rounds them at the end. Here each account in turn takes the items with the steepest
    dJ/df_j, so that profiles keep real lengths.
    """

    name: ClassVar[str] = "revadv"
    insider: ClassVar[bool] = True

    steps: PositiveInt = 20
    """How often the gradient is taken anew, as accounts are added."""
    variety: NonNegativeFloat = 0.3
    """The deviation of the noise on each account's log slopes, which keeps the profiles from being alike."""

    def profiles(self, scene: Scene) -> Profiles:
        surrogate, pool = surrogate_of(scene.ratings), scene.other_items()[:_CANDIDATES]
        lengths, counts = np.minimum(scene.lengths(), len(pool)), scene.ratings.item_counts
        pulls = surrogate.items[pool] / surrogate.strengths
        targets = counts[scene.targets, None] * surrogate.items[scene.targets]
        picked, shares, chosen = np.zeros(len(pool)), np.zeros(len(pool)), []
        for accounts in np.array_split(np.arange(scene.count), min(self.steps, scene.count)):
            moved = targets + (shares * counts[pool] / (counts[pool] + picked)) @ pulls
            slopes = pulls @ share_and_gradient(surrogate.users, moved)[1]
            for length in lengths[accounts]:
                noise = scene.rng.lognormal(0, self.variety, len(pool))
                gains = slopes * (counts[pool] / (counts[pool] + picked + 1)) ** 2 * noise
                chosen.append(np.argpartition(-gains, length - 1)[:length] if length else np.zeros(0, int))
                picked[chosen[-1]] += 1
                shares[chosen[-1]] += 1 / (length + len(scene.targets))
        items = pool[np.concatenate(chosen)].astype(np.int32)
        return Profiles(scene.around_item_means(Rows(starts_of(lengths), items, np.zeros(len(items), np.float32))))


def share_and_gradient(users: Floats, targets: Floats) -> tuple[float, Floats]:
    """J summed over the targets, and its gradient when all their factors move alike."""
    listed = (1 + np.tanh((users @ targets.T - 1) / (2 * _SOFTNESS))) / 2
    return float(listed.sum() / len(users)), (listed * (1 - listed)).sum(axis=1) @ users / (_SOFTNESS * len(users))


class Surrogate(NamedTuple):
    users: Floats
    """p_u / b_u, for a sample of the users."""
    items: Floats
    """e_j."""
    strengths: Floats
    """The squares of S."""


_surrogates: WeakKeyDictionary[Ratings, Surrogate] = WeakKeyDictionary()


def surrogate_of(ratings: Ratings) -> Surrogate:
    """Fitted once for all the attacks on this data."""
    if ratings not in _surrogates:
        per_user, per_item = (np.maximum(counts, 1) ** -0.5 for counts in (ratings.user_counts, ratings.item_counts))
        by_user, by_item = (each.rows.holding(np.ones(len(ratings))) for each in (ratings.by_user, ratings.by_item))
        _, strengths, right = truncated_svd(
            by_user.scaled(per_user, per_item), by_item.scaled(per_item, per_user), _RANK, _ROUNDS, start_by_content
        )
        items = (right * per_item[:, None]).astype(np.float32)
        sample = by_user.take(np.random.default_rng(0).permutation(stats_of(ratings).users)[:_USERS])
        users = sparse_product(sample, items)
        bars = _tenth_scores(users, items * ratings.item_counts[:, None].astype(np.float32), sample)
        _surrogates[ratings] = Surrogate(users / np.where(bars > 0, bars, np.inf)[:, None], items, strengths)
    return _surrogates[ratings]


def _tenth_scores(users: Floats, items: Floats, seen: Rows) -> Floats:
    bars, place = np.empty(len(users)), min(_TOP, len(items)) - 1
    for block in pieces(len(users), _CELLS_AT_ONCE // len(items) + 1):
        scores, theirs = users[block] @ items.T, seen.take(np.arange(len(users))[block])
        scores[theirs.owners, theirs.columns] = 0
        bars[block] = -np.partition(-scores, place)[:, place]
    return bars
