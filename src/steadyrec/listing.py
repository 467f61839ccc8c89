"""What the registry holds, as tables."""

import inspect

import polars as pl

from steadyrec.errors import SettingsError
from steadyrec.registry import ATTACKS, DEFENCES, DETECTORS, MODELS


def available(name: str | None = None) -> pl.DataFrame:
    """All models, defences, detectors and attacks (kind, name, about), or the options of one."""
    members = [
        (registry.noun, each, registry.find(each))
        for registry in (MODELS, DEFENCES, DETECTORS, ATTACKS)
        for each in registry.names()
        if name in (None, each)
    ]
    if not members:
        raise SettingsError(f"Nothing is called {name!r}. `steadyrec list` shows every name.")
    if name is None:
        rows = [(kind, each, _first_paragraph(inspect.getdoc(member))) for kind, each, member in members]
        return pl.DataFrame(rows, ["kind", "name", "about"], orient="row")
    options = [
        (kind, option, str(field.default), _first_paragraph(field.description))
        for kind, _, member in members
        for option, field in member.model_fields.items()
    ]
    return pl.DataFrame(options, dict.fromkeys(["kind", "option", "default", "about"], pl.String), orient="row")


def _first_paragraph(text: str | None) -> str:
    return " ".join((text or "").split("\n\n")[0].split())
