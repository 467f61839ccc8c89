"""Ratings, events, titles, labels, pairs, profiles and weights, read as people really have them."""

from steadyrec.io.catalogue import read_items
from steadyrec.io.inspection import Inspection, inspect
from steadyrec.io.other_tables import read_labels, read_pairs, read_profile, read_titles, read_weights, titled
from steadyrec.io.reading import read_data, read_events, read_ratings
from steadyrec.io.sources import Source, describe_source

__all__ = [
    "Inspection",
    "Source",
    "describe_source",
    "inspect",
    "read_data",
    "read_events",
    "read_items",
    "read_labels",
    "read_pairs",
    "read_profile",
    "read_ratings",
    "read_titles",
    "read_weights",
    "titled",
]
