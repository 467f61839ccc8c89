"""The HTTP service: one small process that watches the model file, and workers that answer."""

from steadyrec.serve.supervisor import serve

__all__ = ["serve"]
