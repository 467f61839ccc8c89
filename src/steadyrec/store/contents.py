"""The inside of a model file."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from steadyrec.data import Ids, Scale
from steadyrec.errors import ModelFileError, OutputError, SteadyrecError
from steadyrec.files import PathLike
from steadyrec.forks import check_polars_works
from steadyrec.models.base import NoRatings, Recommender
from steadyrec.models.parts.stored import Stored
from steadyrec.models.parts.trained import Trained
from steadyrec.registry import MODELS
from steadyrec.settings import Settings
from steadyrec.store import container
from steadyrec.store.replacing import Size, check_model_output, check_size


class Contents(NamedTuple):
    recommender: Recommender
    defence: str | None
    user_ids: Ids
    item_ids: Ids
    trained: Trained


class _Description(Settings):
    model: str
    options: dict[str, Any]
    defence: str | None
    scale: tuple[float, float]
    has_ratings: bool = True


def write_model(path: PathLike, contents: Contents, force: bool = False) -> None:
    check_polars_works()
    recommender, defence, user_ids, item_ids, trained = contents
    if not MODELS.holds(recommender):
        raise OutputError(f"Only built-in models can be saved, not {type(recommender).__name__}: files hold no code.")
    check_model_output(path)
    if not force:
        check_size(path, Size.of(trained))
    description = _Description(
        model=recommender.name,
        options=recommender.model_dump(mode="json"),
        defence=defence,
        scale=trained.scale,
        has_ratings=trained.has_ratings,
    )
    ids = {"site.user_ids": _packed(user_ids), "site.item_ids": _packed(item_ids)}
    container.write(path, description.model_dump_json(), {**trained.arrays(), **ids}, force)


def read_model(path: PathLike, content: container.Bytes | None = None) -> Contents:
    """`content` is the file's bytes, if the caller holds them already. The model's arrays are then views of them."""
    check_polars_works()
    with loading(path):
        text, arrays = container.unpack(container.read(path) if content is None else content)
        description = _Description(**json.loads(text))
        if description.scale[0] > description.scale[1]:
            raise ModelFileError("its scale runs backwards")
        site = Stored(arrays, 0, 0, Scale(*description.scale)).part("site")
        user_ids, item_ids = (_unpacked(site.array(name, np.uint8, None)) for name in ("user_ids", "item_ids"))
        stored = Stored(arrays, len(user_ids), len(item_ids), site.scale)
        recommender = MODELS.find(description.model)(**description.options)
        trained = Trained.restore(recommender.restore(stored) if description.has_ratings else NoRatings(), stored)
    return Contents(recommender, description.defence, user_ids, item_ids, trained)


@contextmanager
def loading(path: PathLike) -> Iterator[None]:
    """Turn all that a bad file can cause into a `ModelFileError` that names it."""
    from_polars = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
    try:
        yield
    except (SteadyrecError, OSError, MemoryError, ValueError, TypeError, RecursionError, *from_polars) as error:
        raise ModelFileError(f"Cannot load the model {path}: {str(error).rstrip('.') or repr(error)}.") from error


def _packed(ids: Ids) -> NDArray[np.uint8]:
    """As Parquet, which keeps the ids' type."""
    buffer = io.BytesIO()
    ids.labels.to_frame("id").write_parquet(buffer)
    return np.frombuffer(buffer.getvalue(), np.uint8)


def _unpacked(packed: NDArray[np.uint8]) -> Ids:
    labels = pl.read_parquet(packed.tobytes())["id"]
    if labels.is_empty() or labels.has_nulls() or labels.dtype.is_nested():
        raise ModelFileError("its ids are missing, or are not plain values")
    return Ids(labels)
