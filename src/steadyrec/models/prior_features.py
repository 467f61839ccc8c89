"""What is known of a user or an item before looking at rating values: with whom it goes, and how active it is."""

from dataclasses import dataclass

import numpy as np

from steadyrec.arrays import Floats, NamedArrays, Rows
from steadyrec.kernels.products import inner_products
from steadyrec.models.embedding import ITEM_DAMPING, USER_DAMPING, Embedding
from steadyrec.models.stored import Stored

_MOST_DIRECTIONS = 64


def directions_in(embedding: Embedding) -> int:
    return min(len(embedding.strengths), _MOST_DIRECTIONS)


def of_users(embedding: Embedding, profiles: Rows) -> Floats:
    """From whole profiles, so that a user whose ratings are discounted is still understood."""
    lengths = profiles.lengths.astype(np.float64)
    vectors = embedding.of_profiles(profiles)[:, : directions_in(embedding)]
    return _features(embedding, vectors / np.sqrt(embedding.strengths[: vectors.shape[1]]), lengths, -USER_DAMPING)


def of_items(embedding: Embedding) -> Floats:
    vectors = embedding.item_vectors[:, : directions_in(embedding)]
    return _features(embedding, vectors, embedding.item_mass, ITEM_DAMPING)


def _features(embedding: Embedding, vectors: Floats, counts: Floats, count_power: float) -> Floats:
    """The singular vectors with their lengths evened out half way, the log count, and a constant."""
    strengths = embedding.strengths[: vectors.shape[1]]
    # The last directions differ from seed to seed, so they fade to nothing. The first is popularity, and is capped.
    floor = strengths[-1] if len(strengths) == _MOST_DIRECTIONS else 0
    fade = np.sqrt(np.minimum((strengths - floor) / (strengths[min(1, len(strengths) - 1)] - floor + 1e-9), 1))
    features = np.ones((len(vectors), len(strengths) + 2), np.float32)
    faded = np.multiply(vectors, fade, out=features[:, :-2])
    scale = (counts + 1) ** count_power
    lengths = np.sqrt(np.einsum("rk,rk->r", faded, faded)) * scale
    faded *= (scale / np.sqrt(lengths + 1e-9)).astype(np.float32)[:, None]
    features[:, -2] = np.log1p(counts)
    return features


@dataclass(frozen=True)
class Standardiser:
    """Centres features and gives them unit size; the directions share one size, so that their fade stays."""

    centre: Floats
    size: Floats

    @classmethod
    def fit(cls, features: Floats, mass: Floats) -> "Standardiser":
        present = np.minimum(mass, 1).astype(np.float32)[:, None]
        centre = inner_products(present, features)[0] / present.sum()
        variance = inner_products(present, np.square(features - centre.astype(np.float32)))[0] / present.sum()
        variance[:-2] = variance[:-2].mean()
        centre[-1], variance[-1] = 0, 1
        return cls(centre.astype(np.float32), np.sqrt(variance + 1e-4).astype(np.float32))

    def apply(self, features: Floats) -> Floats:
        features -= self.centre
        features /= self.size
        return features

    def arrays(self) -> NamedArrays:
        return {"feature_centre": self.centre, "feature_size": self.size}

    @classmethod
    def restore(cls, stored: Stored, width: int) -> "Standardiser":
        return cls(stored.array("feature_centre", np.float32, width), stored.array("feature_size", np.float32, width))
