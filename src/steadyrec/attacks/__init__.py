"""Attacks. Each lives in the module of its name."""
