"""Model files."""

from steadyrec.store.contents import Contents, read_model, write_model

__all__ = ["Contents", "read_model", "write_model"]
