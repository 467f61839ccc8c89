"""Ratings or events in memory. Ids become positions here, once."""

from steadyrec.data.dataset import Dataset, Grouped, Ratings, Scale, as_datetimes
from steadyrec.data.ids import Id, Ids, id_text

__all__ = ["Dataset", "Grouped", "Id", "Ids", "Ratings", "Scale", "as_datetimes", "id_text"]
