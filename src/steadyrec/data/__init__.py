"""Ratings in memory. Ids become positions here, once."""

from steadyrec.data.ids import Id, Ids, id_text
from steadyrec.data.scale import Scale
from steadyrec.data.table import Grouped, Ratings

__all__ = ["Grouped", "Id", "Ids", "Ratings", "Scale", "id_text"]
