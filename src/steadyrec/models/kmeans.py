"""Segments by k-means clustering."""

from typing import ClassVar

import numpy as np
from pydantic import PositiveInt

from steadyrec.arrays import Ints, Rows
from steadyrec.kernels.products import sparse_product
from steadyrec.kernels.user_neighbors import most_similar
from steadyrec.models.base import Training
from steadyrec.models.parts.neighborhood import Segments, as_stars, centred


class Kmeans(Segments):
    """k-means under Pearson's correlation, with PACT profiles (Mobasher, Burke and Sandvig 2006).

    Each user joins the most similar segment, and each segment becomes its members' mean ratings, until nobody moves.
    Fakes that gather in a few segments have few votes; those that spread over all of them move each one.
    """

    name: ClassVar[str] = "kmeans"

    iterations: PositiveInt = 20
    """The most rounds of assigning users and averaging segments."""

    def peers(self, training: Training) -> Rows:
        kept = training.kept
        stars, (_, profiles) = as_stars(kept.by_item.rows, kept.scale), centred(kept.by_user.rows, kept.scale)
        assigned = self.first_assignment(profiles, kept.n_items, training.seed)
        peers = self._profiles_of(stars, profiles, assigned)
        for _ in range(self.iterations):
            before, assigned = assigned, most_similar(profiles, peers, self.likeness(kept.n_users), assigned)
            if np.array_equal(before, assigned):
                break
            peers = self._profiles_of(stars, profiles, assigned)
        return peers

    def first_assignment(self, profiles: Rows, n_items: int, seed: int) -> Ints:
        """By random directions among the items, so that a user's start does not depend on who else is there."""
        directions = np.random.default_rng(seed).standard_normal((n_items, self.segments), np.float32)
        return np.asarray(sparse_product(profiles, directions).argmax(axis=1))

    def _profiles_of(self, stars: Rows, profiles: Rows, assigned: Ints) -> Rows:
        membership = np.zeros((profiles.height, self.segments), np.float32)
        membership[np.arange(profiles.height), assigned] = profiles.lengths > 0
        return self.profiles(stars, membership)
