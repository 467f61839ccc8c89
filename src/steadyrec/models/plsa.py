"""Overlapping segments by probabilistic latent semantic analysis."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveInt

from steadyrec.arrays import Floats, Rows
from steadyrec.kernels.mixtures import expected_counts
from steadyrec.models.base import Training
from steadyrec.models.parts.neighborhood import Segments, as_stars

# EM drives most probabilities towards 0. Below this, products of two would leave float32's normal range.
_LEAST_PROBABILITY = np.float32(1e-15)


class Plsa(Segments):
    """PLSA with ratings as counts (Mobasher, Burke and Sandvig 2006).

        P(u, i) = sum_z P(z) P(u|z) P(i|z),  fitted by EM to maximise  sum r_ui log P(u, i)

    A user belongs to each segment whose probability passes the threshold, and at least to the likeliest; a segment's
    profile weighs its members by P(u|z). Fakes with random fillers gather in segments of their own, with few votes.
    """

    name: ClassVar[str] = "plsa"

    threshold: Annotated[float, Field(ge=0, le=1)] = 0.035
    """The probability above which a user belongs to a segment."""
    threshold_on: Literal["segment-given-user", "user-given-segment"] = "user-given-segment"
    """The probability that has to pass it: P(z|u) or P(u|z)."""
    iterations: PositiveInt = 40
    """Rounds of EM."""

    def peers(self, training: Training) -> Rows:
        kept = training.kept
        by_user, by_item = as_stars(kept.by_user.rows, kept.scale), as_stars(kept.by_item.rows, kept.scale)
        return self.profiles(by_item, self.membership(self.user_counts(by_user, by_item, training.seed)))

    def user_counts(self, by_user: Rows, by_item: Rows, seed: int) -> Floats:
        """Users x segments, proportional to P(u, z)."""
        # Only the items start at random, so that a user's start does not depend on who else is there.
        items = np.random.default_rng(seed).random((by_item.height, self.segments), np.float32)
        users = np.ones((by_user.height, self.segments), np.float32)
        for _ in range(self.iterations):
            joint, given = (
                _as_probabilities(users, users.sum(keepdims=True)),
                _as_probabilities(items, items.sum(axis=0)),
            )
            users, items = expected_counts(by_user, joint, given), expected_counts(by_item, given, joint)
        return users

    def membership(self, counts: Floats) -> Floats:
        """P(u|z) where u belongs to z, and 0 elsewhere."""
        user_given_segment = _as_probabilities(counts, counts.sum(axis=0)) * counts.any(axis=1, keepdims=True)
        tested = user_given_segment
        if self.threshold_on == "segment-given-user":
            tested = _as_probabilities(counts, counts.sum(axis=1, keepdims=True))
        belongs = tested > self.threshold
        belongs[np.arange(len(counts)), tested.argmax(axis=1)] = True
        return np.asarray(user_given_segment * belongs)


def _as_probabilities(counts: Floats, totals: Floats) -> Floats:
    return np.maximum(counts / np.maximum(totals, _LEAST_PROBABILITY), _LEAST_PROBABILITY)
