"""Products of factor matrices with each other and with sparse rows."""

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.prefetching import ENTRIES_AHEAD, LINE, prefetch
from steadyrec.kernels.threads import over_range, over_rows

_DENSE_ROWS = 8192


def pair_products(left: Floats, right: Floats, rows: Ints, columns: Ints) -> Floats:
    """left[rows[k]] . right[columns[k]] for each k."""
    products = np.empty(len(rows), np.float32)
    rows, columns = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    over_range(lambda first, stop: _pair_products(first, stop, left, right, rows, columns, products), len(rows))
    return products


def sparse_product(rows: Rows, dense: Floats) -> Floats:
    """rows @ dense, in float32."""
    dense = np.ascontiguousarray(dense, np.float32)
    product = np.zeros((rows.height, dense.shape[1]), np.float32)
    over_rows(lambda first, stop: _sparse_product(first, stop, *rows, dense, product), rows.starts)
    return product


def dense_product(tall: Floats, small: Floats) -> Floats:
    """tall @ small, with the rows shared out over the threads."""
    product = np.empty((len(tall), small.shape[1]), np.float32)
    small = small.astype(np.float32)
    over_range(lambda first, stop: np.matmul(tall[first:stop], small, out=product[first:stop]), len(tall), _DENSE_ROWS)
    return product


def inner_products(left: Floats, right: Floats) -> Floats:
    """left.T @ right for two tall matrices, summed in float64."""
    parts = over_range(lambda first, stop: left[first:stop].T @ right[first:stop], len(left), _DENSE_ROWS)
    return np.asarray(np.sum(parts, axis=0, dtype=np.float64))


@kernel
def _pair_products(first: int, stop: int, left: Floats, right: Floats, rows: Ints, columns: Ints, out: Floats) -> None:
    for pair in range(first, stop):
        row, column, total = left[rows[pair]], right[columns[pair]], np.float32(0)
        for k in range(len(row)):
            total += row[k] * column[k]
        out[pair] = total


@kernel
def _sparse_product(
    first: int, stop: int, starts: Ints, columns: Ints, values: Floats, dense: Floats, out: Floats
) -> None:
    for row in range(first, stop):
        total = out[row]
        for entry in range(starts[row], starts[row + 1]):
            coming = columns[min(entry + ENTRIES_AHEAD, len(columns) - 1)]
            for k in range(0, len(total), LINE):
                prefetch(dense, coming, k)
            value, other = values[entry], dense[columns[entry]]
            for k in range(len(total)):
                total[k] += value * other[k]
