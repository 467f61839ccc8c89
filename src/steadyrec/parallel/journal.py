"""Finished results, kept on disk so that an interrupted run can go on."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from steadyrec.files import check_replaceable, opens_with, writing

_is_journal = opens_with(rb'\n\{"key": "')


class Journal:
    """One line of JSON for each result, under a key that says what it was computed from."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.results: dict[str, Any] = {}
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        check_replaceable(path, _is_journal, "the progress of an earlier run")
        self._append(b"")
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):  # a line that was cut short is simply computed again
                entry = json.loads(line)
                self.results[entry["key"]] = entry["result"]

    def add(self, key: str, result: Any) -> None:
        self.results[key] = result
        # The line break comes first, so that a line cut short cannot spoil the next one.
        self._append(b"\n" + json.dumps({"key": key, "result": result}).encode())

    def _append(self, text: bytes) -> None:
        with writing(self._path), self._path.open("ab") as file:
            file.write(text)
