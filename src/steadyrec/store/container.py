"""The outside of a model file: safetensors, with a format version and a checksum. It holds data only.

The safetensors library writes the file, but does not read it. Its NumPy loader copies the arrays, with either backend:
each worker of the service would hold 181 MiB of its own for the 193 MiB Epinions model, where these views hold none.
"""

import json
import math
import os
import stat
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steadyrec.arrays import NamedArrays
from steadyrec.errors import ModelFileError, OutputError
from steadyrec.files import PathLike, as_path, opens_with, replacing

FORMAT_VERSION = 2
_VERSION_KEY = "steadyrec_format"
_FORCED = {"forced": "true"}
_LENGTH_BYTES = 8
# A real header has a few thousand bytes.
_MOST_HEADER_BYTES = 1_000_000
_TYPES = {"F32": "<f4", "F64": "<f8", "I32": "<i4", "I64": "<i8", "U8": "u1", "BOOL": "?"}
_FOREIGN = "it is not a steadyrec model file"

Bytes = NDArray[np.uint8]

# Also one that is cut short, damaged further on, or from a newer release.
is_model_file = opens_with(rb'(?s).{%d}\{.*"%b":' % (_LENGTH_BYTES, _VERSION_KEY.encode()))


def write(path: PathLike, description: str, arrays: NamedArrays, forced: bool = False) -> None:
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    # safetensors scrambles an array that is not contiguous, without an error.
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    metadata = {_VERSION_KEY: str(FORMAT_VERSION), "description": description, "crc32": _checksum(description, arrays)}
    with replacing(path) as (draft,):
        try:
            save_file(arrays, draft, metadata | (_FORCED if forced else {}))
        except SafetensorError as error:
            raise OutputError(f"Cannot write {path}: {error}.") from error


def lengths(path: PathLike) -> dict[str, int]:
    """The length of each array, from the header alone. A header that cannot be read gives none."""
    with as_path(path).open("rb") as file:
        opening = file.read(_LENGTH_BYTES + _MOST_HEADER_BYTES)
    try:
        return {name: int(math.prod(entry["shape"][:1])) for name, entry in _header(opening)[1].items()}
    except ModelFileError, LookupError, TypeError, ValueError, OverflowError:
        return {}


def was_forced(content: Bytes) -> bool:
    """Whether the file was saved to replace a model of any size."""
    return _FORCED.items() <= _header(content[: _LENGTH_BYTES + _MOST_HEADER_BYTES].tobytes())[0].items()


def version_of(content: Bytes) -> int:
    return int(_header(content[: _LENGTH_BYTES + _MOST_HEADER_BYTES].tobytes())[0][_VERSION_KEY])


def read(path: PathLike) -> Bytes:
    """A copy of the file's bytes. Mapping them would crash the process if someone truncated the file."""
    try:
        if not stat.S_ISREG(as_path(path).stat().st_mode):
            raise ModelFileError("it is a folder or a device, not a file")
        with as_path(path).open("rb") as file:
            _header(file.read(_LENGTH_BYTES + _MOST_HEADER_BYTES))  # refuse a huge foreign file unread
            file.seek(0)
            content = np.empty(os.fstat(file.fileno()).st_size, np.uint8)
            return content[: file.readinto(content.data)]
    except FileNotFoundError as error:
        raise ModelFileError("there is no such file") from error
    except OSError as error:
        raise ModelFileError(str(error.strerror or error)) from error


def unpack(content: Bytes) -> tuple[str, NamedArrays]:
    """The description, and the arrays as views of `content`."""
    metadata, entries, start = _header(content[: _LENGTH_BYTES + _MOST_HEADER_BYTES].tobytes())
    try:
        expected = start + max(int(entry["data_offsets"][1]) for entry in entries.values())
        if len(content) < expected:
            raise ModelFileError(f"it is cut short, at {len(content):,} of {expected:,} bytes")
        if len(content) > expected:
            raise ModelFileError("it is damaged (there are bytes after its end)")
        arrays = {name: _view(content[start:], entry) for name, entry in entries.items()}
        description = str(metadata["description"])
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise ModelFileError("it is damaged (its list of arrays makes no sense)") from error
    if metadata.get("crc32") != _checksum(description, arrays):
        raise ModelFileError("it is damaged (its checksum does not match)")
    return description, arrays


def _header(opening: bytes) -> tuple[dict[str, Any], dict[str, Any], int]:
    """The metadata, each array's entry, and where the arrays start."""
    start = _LENGTH_BYTES + int.from_bytes(opening[:_LENGTH_BYTES], "little")
    if start > _LENGTH_BYTES + _MOST_HEADER_BYTES or opening[_LENGTH_BYTES:][:1] not in b"{":
        raise ModelFileError(_FOREIGN)
    if len(opening) < start:
        raise ModelFileError("it is cut short" if opening else "it is empty")
    try:
        entries = json.loads(opening[_LENGTH_BYTES:start])
        metadata = entries.pop("__metadata__")
        version = int(metadata[_VERSION_KEY])
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise ModelFileError(f"{_FOREIGN}, or its header is damaged") from error
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"it has format version {version}, newer than this release reads ({FORMAT_VERSION}). Upgrade steadyrec"
        )
    if version < 1:
        raise ModelFileError(_FOREIGN)
    return metadata, entries, start


def _view(data: Bytes, entry: dict[str, Any]) -> NDArray[Any]:
    (first, stop), shape = entry["data_offsets"], entry["shape"]
    array = data[first:stop].view(_TYPES[entry["dtype"]]).reshape(shape)
    if first < 0 or array.size != math.prod(shape) or stop - first != array.nbytes or not array.flags.aligned:
        raise ValueError(entry)
    return array


def _checksum(description: str, arrays: NamedArrays) -> str:
    checksum = zlib.crc32(description.encode(errors="replace"))
    for name in sorted(arrays):
        checksum = zlib.crc32(name.encode(errors="replace"), checksum)
        checksum = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, checksum)
    return f"{checksum:08x}"
