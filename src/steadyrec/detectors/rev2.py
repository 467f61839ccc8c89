"""Rev2 (Kumar et al. 2018)."""

from collections import Counter
from itertools import product
from typing import ClassVar

import numpy as np
from pydantic import Field

from steadyrec.data import Ratings
from steadyrec.detectors.base import Detection, Detector
from steadyrec.detectors.profiles import detection_of_accounts, highest, rescaled, stars
from steadyrec.kernels.fairness import fairness
from steadyrec.kernels.threads import each

_GRID = (0, 1, 2)


class Rev2(Detector):
    """Users who disagree with the fair users are unfair.

    With ratings x in [-1, 1], it iterates

        G_i  = (sum_u R_ui x_ui + beta mean G) / (n_i + beta)
        R_ui = (g1 F_u + g2 (1 - |x_ui - G_i| / 2)) / (g1 + g2)
        F_u  = (sum_i R_ui + alpha mean F) / (n_u + alpha)

    and averages F over alpha, beta, g1 and g2 in {0, 1, 2}. The paper's term for the timing of ratings is left out.
    Fakes whose fillers agree with the crowd look fairer than real users.
    """

    name: ClassVar[str] = "rev2"

    share: float = Field(0.05, ge=0, le=1)
    """The share of accounts to flag. Rev2 only ranks them."""

    def detect(self, ratings: Ratings, seed: int = 0) -> Detection:
        rows, order = ratings.by_user
        by_user, counts = rows.holding((stars(ratings)[order] - 3) / 2), ratings.item_counts
        runs = Counter((alpha, beta, g1 / (g1 + g2)) for alpha, beta, g1, g2 in product(_GRID, repeat=4) if g1 + g2)
        fair = np.average(each(lambda run: fairness(by_user, counts, *run), runs), 0, list(runs.values())).round(10)
        scores = rescaled(-fair, ratings)
        flagged = highest(scores, round(self.share * np.count_nonzero(ratings.user_counts)))
        return detection_of_accounts(ratings, scores, flagged, features=fair[:, None])
