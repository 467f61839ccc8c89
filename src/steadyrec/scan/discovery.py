"""A feature or a kind of evidence is one file in its folder, and adding that file is all it takes."""

import pkgutil
from importlib import import_module
from types import ModuleType


def modules_defining(package: str, name: str) -> list[ModuleType]:
    """The package's modules that define `name`, in alphabetical order."""
    files = pkgutil.iter_modules(import_module(package).__path__)
    modules = (import_module(f"{package}.{file.name}") for file in files)
    return [module for module in modules if hasattr(module, name)]
