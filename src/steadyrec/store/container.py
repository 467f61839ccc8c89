"""The outside of a model file: safetensors, with a format version and a checksum. It holds data only."""

import zlib
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from steadyrec.arrays import NamedArrays
from steadyrec.errors import ModelFileError, OutputError
from steadyrec.files import PathLike, replacing

FORMAT_VERSION = 1
_VERSION_KEY = "steadyrec_format"


def write(path: PathLike, description: str, arrays: NamedArrays) -> None:
    # safetensors scrambles an array that is not contiguous, without an error.
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    metadata = {_VERSION_KEY: str(FORMAT_VERSION), "description": description, "crc32": _checksum(description, arrays)}
    with replacing(path) as draft:
        try:
            save_file(arrays, draft, metadata)
        except SafetensorError as error:
            raise OutputError(f"Cannot write {path}: {error}.") from error


def read(path: PathLike) -> tuple[str, NamedArrays]:
    if not Path(path).is_file():
        raise ModelFileError("there is no such file")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            _check_version(metadata.get(_VERSION_KEY, ""))
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (SafetensorError, TypeError) as error:
        raise ModelFileError("it is cut short, or is not a steadyrec model file") from error
    except OSError as error:
        raise ModelFileError(str(error.strerror or error)) from error
    description = metadata.get("description", "")
    if metadata.get("crc32") != _checksum(description, arrays):
        raise ModelFileError("it is damaged (its checksum does not match)")
    return description, arrays


def _check_version(version: str) -> None:
    if not version.isdecimal():
        raise ModelFileError("it is not a steadyrec model file")
    if int(version) > FORMAT_VERSION:
        raise ModelFileError(
            f"it has format version {version}, newer than this release reads ({FORMAT_VERSION}). Upgrade steadyrec"
        )


def _checksum(description: str, arrays: NamedArrays) -> str:
    checksum = zlib.crc32(description.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, zlib.crc32(name.encode(), checksum))
    return f"{checksum:08x}"
