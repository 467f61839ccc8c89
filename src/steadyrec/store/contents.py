"""The inside of a model file."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from steadyrec.arrays import NamedArrays
from steadyrec.data import Ids, Scale
from steadyrec.errors import ModelFileError, OutputError, SteadyrecError
from steadyrec.files import PathLike
from steadyrec.forks import check_polars_works
from steadyrec.models.base import NoRatings, Recommender
from steadyrec.models.parts.interests import Mix
from steadyrec.models.parts.stored import Stored
from steadyrec.models.parts.trained import PARTS, Trained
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
    parts: list[str]
    """The optional groups of arrays. A later release may add one, and files without it stay as they are."""
    mix: Mix
    event_weights: dict[str, Annotated[float, Field(ge=-1, le=1e30)]]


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
        parts=trained.parts,
        mix=trained.mix,
        event_weights=trained.event_weights,
    )
    ids = {"site.user_ids": _packed(user_ids), "site.item_ids": _packed(item_ids)}
    container.write(path, description.model_dump_json(), {**trained.arrays(), **ids}, force)


def read_model(path: PathLike, content: container.Bytes | None = None) -> Contents:
    """`content` is the file's bytes, if the caller holds them already. The model's arrays are then views of them."""
    check_polars_works()
    with loading(path):
        content = container.read(path) if content is None else content
        (text, arrays), version = container.unpack(content), container.version_of(content)
        description = _Description(**json.loads(text), **(_format_1(arrays) if version == 1 else {}))
        if description.scale[0] > description.scale[1]:
            raise ModelFileError("its scale runs backwards")
        if unknown := sorted(set(description.parts) - PARTS):
            raise ModelFileError(f"it has the part {unknown[0]!r}, which this release does not know. Upgrade steadyrec")
        site = Stored(arrays, 0, 0, Scale(*description.scale)).part("site")
        user_ids, item_ids = (_unpacked(site.array(name, np.uint8, None)) for name in ("user_ids", "item_ids"))
        stored = Stored(arrays, len(user_ids), len(item_ids), site.scale, version, frozenset(description.parts))
        recommender = MODELS.find(description.model)(**description.options)
        scorer = recommender.restore(stored) if "ratings" in stored.parts else NoRatings()
        trained = Trained.restore(scorer, stored, description.mix, description.event_weights)
    return Contents(recommender, description.defence, user_ids, item_ids, trained)


def _format_1(arrays: NamedArrays) -> dict[str, Any]:
    """What its description did not say."""
    return {"parts": ["ratings", *["profiles"] * ("site.profiles.starts" in arrays)], "mix": Mix(), "event_weights": {}}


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
