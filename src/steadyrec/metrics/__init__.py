"""Measures of accuracy, of ranking quality and of harm."""
