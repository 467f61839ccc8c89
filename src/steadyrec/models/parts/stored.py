"""Arrays on their way into and out of a model file. Kernels check no bounds, so everything is checked here."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from steadyrec.arrays import NamedArrays, Rows
from steadyrec.data import Scale
from steadyrec.errors import ModelFileError


def under(prefix: str, arrays: NamedArrays | Rows) -> dict[str, NDArray[Any]]:
    """Name arrays so that `Stored.part(prefix)` or `Stored.rows(prefix, ...)` finds them."""
    named = arrays._asdict() if isinstance(arrays, Rows) else arrays
    return {f"{prefix}.{name}": array for name, array in named.items()}


@dataclass(frozen=True)
class Stored:
    arrays: NamedArrays
    n_users: int
    n_items: int
    scale: Scale
    version: int = 2
    """Of the file's format."""
    parts: frozenset[str] = frozenset()
    """The optional groups of arrays that the file has."""
    prefix: str = ""

    def part(self, prefix: str) -> Stored:
        return replace(self, prefix=f"{self.prefix}{prefix}.")

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
        """A finite array of this type and shape; None stands for any length."""
        name = self.prefix + name
        if name not in self.arrays:
            raise ModelFileError(f"the array {name} is missing")
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(n in (None, have) for n, have in zip(shape, array.shape, strict=True))
        if array.dtype != dtype or not fits:
            raise ModelFileError(f"the array {name} has the wrong type or shape ({array.dtype}, {array.shape})")
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise ModelFileError(f"the array {name} holds values that are not finite")
        return array

    def number(self, name: str) -> float:
        """A number that was saved as `np.array([number])`."""
        return float(self.array(name, np.float64, 1)[0])

    def positions(self, name: str, length: int | None, count: int) -> NDArray[np.int32]:
        """Positions in range(count)."""
        array = self.array(name, np.int32, length)
        if len(array) and not 0 <= array.min() <= array.max() < count:
            raise ModelFileError(f"the array {self.prefix}{name} points outside the model")
        return array

    def rows(self, name: str, height: int, width: int) -> Rows:
        part = self.part(name)
        starts, columns = part.array("starts", np.int64, height + 1), part.positions("columns", None, width)
        if starts[0] != 0 or starts[-1] != len(columns) or (starts[1:] < starts[:-1]).any():
            raise ModelFileError(f"the rows of {self.prefix}{name} are out of order")
        return Rows(starts, columns, part.array("values", np.float32, len(columns)))
