"""Experiments: evaluation, the audit, and the two papers."""
