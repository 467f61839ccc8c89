"""Model files."""

from steadyrec.store.contents import Contents, read_model, write_model
from steadyrec.store.replacing import check_model_output

__all__ = ["Contents", "check_model_output", "read_model", "write_model"]
