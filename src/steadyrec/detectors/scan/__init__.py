"""The campaign scan: blocs, bursts, floods and rings."""

from steadyrec.detectors.scan.detector import Scan

__all__ = ["Scan"]
