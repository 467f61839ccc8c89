"""A catalogue's columns as numbers. Each gives one or two blocks, with a row of length 1 or 0 for every item."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from steadyrec.arrays import Floats

type Block = Any
"""A SciPy CSR array for terms and numbers, or a NumPy array for the user's own vectors. float32."""

# Scripts that put no spaces between words. Their terms are pairs of neighbouring letters.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+"
_TAG = r"[^\s|,;]+"  # a word with its hyphens and underscores
_LONGEST_CATEGORY = 60  # letters; a longer cell is prose, and is not a term as a whole
_LONGEST_TEXT = 5000  # letters that are read of a cell, which bounds the cost of an item
_RARITY = 1.5  # the power of the inverse document frequency; chosen on validation items
_KNOTS = 8
_FEWEST_DIMENSIONS = 4  # numbered columns such as e0, e1, ... before they are taken for a vector
_ITEMS_AT_ONCE = 50_000


def blocks(table: pl.DataFrame) -> Iterator[Block]:
    """Text and tags give TF-IDF, numbers their place among the column's quantiles, and flags one block together."""
    flags = [column for column in table if _is_flag(column)]
    if flags:
        ones = pl.DataFrame([column.cast(pl.Boolean).fill_null(False) for column in flags]).to_numpy()
        yield _weighted(sparse.csr_array(ones))
    rest = {column.name: column for column in table if not _is_flag(column)}
    for names in _numbered(rest):
        yield _vectors(pl.DataFrame([rest.pop(name).cast(pl.Float32) for name in names]).to_numpy())
    for column in rest.values():
        yield from _of_column(column.rename("cell"))


def _is_flag(column: pl.Series) -> bool:
    return column.dtype == pl.Boolean or (column.dtype.is_numeric() and column.cast(pl.Float64).is_in([0.0, 1.0]).all())


def _numbered(columns: dict[str, pl.Series]) -> list[list[str]]:
    by_stem: dict[str, list[str]] = {}
    for name, column in columns.items():
        if column.dtype.is_float() and name[-1:].isdigit():
            by_stem.setdefault(re.sub(r"\d+$", "", name), []).append(name)
    return [names for names in by_stem.values() if len(names) >= _FEWEST_DIMENSIONS]


def _of_column(column: pl.Series) -> Iterator[Block]:
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    kind = column.dtype
    if isinstance(kind, pl.Struct):
        yield from blocks(column.struct.unnest())
    elif isinstance(kind, pl.List):
        if _holds_vectors(column):
            widths = column.list.len()
            width = int(widths.filter(widths > 0)[0])
            filled = column.to_frame().select(pl.when(widths == width).then(pl.first())).to_series()
            yield _vectors(filled.cast(pl.Array(pl.Float32, width)).to_numpy())
        elif not kind.inner.is_nested() and kind.inner != pl.Binary:
            yield _terms(column.cast(pl.List(pl.String)))
    elif kind.is_numeric() or kind.is_temporal():
        yield _quantiles(column.to_physical() if kind.is_temporal() else column)
        if kind.is_integer():  # it may be a code, such as a brand's
            yield _terms(column.cast(pl.String))
    elif kind in (pl.String, pl.Categorical, pl.Enum):
        yield _terms(column.cast(pl.String))


def _holds_vectors(column: pl.Series) -> bool:
    """Lists of numbers of one length. Whole numbers are the codes of tags, unless some are negative or repeat."""
    widths, numbers = column.list.len(), column.explode()
    if not numbers.dtype.is_numeric() or widths.filter(widths > 0).n_unique() != 1:
        return False
    return numbers.dtype.is_float() or (numbers < 0).any() or (column.list.n_unique() < widths).any()


def _terms(column: pl.Series) -> Block:
    """Which terms each item has. How often it has them made no lists better."""
    parts = [_terms_of(column.slice(first, _ITEMS_AT_ONCE), first) for first in range(0, len(column), _ITEMS_AT_ONCE)]
    found = pl.concat(parts)
    hashes, terms = np.unique(found["term"].to_numpy(), return_inverse=True)
    items = found["item"].to_numpy()
    return _weighted(sparse.csr_array((np.ones(len(found), bool), (items, terms)), (len(column), len(hashes))))


def _terms_of(column: pl.Series, first: int) -> pl.DataFrame:
    """Columns item and term. Terms are hashed, so that the text of a large catalogue is not held several times."""
    cells = column.rename("text").to_frame().with_row_index("item", first)
    if isinstance(column.dtype, pl.List):
        cells = cells.explode("text")
    text = pl.col("text")
    cells = cells.drop_nulls().with_columns(text.str.head(_LONGEST_TEXT).str.normalize("NFKC").str.to_lowercase())
    runs = cells.with_columns(text.str.extract_all(f"[{_UNSPACED}]+")).explode("text").drop_nulls()
    pair = f"[{_UNSPACED}]{{2}}"
    kinds = [
        cells.with_columns(text.str.extract_all(_WORD)),
        cells.with_columns(text.str.extract_all(_TAG)),
        cells.filter(text.str.len_chars() <= _LONGEST_CATEGORY).with_columns(text.str.split("|")),
        runs.with_columns(text.str.extract_all(pair)),
        runs.with_columns(text.str.slice(1).str.extract_all(pair)),
    ]
    terms = pl.concat(kinds).explode("text").filter(text.str.contains(r"\S"))
    return terms.select("item", term=text.str.strip_chars().hash())


def _weighted(has: Block) -> Block:
    """A term weighs log((items + 1) / items that have it)^1.5. One that a single item has, or all, is dropped."""
    n_items, having = has.shape[0], np.bincount(has.indices, minlength=has.shape[1])
    shared = np.flatnonzero((having > 1) & (having < n_items))
    rarity = (np.log((n_items + 1) / having[shared]) ** _RARITY).astype(np.float32)
    return unit(has[:, shared].astype(np.float32) @ sparse.diags_array(rarity))


def _quantiles(column: pl.Series) -> Block:
    """A number is shared between the two nearest of some evenly spaced quantiles, so its unit does not matter."""
    numbers = column.cast(pl.Float64).fill_nan(None)
    items = np.flatnonzero(numbers.is_not_null().to_numpy() & (numbers.drop_nulls().n_unique() > 1))
    place = (numbers.rank().to_numpy()[items] - 0.5) / max(len(items), 1) * (_KNOTS - 1)
    below, share = np.divmod(place, 1)
    entries = np.r_[1 - share, share].astype(np.float32), (np.r_[items, items], np.r_[below, below + 1].astype(int))
    return unit(sparse.csr_array(entries, (len(column), _KNOTS)))


def _vectors(vectors: Floats) -> Block:
    """Directions, less their mean: raw embeddings mostly point one way, which would make all items alike."""
    known = np.asarray(np.isfinite(vectors).all(axis=1) & vectors.any(axis=1))
    vectors = unit(np.where(known[:, None], vectors, np.float32(0)))
    vectors[known] -= vectors.sum(axis=0) / (known.sum() + 1)
    return unit(vectors)


def lengths(block: Block) -> Floats:
    squares = (block * block).sum(axis=1) if sparse.issparse(block) else np.einsum("ik,ik->i", block, block)
    return np.asarray(np.sqrt(squares))


def unit(block: Block) -> Block:
    return scaled(block, 1 / np.maximum(lengths(block), 1e-15))


def scaled(block: Block, by_row: Floats) -> Block:
    by_row = by_row.astype(np.float32)
    return (sparse.diags_array(by_row) @ block).tocsr() if sparse.issparse(block) else block * by_row[:, None]
