"""The HTTP service: FastAPI and uvicorn in worker processes, which follow the model file."""

from steadyrec.serve.supervisor import serve

__all__ = ["serve"]
