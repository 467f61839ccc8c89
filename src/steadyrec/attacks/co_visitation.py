"""Buy the target a place among the nearest neighbours of well-visited items."""

from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows, pieces, starts_of
from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene, joined
from steadyrec.data import Ratings

_ANCHORS = 2000  # the most popular items, among which anchors are chosen
_NEIGHBOURS = 10
_CELLS_AT_ONCE = 4_000_000


class CoVisitation(Attack):
    """Accounts pick the target together with anchor items (Yang, Gong and Cai 2017).

    With n an item's users, c the users that two items share, and m accounts, the target t passes the tenth nearest
    neighbour k of an anchor j, by cosine, once this many accounts have picked both:

        cost_j = c_jk sqrt((n_t + m) / n_k) - c_jt

    Anchors are bought in order of n_j / cost_j until the profiles are full. Those that m accounts cannot buy come last.
    """

    name: ClassVar[str] = "co-visitation"
    insider: ClassVar[bool] = True

    def profiles(self, scene: Scene) -> Profiles:
        anchors, costs = _offers(scene)
        room, buyers = scene.lengths().copy(), list[Ints]()
        for cost in costs:
            if not room.any():
                break
            open_to = np.flatnonzero(room)
            buyers.append(open_to[np.argsort(scene.rng.standard_exponential(len(open_to)) / room[open_to])[:cost]])
            room[buyers[-1]] -= 1
        owners = np.concatenate([np.zeros(0, int), *buyers])
        items = np.repeat(anchors[: len(buyers)], [len(each) for each in buyers])[np.argsort(owners, kind="stable")]
        bought = Rows(starts_of(np.bincount(owners, minlength=scene.count)), items, np.zeros(len(items), np.float32))
        rest = scene.other_items(anchors[: len(buyers)])
        cover = scene.draw(rest, scene.ratings.item_counts[rest], room)
        return Profiles(scene.around_item_means(joined(bought, cover)))


def _offers(scene: Scene) -> tuple[Ints, Ints]:
    """The anchors, the best buy first, and the accounts that each takes."""
    counts, anchors = scene.ratings.item_counts, scene.stats.by_popularity[:_ANCHORS]
    shared = (scene.affinity(1) * (counts + 1))[anchors] / len(scene.targets)
    needed = _bars(scene.ratings, anchors) * np.sqrt(counts[scene.targets].mean() + scene.count) - shared
    costs = np.maximum(np.floor(needed).astype(int) + 1, 1)
    order = np.lexsort((costs / counts[anchors], costs > scene.count))
    order = order[~np.isin(anchors[order], scene.targets)]
    return anchors[order].astype(np.int32), costs[order]


_known_bars: WeakKeyDictionary[Ratings, Floats] = WeakKeyDictionary()


def _bars(ratings: Ratings, anchors: Ints) -> Floats:
    """c_jk / sqrt(n_k) of each anchor's tenth neighbour, once for all the attacks on this data."""
    from scipy.sparse import csr_array

    def matrix(rows: Rows, values: Floats, width: int) -> Any:
        return csr_array((values.astype(np.float32), rows.columns, rows.starts), shape=(rows.height, width))

    if ratings not in _known_bars:
        users, audiences = ratings.by_user.rows, ratings.by_item.rows.take(anchors)
        profiles = matrix(users, ratings.item_counts[users.columns] ** -0.5, ratings.n_items)
        picked = matrix(audiences, np.ones(len(audiences.columns)), ratings.n_users)
        place = min(_NEIGHBOURS, ratings.n_items - 1)  # an anchor is its own nearest neighbour, at place 0
        blocks = pieces(len(anchors), _CELLS_AT_ONCE // ratings.n_items + 1)
        bars = [-np.partition(-(picked[block] @ profiles).toarray(), place)[:, place] for block in blocks]
        _known_bars[ratings] = np.concatenate(bars)
    return _known_bars[ratings]
