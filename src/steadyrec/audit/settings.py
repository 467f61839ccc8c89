"""What to audit, and the TOML file and the command that say so."""

import json
import shlex
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from steadyrec.attacks.base import Percentable, Share
from steadyrec.data import Scale, id_text
from steadyrec.errors import SettingsError
from steadyrec.files import PathLike, as_path
from steadyrec.io.options import ReadOptions
from steadyrec.settings import Settings


def _several(given: Any) -> tuple[Any, ...]:
    one = isinstance(given, str | Mapping | Settings) or hasattr(given, "fit") or not isinstance(given, Iterable)
    return (given,) if one else tuple(given)


Several = BeforeValidator(_several)
Size = Annotated[float, Field(gt=0, le=1), Percentable]


class AuditSettings(Settings):
    name: ClassVar[str] = "audit"

    models: Annotated[tuple[Any, ...], Several] = ()
    """Names, import paths, objects, or tables with a `name` and options."""
    model_command: str | None = None
    """A program to audit."""
    ranking_only: bool = False
    """The scores of the program and of your own models are not ratings."""
    timeout: PositiveFloat = 3600
    """Seconds after which one run of the program fails."""
    defence: Any = None
    """A detector or other defence to put in front of every model that is not named with one."""
    with_scan: bool = False
    """Also audit each undefended model with the scan in front of it."""
    attacks: Annotated[tuple[Any, ...], Several] = ()
    """Names, import paths, objects, or tables with a `name` and options. Each is run on every target at every size."""
    sizes: Annotated[tuple[Size, ...], Several] = ()
    """Fake accounts as shares of the real users, up to 1."""
    targets: Annotated[tuple[Annotated[str, BeforeValidator(id_text)], ...], Several] = ()
    """The ids of the items to attack."""
    direction: Literal["push", "nuke", "both"] = "both"
    trust: Share | None = None
    """The fake ratings' trust, where the data has that column."""
    thorough: bool = False
    """Run every attack, the adaptive ones too, on more targets, and search up to as many fakes as real users."""
    budget: PositiveInt | None = None
    """The most fits to make."""
    fail_above: NonNegativeFloat | None = None
    """The shift above which a named model fails the gate: in stars, or on events as a share of the top tens."""
    seed: NonNegativeInt = 0

    @classmethod
    def of(cls, config: PathLike | None, options: Mapping[str, Any]) -> Self:
        """From a TOML file, and options that override it. None means "not given"."""
        given = {name: value for name, value in options.items() if value is not None}
        return cls(**({} if config is None else _read_toml(as_path(config))) | given)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise SettingsError(f"{path} is not TOML in UTF-8: {error}") from error


def as_toml(settings: AuditSettings) -> str:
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


def command_line(source: str, reading: ReadOptions, settings_file: str) -> str:
    words = ["steadyrec", "audit", source or "FILE", "--config", settings_file, "-o", "again"]
    for name, value in asdict(reading).items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, bool):
            words += [flag] if value else ["--no-header"] if name == "header" else []
        elif isinstance(value, Scale):
            words.append(f"{flag}={value.low:g},{value.high:g}")
        elif name == "event_weights" and value:
            words.append(f"{flag}={','.join(f'{kind}={weight}' for kind, weight in value)}")
        elif value is not None:
            words += [f"{flag}={each}" for each in (value if isinstance(value, tuple) else [value])]
    return shlex.join(words)
