"""The settings and the command that make an audit again."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from steadyrec.audit.settings import AuditSettings
from steadyrec.data import Scale
from steadyrec.io.options import ReadOptions
from steadyrec.settings import Settings


def toml(settings: AuditSettings) -> str:
    """What `--config` reads. An object has no spelling there, so it stands as the import path that is needed."""
    given = {name: value for name, value in settings if value != AuditSettings.model_fields[name].default}
    return "".join(f"{name} = {_spelled(value)}\n" for name, value in (given | {"seed": settings.seed}).items())


def _spelled(value: Any) -> str:
    if isinstance(value, Settings):
        kind: Any = type(value)
        own = kind.__module__.startswith("steadyrec.")
        name = kind.name if own else f"{kind.__module__}:{kind.__qualname__}"
        return _spelled({"name": name, **value.model_dump(exclude_defaults=True)})
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{name} = {_spelled(each)}" for name, each in value.items() if each is not None) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    if not isinstance(value, str | int | float):
        # Its class would make a model with other options, and so other results without a word.
        named = hasattr(value, "__qualname__")
        value = f"{value.__module__}:{value.__qualname__}" if named else f"your_module:make_{type(value).__name__}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def command(source: str, reading: ReadOptions, settings_file: str) -> str:
    words = ["steadyrec", "audit", source or "FILE", "--config", settings_file, "-o", "again"]
    for name, value in asdict(reading).items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, bool):
            words += [flag] if value else ["--no-header"] if name == "header" else []
        elif isinstance(value, Scale):
            words.append(f"{flag}={value.low:g},{value.high:g}")
        elif value is not None:
            words += [f"{flag}={each}" for each in (value if isinstance(value, tuple) else [value])]
    return shlex.join(words)
