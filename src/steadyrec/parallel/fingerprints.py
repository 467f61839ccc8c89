"""Digests that change whenever a stored result could.

`joblib.hash` digests a pickle, which fails both ways. It stays the same when a user's model is edited, so stale results
would be resumed. It differs for equal ratings once an id has been looked up, and for equal frames in other chunks, so
finished work would be lost. It also refuses a lambda.
"""

import dataclasses
import functools
import hashlib
import sys
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl
import pydantic

from steadyrec.data import Ids

_PACKAGE = Path(__file__).parents[1]
_NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba")


@functools.cache
def code_version() -> str:
    """A digest of this package's source."""
    return fingerprint([path.read_text(encoding="utf-8") for path in sorted(_PACKAGE.rglob("*.py"))])


@functools.cache
def library_versions() -> tuple[str, ...]:
    return tuple(version(name) for name in _NUMERICAL_LIBRARIES)


def fingerprint(value: object) -> str:
    """Equal for equal contents, in any process. A user's class or function counts with the source of its module."""
    digest = hashlib.sha256()
    for part in _parts(value):
        digest.update(b"%d:" % len(part))
        digest.update(part)
    return digest.hexdigest()[:32]


def _parts(value: object) -> Iterator[bytes | memoryview]:
    if value is None or isinstance(value, str | bytes | int | float | np.generic | Path):
        yield repr(value.item() if isinstance(value, np.generic) else value).encode()
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield f"{value.dtype}{value.shape}".encode()
        yield np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    elif isinstance(value, Ids):
        yield from _parts(value.labels.to_frame())
    elif isinstance(value, pl.DataFrame):
        yield f"{value.schema}{value.write_json()}".encode()
    elif isinstance(value, Mapping):
        yield from _parts(list(value.items()))
    elif isinstance(value, list | tuple):
        yield f"{type(value).__name__}{len(value)}".encode()
        for member in value:
            yield from _parts(member)
    elif isinstance(value, pydantic.BaseModel):
        yield from _parts([type(value), dict(value)])
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        compared = (field.name for field in dataclasses.fields(value) if field.compare)
        yield from _parts([type(value), {name: getattr(value, name) for name in compared}])
    else:
        yield from _code_parts(value)


def _code_parts(value: object) -> Iterator[bytes]:
    from joblib.externals.loky.backend.reduction import dumps

    # Importable code is pickled by name, and all other code whole.
    yield bytes(dumps(value))
    module = str(getattr(value, "__module__", ""))
    source = getattr(sys.modules.get(module), "__file__", None)
    if source and not module.startswith("steadyrec.") and Path(source).is_file():
        yield Path(source).read_bytes()
