"""Items that the same people pick, or that the catalogue describes alike."""

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.kernels.products import pair_products
from steadyrec.models.parts.exposure import Exposure

# The vector of an item with few raters is mostly noise. With this much summed weight, its cosine is halved.
_HALVING_MASS = 10.0
# Below this a similarity is rounding error.
_LEAST_SIMILARITY = 1e-4


def most_similar(exposure: Exposure, item: int, n: int, allowed: Flags) -> tuple[Ints, Floats]:
    """Up to `n` other allowed items, best first, and their similarities.

        similarity_ij = cos(e_i, e_j) n_j / (n_j + 10)

    e are the embedding's item vectors, with directions weighted by their signal, and n the summed weights. Both come
    from the weighted ratings, so discounted ones tie no items together. With a catalogue, the share
    1 - (1 - h_i) (1 - h_j) of it is instead the product of their content vectors, with h their newness.
    """
    embedding, lengths = exposure.embedding, exposure.lengths
    others = np.flatnonzero(allowed).astype(np.int32)
    others = others[others != item]
    direction = embedding.item_vectors[item] * embedding.signal / (lengths[item] or np.float32(1))
    cosines = pair_products(direction[None], embedding.item_vectors, np.zeros_like(others), others)
    cosines /= np.maximum(lengths[others], np.float32(1e-30))
    mass = embedding.item_mass[others]
    similarities = cosines * mass / (mass + _HALVING_MASS)
    if new_items := exposure.new_items:
        handed = 1 - (1 - new_items.newness[others]) * (1 - new_items.newness[item])
        similarities += handed * (np.minimum(new_items.content.similarities(item)[others], 1) - similarities)
    last_place = np.partition(similarities, -n)[-n] if n < len(others) else 0
    best = np.flatnonzero(similarities >= max(last_place, _LEAST_SIMILARITY))
    best = best[np.argsort(-similarities[best], kind="stable")][:n]
    return others[best], similarities[best].astype(np.float64)
