"""Content vectors from a catalogue, and from the tastes of the items that have events.

    c_i = (sqrt(0.7) f_i, sqrt(0.3) max(|f_i|, t_i) unit(t_i e_i + (1 - t_i) unit(f_i B))),  t_i = n_i / (n_i + 3)

f_i is the item's blocks of features, each weighted by how well it tells which items are picked together. Its length is
1 if the item has them all. It is not stretched otherwise, or items that have only a price in common would seem twins.
e_i is the item's taste and n_i its summed weight of users. B is the ridge regression of tastes on features, which ties
together terms that the same people like though no item has both.

The constants were chosen on validation items of citeulike, two MovieLens sets and Online Retail.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.kernels.products import dense_product, inner_products, sparse_product
from steadyrec.models.parts.item_features import Block, blocks, lengths, scaled, unit

_TASTE_SHARE = 0.3
_HALF_TRUST_USERS = 3.0  # with this many, an item's own taste counts as much as the predicted one
_RIDGE, _STEPS = 1.0, 10
_PROBES = 16
_MOST_WARM_ITEMS = 50_000  # those with the most users, whose tastes are best known
_LEAST_SHARE = 0.05  # of an equal share; a block below it would only cost time
_MOST_DIMENSIONS = 256  # of the user's own vectors; more would cost more than all else in a list


class _Warm(NamedTuple):
    """The items that are learned from. Their rows are scaled by the root of their trust."""

    items: Ints
    roots: Floats
    tastes: Floats

    def rows_of(self, block: Block) -> Block:
        return scaled(block[self.items], self.roots)


def fit_content(attributes: pl.DataFrame, tastes: Floats, mass: Floats, seed: int) -> tuple[Rows, Floats]:
    trust = (mass / (mass + _HALF_TRUST_USERS)).astype(np.float32)
    tastes = unit(tastes.astype(np.float32))
    tastes = unit(scaled(tastes - trust @ tastes / max(trust.sum(), 1e-9), tastes.any(axis=1)))
    warm = np.sort(np.argsort(-mass, kind="stable")[: min(np.count_nonzero(trust), _MOST_WARM_ITEMS)])
    known = _Warm(warm, np.sqrt(trust[warm]), scaled(tastes[warm], np.sqrt(trust[warm])))
    terms, own = _features(attributes, len(mass), known, seed)
    predicted = unit(_predicted(terms, own, known))
    blended = unit(scaled(tastes, trust) + scaled(predicted, 1 - trust))
    length = np.maximum(np.hypot(lengths(terms), lengths(own)), trust)
    rest = np.float32(np.sqrt(1 - _TASTE_SHARE))
    terms = _rows(rest * terms[:, np.unique(terms.indices)])
    return terms, np.hstack([rest * own, scaled(blended, np.sqrt(_TASTE_SHARE) * length)])


def _features(attributes: pl.DataFrame, n_items: int, warm: _Warm, seed: int) -> tuple[Block, Floats]:
    rng = np.random.default_rng(seed)
    found = [block if sparse.issparse(block) else _shortened(block) for block in blocks(attributes) if block.size]
    worth = np.array([_alignment(warm.rows_of(block), warm.tastes, rng) for block in found])
    worth += 2 / (warm.roots @ warm.roots + 1)  # what chance gives, so blocks count alike where few items have events
    shares = zip(found, worth / worth.sum(), strict=True)
    weighted = [block * np.float32(np.sqrt(share)) for block, share in shares if share >= _LEAST_SHARE / len(found)]
    terms = [sparse.csr_array((n_items, 0), dtype=np.float32), *filter(sparse.issparse, weighted)]
    own = [np.empty((n_items, 0), np.float32), *(block for block in weighted if not sparse.issparse(block))]
    return sparse.hstack(terms, format="csr"), np.hstack(own)


def _shortened(vectors: Floats) -> Floats:
    if vectors.shape[1] <= _MOST_DIMENSIONS:
        return vectors
    axes = np.linalg.eigh(inner_products(vectors, vectors))[1]
    return np.asarray(unit(dense_product(vectors, axes[:, -_MOST_DIMENSIONS:])))


def _alignment(block: Block, tastes: Floats, rng: np.random.Generator) -> float:
    """The correlation, over pairs of different items, of their likeness in a block and in taste.

    The sums of squares over all pairs are estimated from random probes, at linear cost.
    """
    if len(tastes) < 2:
        return 0.0
    probes = rng.choice(np.array([-1, 1], np.float32), (len(tastes), _PROBES))
    probes -= probes.mean(axis=0)
    own = [(lengths(each) ** 2)[:, None] for each in (block, tastes)]
    spread = [
        np.square(each @ (each.T @ probes) - diagonal * probes).sum() / _PROBES
        for each, diagonal in zip((block, tastes), own, strict=True)
    ]
    shared = np.square(block.T @ tastes).sum(dtype=np.float64) - (own[0] * own[1]).sum()
    return float(max(shared, 0) / (np.sqrt(spread[0] * spread[1]) + 1))


def _predicted(terms: Block, own: Floats, warm: _Warm) -> Floats:
    """F B, where B minimises sum_i trust_i |f_i B - e_i|^2 + |B|^2: by conjugate gradients on the dual."""
    known, known_own = warm.rows_of(terms), warm.rows_of(own)
    by_item, by_term = _rows(known), _rows(known.T.tocsr())

    def likeness(rows: Rows, vectors: Floats, dual: Floats) -> Floats:
        product = sparse_product(rows, sparse_product(by_term, dual))
        return product + dense_product(vectors, inner_products(known_own, dual)) if known_own.size else product

    residual = warm.tastes.copy()
    dual, direction, error = np.zeros_like(residual), residual.copy(), _dots(residual, residual)
    for _ in range(_STEPS):
        image = likeness(by_item, known_own, direction) + _RIDGE * direction
        step = error / _dots(direction, image)
        dual += step * direction
        residual -= step * image
        error, before = _dots(residual, residual), error
        direction = residual + error / before * direction
    return likeness(_rows(terms), own, dual)


def _dots(left: Floats, right: Floats) -> Floats:
    """Of each column with its match, and never 0."""
    return np.asarray(np.einsum("ik,ik->k", left, right) + np.float32(1e-20))


def _rows(block: Block) -> Rows:
    return Rows(block.indptr.astype(np.int64), block.indices.astype(np.int32), block.data.astype(np.float32))
