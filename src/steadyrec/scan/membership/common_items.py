"""The other items that a campaign's accounts have in common: a ring's clients, or the bait of a bandwagon."""

from dataclasses import dataclass

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.data import Ratings

# An item is common if this share of the campaign rated it, several times what chance gives, at this many nats.
_LEAST_TURNOUT, _LEAST_EXCESS, _LEAST_SURPRISE = 0.25, 4.0, 12.0
_MOST_ITEMS, _NEGLIGIBLE = 32, 0.01
# In nats. The items are not independent, and an account may have skipped them on purpose.
_MOST_SAY = 8.0


@dataclass(frozen=True)
class CommonItems:
    items: Ints
    rated: Floats
    """Raters x common items: 1 or 0."""
    by_chance: Floats
    """Likewise: how many ratings of the item a profile of that length holds on average."""

    @classmethod
    def of(cls, ratings: Ratings, item: int, raters: Ints, chance: Floats) -> CommonItems:
        """`chance` is for each of the item's `raters`: that it belongs to the campaign."""
        lengths, size, likely = ratings.user_counts[raters], chance.sum(), chance > _NEGLIGIBLE
        profiles = ratings.by_user.rows.take(raters[likely])
        votes = np.bincount(profiles.columns, np.repeat(chance[likely], profiles.lengths), ratings.n_items)
        votes[item] = 0
        items = np.flatnonzero(votes >= _LEAST_TURNOUT * size)
        rates = (ratings.item_counts[items] - votes[items] + 1) / (len(ratings) - chance @ lengths)
        kinds, kind = np.unique(lengths, return_inverse=True)
        usual = np.bincount(kind, chance) @ -np.expm1(-np.outer(kinds, rates)) / size
        turnout = np.minimum(votes[items] / size, 1 - 1e-6)
        surprise = size * _log_ratio(turnout, turnout, np.minimum(usual, 1 - 1e-6))
        surprise *= turnout >= _LEAST_EXCESS * usual
        common = np.argsort(-surprise, kind="stable")[: min(np.count_nonzero(surprise > _LEAST_SURPRISE), _MOST_ITEMS)]
        audiences, position = ratings.by_item.rows.take(items[common]), np.zeros(ratings.n_users, np.int32)
        position[raters] = np.arange(1, len(raters) + 1)
        rated = np.zeros((len(raters) + 1, len(common)), np.float32)
        rated[position[audiences.columns], audiences.owners] = 1
        return cls(items[common], rated[1:], np.outer(lengths, rates[common]).astype(np.float32))

    def likeness(self, chance: Floats) -> Floats:
        """log P(which of them a rater rated | campaign) - log P(the same | honest), by naive Bayes.

        Each rater is left out of both sides. The item's honest raters may favour the items too.
        """
        inside = chance.astype(np.float32)[:, None]
        favour = (_of_others(self.rated, 1 - inside) + 1) / (_of_others(-np.expm1(-self.by_chance), 1 - inside) + 1)
        honest = (-np.expm1(-favour * self.by_chance)).clip(1e-4, 0.9)
        campaign = ((_of_others(self.rated, inside) + honest) / (inside.sum() - inside + 1)).clip(1e-6, 1 - 1e-6)
        return np.asarray(_log_ratio(self.rated, campaign, honest).sum(axis=1).clip(-_MOST_SAY, _MOST_SAY))


def _of_others(values: Floats, weights: Floats) -> Floats:
    weighted = values * weights
    return np.asarray(weighted.sum(axis=0) - weighted)


def _log_ratio(seen: Floats, first: Floats, second: Floats) -> Floats:
    return np.asarray(seen * np.log(first / second) + (1 - seen) * np.log((1 - first) / (1 - second)))
