"""The `steadyrec` command."""

from steadyrec.cli.app import main

__all__ = ["main"]
