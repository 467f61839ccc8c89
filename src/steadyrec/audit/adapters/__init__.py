"""Other libraries' models, made to fit the audit. Each adapter lives in the module of its library's name."""

from importlib import import_module
from typing import Any

_LIBRARIES = ("surprise", "lenskit", "cornac", "implicit")


def adapted(model: Any) -> Any:
    """The model in its library's adapter, or as it is if it comes from none of them."""
    homes = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    library = next((name for name in _LIBRARIES if name in homes), None)
    return import_module(f"{__name__}.{library}").Adapter(model) if library else model
