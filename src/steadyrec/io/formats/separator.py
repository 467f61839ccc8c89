"""What separates a text file's columns: MovieLens's `::`, spaces, or the delimiter of a CSV dialect."""

import csv
import re

from steadyrec.io.formats.quotes import QUOTED
from steadyrec.io.formats.table import HEAD_ROWS
from steadyrec.io.formats.text import Text
from steadyrec.io.names import Layout, plain
from steadyrec.io.problems import UnclearError

_DELIMITERS = "\t;|,"  # the least likely to stand inside a cell comes first
_SAMPLE_BYTES = 2**18
_MOST_NAMES = 50


def find_separator(data: Text, name: str, layout: Layout) -> str:
    if declared := re.match(rb'"?sep=([ -~\t])"?\r?\n', data):  # Excel's own first line
        return declared[1].decode()
    lines = _first_lines(data)
    if header := next((line for line in lines if _names_columns(line, layout)), None):
        return _sniff([header], name)
    body = lines[len(lines) // 2 :]  # below any titles
    colons = [line.count("::") for line in body if re.match(f"[^{_DELIMITERS}]*::", line)]
    if colons and 2 * len(colons) >= len(body) and (max(colons) > 1 or all("::" in line for line in lines)):
        return "::"
    # The first cell is an id, so what ends it is more telling than the commas of titles and reviews.
    body = [re.sub(r"^\d{1,3}(,\d{3})+(?=[\t;|])", "0", line) for line in body]  # the id 1,200
    starts = [start[0] for line in body if (start := re.match(f"[^{_DELIMITERS}]*[{_DELIMITERS}]", line))]
    if not body:
        return ","
    if 2 * len(starts) < len(body) or all(re.match(r"\S+ \S+ \d+,$", start) for start in starts):  # "mia p1 2,5"
        return " "
    return _sniff(starts, name)


def _first_lines(data: Text) -> list[str]:
    """Without blank lines and comments, and with no separator left inside quotes."""
    sample = b"\n".join(data[:_SAMPLE_BYTES].split(b"\n", HEAD_ROWS)[:HEAD_ROWS])
    masked = re.sub(rb"(?<![^\s,;|])%b(?![^\s,;|])" % QUOTED, lambda cell: re.sub(rb"\W", b"_", cell[0]), sample)
    lines = (line.strip(" \r") for line in re.sub("[\"']", "", masked.decode(errors="ignore")).split("\n"))
    return [line for line in lines if re.search(r"\w", line) and not line.startswith(("# ", "```"))]


def _names_columns(line: str, layout: Layout) -> bool:
    cells = [plain(cell) for cell in re.split(f"[{_DELIMITERS}]", line, maxsplit=_MOST_NAMES) if not cell.isdecimal()]
    return len({at for role in layout.needed for at in layout.candidates(role, cells)[:1]}) > 1


def _sniff(lines: list[str], name: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff("\n".join(lines), _DELIMITERS).delimiter
    except csv.Error:
        raise UnclearError(
            f"{name}: cannot tell what separates the columns, since the lines differ.", "Give --separator."
        ) from None
