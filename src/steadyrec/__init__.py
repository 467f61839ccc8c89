"""Recommendations that fake accounts cannot buy."""

import sys
from types import ModuleType

import lazy_loader

# The names in `__init__.pyi` load on first use, which keeps the import and `--help` quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


class _Package(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        """Importing a folder binds its name here, where `scan` and `audit` have to stay the functions."""
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
