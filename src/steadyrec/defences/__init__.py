"""Defences: what goes in front of any recommender. Each lives in the module of its name."""
