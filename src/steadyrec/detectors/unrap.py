"""UnRAP (Bryan, O'Mahony and Cunningham 2008)."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import PositiveInt

from steadyrec.arrays import Floats
from steadyrec.data import Ratings
from steadyrec.detectors.base import Campaign, Detection, Detector
from steadyrec.detectors.profiles import detection_of_accounts, means, ratio, rescaled, stars


class Unrap(Detector):
    """Rank users by how badly they fit the matrix, find the target of the worst, and flag those who voted on it.

        Hv(u) = sum_i (x_ui - x_u. - x_.i + x_..)^2 / sum_i (x_ui - x_u.)^2

    The means of rows and columns count "not rated" as 0. It finds one target in a run, and names one on clean
    data too.
    """

    name: ClassVar[str] = "unrap"

    window: PositiveInt = 10
    """How many users name the target, and how many in a row must not lean its way to end the search."""
    sums_over: Literal["rated", "all"] = "rated"
    """The items in Hv's two sums. Over all items, short honest profiles outrank the fakes, and it finds few."""

    def detect(self, ratings: Ratings, seed: int = 0) -> Detection:
        values, misfits = stars(ratings), misfit(ratings, self.sums_over)
        leans = values - means(ratings.users, values, ratings.n_users)[ratings.users]
        ranks = np.argsort(np.argsort(-misfits.round(10), kind="stable"))[ratings.users]
        pulls = np.bincount(ratings.items, leans * (ranks < self.window), ratings.n_items).round(10)
        target = int(np.abs(pulls).argmax())

        rows = np.flatnonzero(ratings.items == target)
        votes = np.zeros(ratings.n_users + self.window)
        votes[ranks[rows]] = leans[rows] * np.sign(pulls[target])
        stop = np.argmax(np.convolve(votes, np.ones(self.window), "valid").round(10) <= 0)
        rows = rows[(ranks[rows] < stop) & (votes[ranks[rows]].round(10) > 0)]
        flagged = np.isin(np.arange(ratings.n_users), ratings.users[rows])
        campaigns = (Campaign(target, "push" if pulls[target] > 0 else "nuke", rows),) if len(rows) else ()
        scores = (rescaled(misfits.round(10), ratings) + flagged) / 2
        return detection_of_accounts(ratings, scores, flagged, campaigns=campaigns, features=misfits[:, None])


def misfit(ratings: Ratings, sums_over: str) -> Floats:
    """Hv, and 0 for a row that does not vary."""
    values, users, count = stars(ratings), ratings.users, ratings.n_users
    row_means = np.bincount(users, values, count) / ratings.n_items
    columns = np.bincount(ratings.items, values, ratings.n_items) / count
    columns -= columns.mean()
    centred, own_columns = values - row_means[users], columns[ratings.items]
    residue, spread = np.bincount(users, (centred - own_columns) ** 2, count), np.bincount(users, centred**2, count)
    if sums_over == "rated":
        return ratio(residue, spread.round(8))
    zeros = (ratings.n_items - ratings.user_counts) * row_means**2
    unrated = columns @ columns - np.bincount(users, own_columns * (own_columns + 2 * row_means[users]), count)
    return ratio(residue + zeros + unrated, (spread + zeros).round(8))
