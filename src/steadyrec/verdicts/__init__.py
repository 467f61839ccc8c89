"""Moderators' verdicts, and the classifier that learns from them."""
