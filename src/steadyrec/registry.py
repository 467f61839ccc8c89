"""From what a user names to a model, defence, detector or attack.

A built-in one lives in the module of its name, so adding that file is all it takes to register it.
"""

import inspect
import os
import pkgutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

import polars as pl

from steadyrec.errors import SettingsError
from steadyrec.settings import Component

if TYPE_CHECKING:
    from steadyrec.attacks.base import Attack
    from steadyrec.defences.base import Defence
    from steadyrec.detectors.base import Detector
    from steadyrec.models.base import Recommender

type Choice[Member: Component] = str | type[Member] | Member | Mapping[str, Any]
"""A built-in name, `package.module:Class`, a class, an object, or a table with one of those as `name`, and options."""


@dataclass(frozen=True)
class Registry[Member: Component]:
    noun: str
    base: str
    """The import path of the class that its members derive from. Like them, it is imported on first use."""
    folders: tuple[str, ...]

    def names(self) -> list[str]:
        return sorted(name for name in self._modules() if self._built_in(name))

    def find(self, name: str) -> type[Member]:
        """Built-in names only, so that a name from a model file cannot import other code."""
        found = self._built_in(name)
        if found is None:
            raise SettingsError(f"There is no {self.noun} {name!r}. Choose from: {', '.join(self.names())}.")
        return found

    def create(self, choice: Choice[Member], /, **options: Any) -> Member:
        """`options` override those that the choice already has."""
        source, given = name_and_options(choice, self.noun)
        found, options, base = imported(source), given | options, pkgutil.resolve_name(self.base)
        if isinstance(found, base):
            member: Member = type(found)(**dict(found) | options) if options else found
            return member
        kind: type[Member] = self.find(found) if isinstance(found, str) else found
        if not (isinstance(kind, type) and issubclass(kind, base)):
            raise SettingsError(f"{source!r} is no {self.noun}: it must derive from {self.base.replace(':', '.')}.")
        if inspect.isabstract(kind):
            raise SettingsError(
                f"The {self.noun} {kind.name} must define {', '.join(sorted(kind.__abstractmethods__))}."
            )
        return kind(**options)

    def create_each(self, choices: Choice[Member] | Iterable[Choice[Member]], /, **options: Any) -> list[Member]:
        """From one choice, or from several."""
        several = isinstance(choices, Iterable) and not isinstance(choices, str | Mapping | Component)
        members = [self.create(each, **options) for each in cast(Any, choices if several else [choices])]
        if not members:
            raise SettingsError(f"Name at least one {self.noun}.")
        return members

    def holds(self, member: Member) -> bool:
        """Whether it is built in, so that its name alone finds it again."""
        return self._built_in(member.name) is type(member)

    def _modules(self) -> dict[str, str]:
        return {
            module.name.replace("_", "-"): f"{folder.__name__}.{module.name}"
            for folder in (import_module(f"steadyrec.{each}") for each in self.folders)
            for module in pkgutil.iter_modules(folder.__path__)
        }

    def _built_in(self, name: str) -> type[Member] | None:
        path = self._modules().get(name)
        classes = [value for value in vars(import_module(path)).values() if isinstance(value, type)] if path else []
        return next((each for each in classes if vars(each).get("name") == name), None)


MODELS: Registry[Recommender] = Registry("model", "steadyrec.models.base:Recommender", ("models",))
DEFENCES: Registry[Defence] = Registry("defence", "steadyrec.defences.base:Defence", ("defences", "detectors"))
DETECTORS: Registry[Detector] = Registry("detector", "steadyrec.detectors.base:Detector", ("detectors",))
ATTACKS: Registry[Attack] = Registry("attack", "steadyrec.attacks.base:Attack", ("attacks",))


def name_and_options(choice: Any, noun: str) -> tuple[Any, dict[str, Any]]:
    """A table's `name` and its other entries. Anything else has no options."""
    if not isinstance(choice, Mapping):
        return choice, {}
    if "name" not in choice:
        raise SettingsError(f"The {noun} with the options {', '.join(map(str, choice))} needs a name.")
    return choice["name"], {option: value for option, value in choice.items() if option != "name"}


def imported(source: Any) -> Any:
    """What `package.module:attribute` names, also in the working folder. Anything else is returned as it is."""
    if not (isinstance(source, str) and ":" in source):
        return source
    if source.partition(":")[0].endswith(".py") or "/" in source:
        raise SettingsError(f"Cannot import {source}: name a module, not a file, as in package.module:name.")
    if os.curdir not in sys.path:
        sys.path.append(os.curdir)
    try:
        return pkgutil.resolve_name(source)
    except Exception as error:
        raise SettingsError(f"Cannot import {source}: {type(error).__name__}: {error}") from error


def available(name: str | None = None) -> pl.DataFrame:
    """All models, defences, detectors and attacks (kind, name, about), or the options of one."""
    members = [
        (registry.noun, registry.find(each))
        for registry in (MODELS, DEFENCES, DETECTORS, ATTACKS)
        for each in registry.names()
        if name in (None, each)
    ]
    if not members:
        raise SettingsError(f"Nothing is called {name!r}. `steadyrec list` shows every name.")
    if name is None:
        rows = [(kind, member.name, _first_paragraph(inspect.getdoc(member))) for kind, member in members]
        return pl.DataFrame(rows, ["kind", "name", "about"], orient="row")
    kinds = {member: kind for kind, member in members}  # a detector is a defence too, but has one set of options
    options = [
        (kind, option, str(field.default), _first_paragraph(field.description))
        for member, kind in kinds.items()
        for option, field in member.model_fields.items()
    ]
    return pl.DataFrame(options, dict.fromkeys(["kind", "option", "default", "about"], pl.String), orient="row")


def _first_paragraph(text: str | None) -> str:
    return " ".join((text or "").split("\n\n")[0].split())
