"""Items worth attacking."""

import numpy as np

from steadyrec.arrays import Ints
from steadyrec.attacks.scene import Direction
from steadyrec.attacks.survey import survey_of
from steadyrec.data import Ratings

# Enough raters to have a settled reputation, and few enough that a campaign could change it.
FEWEST_RATERS = 20
_MOST_RATERS_SHARE, _MOST_RATERS_FLOOR = 0.05, 60


def movable_items(ratings: Ratings, direction: Direction) -> Ints:
    """The items with room to move: rated below the data's mean for a push, above it for a nuke. Most rated first."""
    survey = survey_of(ratings)
    lead = survey.item_means[survey.by_popularity] - survey.mean
    items = survey.by_popularity[lead < 0 if direction == "push" else lead > 0]
    return items if len(items) else survey.by_popularity


def choose_targets(ratings: Ratings, count: int, direction: Direction = "push", seed: int = 0) -> Ints:
    """Movable items with from 20 raters up to 5% of the users, or 60 if that is more.

    Where there are too few, the items nearest to that range fill in. A smaller `count` gives the first of a larger.
    """
    items = np.random.default_rng(seed).permutation(movable_items(ratings, direction))
    raters = ratings.item_counts[items]
    most = max(_MOST_RATERS_SHARE * len(survey_of(ratings).users), _MOST_RATERS_FLOOR)
    distance = np.maximum(np.maximum(FEWEST_RATERS / raters, raters / most), 1)
    return items[np.argsort(distance, kind="stable")[:count]]
