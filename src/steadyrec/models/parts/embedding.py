"""Who rated what, whatever the values, in a few dimensions."""

from dataclasses import dataclass

import numpy as np

from steadyrec.arrays import Floats, NamedArrays, Rows
from steadyrec.kernels.prefetching import LINE
from steadyrec.kernels.products import inner_products, sparse_product
from steadyrec.kernels.spectrum import start_by_seed, truncated_svd
from steadyrec.models.parts.stored import Stored, under

RANK, _WIDEST_RANK = 96, 256
# A wide rank keeps to a share of the matrix's shorter side, and to a size that is linear in its entries.
_SHARE_OF_SIDE, _NUMBERS_PER_ENTRY = 0.25, 24
_ROUNDS = 4
# Dividing by these powers of the counts keeps heavy users and hit items from taking every direction.
# Model files do not store them, so a change needs a new format version.
USER_DAMPING = 0.45
ITEM_DAMPING = 0.25
# The share of the noise edge that is taken off each direction; chosen on validation rows of four data sets.
_NOISE_SHARE = 0.4
# The last directions have not converged, so they fade out with this power of their strength.
_FADE = 6


@dataclass(frozen=True)
class Embedding:
    """The truncated SVD, U S V', of X_ui = w_ui / ((n_u + 1)^0.45 (n_i + 1)^0.25), where n sums the weights.

    Chance alone gives a direction a squared singular value of up to (sqrt(u' D_u u) + sqrt(v' D_i v))^2, with D the
    sums of squares of X's rows and columns (the Marchenko-Pastur edge). `signal` is what is left above a share of it.
    """

    item_vectors: Floats  # items x rank: V_i / (n_i + 1)^0.25
    item_mass: Floats  # n_i
    strengths: Floats  # S^2
    signal: Floats  # for each direction, in [0, 1]

    @classmethod
    def fit(cls, weights_by_user: Rows, weights_by_item: Rows, seed: int, rank: int = RANK) -> Embedding:
        item_mass = weights_by_item.sums().astype(np.float32)
        user_scale, item_scale = (weights_by_user.sums() + 1) ** -USER_DAMPING, (item_mass + 1) ** -ITEM_DAMPING
        matrix = weights_by_user.scaled(user_scale, item_scale)
        transposed = weights_by_item.scaled(item_scale, user_scale)
        left, strengths, right = truncated_svd(matrix, transposed, rank, _ROUNDS, start_by_seed(seed))
        noise = (_chance_length(matrix, left) + _chance_length(transposed, right)) ** 2
        signal = np.maximum(1 - _NOISE_SHARE * noise / strengths, 0)
        if len(strengths) == rank:
            signal *= 1 - (strengths[-1] / strengths) ** _FADE
        right *= item_scale[:, None]
        return cls(right, item_mass, strengths.astype(np.float32), (signal / (signal.max() or 1)).astype(np.float32))

    def refitted(self, weights_by_user: Rows, weights_by_item: Rows) -> Embedding:
        """To other weights of the same rows, by one more round. It nearly forgets a row whose weight is now 0."""
        item_mass = weights_by_item.sums().astype(np.float32)
        item_scale = (item_mass[:, None] + 1) ** -ITEM_DAMPING
        left = sparse_product(weights_by_user, self.item_vectors)
        left *= ((weights_by_user.sums() + 1) ** (-2 * USER_DAMPING)).astype(np.float32)[:, None]
        right = sparse_product(weights_by_item, left)
        right *= item_scale
        right /= np.sqrt(np.einsum("ik,ik->k", right, right)) + np.float32(1e-20)
        right *= item_scale
        return Embedding(right, item_mass, self.strengths, self.signal)

    def of_profiles(self, profiles: Rows) -> Floats:
        """The sum of the vectors of each profile's items."""
        return sparse_product(profiles.holding(np.ones(len(profiles.columns), np.float32)), self.item_vectors)

    def arrays(self) -> NamedArrays:
        return under("embedding", vars(self))

    @classmethod
    def restore(cls, stored: Stored) -> Embedding:
        part = stored.part("embedding")
        strengths = part.array("strengths", np.float32, None)
        return cls(
            part.array("item_vectors", np.float32, stored.n_items, len(strengths)),
            part.array("item_mass", np.float32, stored.n_items),
            strengths,
            part.array("signal", np.float32, len(strengths)),
        )


def wide_rank(user_mass: Floats, item_mass: Floats) -> int:
    """For lists from events, which have no model of ratings to wait for. It has room for more niches."""
    shorter, longer = sorted(map(np.count_nonzero, (user_mass, item_mass)))
    most = min(_SHARE_OF_SIDE * shorter, _NUMBERS_PER_ENTRY * item_mass.sum() / longer)
    return int(np.clip(most // LINE * LINE, RANK, _WIDEST_RANK))


def _chance_length(matrix: Rows, vectors: Floats) -> Floats:
    row_squares = matrix.holding(matrix.values**2).sums().astype(np.float32)
    return np.sqrt(inner_products(row_squares[:, None], vectors**2)).ravel()
