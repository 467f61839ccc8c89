"""Ratings, titles, labels, pairs and profiles, read as people really have them."""

from steadyrec.io.reading import (
    Source,
    describe_source,
    read_labels,
    read_pairs,
    read_profile,
    read_ratings,
    read_titles,
    read_weights,
)

__all__ = [
    "Source",
    "describe_source",
    "read_labels",
    "read_pairs",
    "read_profile",
    "read_ratings",
    "read_titles",
    "read_weights",
]
