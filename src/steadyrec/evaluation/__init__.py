"""Accuracy on held-back ratings, simulated attacks, and the demonstration."""
