"""Recommendations that fake accounts cannot buy."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# Names load on first use, so that importing the package, and the command line's help, stay instant.
_HOMES = {
    "DataError": "errors",
    "ModelFileError": "errors",
    "OutputError": "errors",
    "SettingsError": "errors",
    "SteadyrecError": "errors",
    "TrainingError": "errors",
    "Ratings": "data",
    "read_ratings": "io",
    "Model": "recommend.model",
    "fit": "recommend.fitting",
    "load": "recommend.model",
    "scan": "findings.scanning",
    "Findings": "findings.tables",
    "evaluate": "evaluation.evaluating",
    "attack": "simulation",
    "Simulation": "simulation",
    "audit": "audit.auditing",
    "AuditReport": "audit.auditing",
    "inspect": "io",
    "Inspection": "io",
    "available": "listing",
    "reproduce": "papers.reproduction",
    "save_findings": "report.scan",
    "Reproduction": "papers.reproduction",
    "save_reproduction": "papers.report",
    "demo": "evaluation.demonstration",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'steadyrec' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"steadyrec.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__


class _Package(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        """Importing a folder binds its name here, where `scan` has to stay the function."""
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
