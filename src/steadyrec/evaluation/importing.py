"""Users' own models and attacks, named as package.module:attribute."""

import os
import pkgutil
import sys
from typing import Any

from steadyrec.errors import SettingsError
from steadyrec.parallel.jobs import reason


def is_import_path(name: str) -> bool:
    return ":" in name


def imported(path: str) -> Any:
    """Modules in the working folder are found too, as with `python -m`."""
    if os.curdir not in sys.path:
        sys.path.append(os.curdir)
    if path.partition(":")[0].endswith(".py") or "/" in path:
        raise SettingsError(f"Cannot import {path}: name a module, not a file, as in package.module:name.")
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:
        raise SettingsError(f"Cannot import {path}: {reason(error)}") from error
