"""Detectors of fake accounts and campaigns. Each lives in the module of its name."""
