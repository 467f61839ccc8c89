"""Ratings in memory. Ids become positions here, once."""

from steadyrec.ratings.ids import Id, Ids, id_text
from steadyrec.ratings.scale import Scale
from steadyrec.ratings.table import Grouped, Ratings

__all__ = ["Grouped", "Id", "Ids", "Ratings", "Scale", "id_text"]
