"""Accuracy on held-back ratings, and the demonstration."""
