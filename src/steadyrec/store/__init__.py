"""Model files."""

from steadyrec.store.container import check_replaceable
from steadyrec.store.contents import Contents, read_model, write_model

__all__ = ["Contents", "check_replaceable", "read_model", "write_model"]
