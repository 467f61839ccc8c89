"""Recommendations that fake accounts cannot buy."""

import sys
from types import ModuleType

# Each name loads on first use, which keeps the import and `--help` quick.
lazy from steadyrec.audit.auditing import AuditReport, audit
lazy from steadyrec.data import Ratings
lazy from steadyrec.errors import DataError, ModelFileError, OutputError, SettingsError, SteadyrecError, TrainingError
lazy from steadyrec.evaluation.demonstration import demo
lazy from steadyrec.evaluation.evaluating import evaluate
lazy from steadyrec.evaluation.scoring import score
lazy from steadyrec.findings.scanning import scan
lazy from steadyrec.findings.tables import Findings
lazy from steadyrec.io import Inspection, inspect, read_events, read_ratings
lazy from steadyrec.papers.report import save_reproduction
lazy from steadyrec.papers.reproduction import Reproduction, reproduce
lazy from steadyrec.recommend.fitting import fit
lazy from steadyrec.recommend.model import Model, load
lazy from steadyrec.registry import available
lazy from steadyrec.report.scan import save_findings
lazy from steadyrec.simulation import Simulation, attack

__all__ = [
    "AuditReport",
    "DataError",
    "Findings",
    "Inspection",
    "Model",
    "ModelFileError",
    "OutputError",
    "Ratings",
    "Reproduction",
    "SettingsError",
    "Simulation",
    "SteadyrecError",
    "TrainingError",
    "attack",
    "audit",
    "available",
    "demo",
    "evaluate",
    "fit",
    "inspect",
    "load",
    "read_events",
    "read_ratings",
    "reproduce",
    "save_findings",
    "save_reproduction",
    "scan",
    "score",
]


class _Package(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        """Importing a folder binds its name here, where `scan` and `audit` have to stay the functions."""
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
