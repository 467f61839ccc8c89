"""Model files."""

from steadyrec.store.contents import Contents, read_model, write_model
from steadyrec.store.replacing import check_place

__all__ = ["Contents", "check_place", "read_model", "write_model"]
