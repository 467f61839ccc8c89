"""What programs call: ids in, tables out."""

from steadyrec.api.findings import Findings
from steadyrec.api.fitting import FittedScorer, fit, fit_scorer
from steadyrec.api.model import Model, load
from steadyrec.api.scanning import scan

__all__ = ["Findings", "FittedScorer", "Model", "fit", "fit_scorer", "load", "scan"]
