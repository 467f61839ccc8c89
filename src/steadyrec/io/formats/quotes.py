"""Quotes as people and programs write them, rewritten as RFC 4180 wants them. No line is added or lost."""

import re

import numpy as np

from steadyrec.io.formats.text import Text
from steadyrec.kernels.threads import each

QUOTED = rb'"(?:[^"]++|"")*+"'
_WITH_BACKSLASHES = rb'"(?:[^"\\]++|\\.)*+"'
_QUOTE = ord('"')
_PIECE = 2**19


def with_strict_quotes(data: Text, separator: bytes) -> Text:
    """Trim the padding around quoted cells, and turn `\\"` and stray quotes (12" single) into escaped ones."""
    mark = re.escape(separator)
    # Files with tabs or :: are mostly written without quoting. There, a quote that would swallow a row is just text.
    swallowing = rb"(?!)" if separator in b",; " else rb'[^"\n]*+\n(?:[^"\n%b]*+%b){2}' % (mark, mark)
    if _is_strict(data, separator) and (
        separator in b",; " or not re.search(rb'"(?<![^%b\n]")%b' % (mark, swallowing), data)
    ):
        return data
    padding = b"" if separator == b" " else b" *+"
    cell = re.compile(
        rb"(?<![^%b\n])(?:%b(?!\"%b)(?:(%b)|(%b))%b|([^%b\n\"]*+\"[^%b\r\n]*+))(?![^%b\r\n])"
        % (mark, padding, swallowing, QUOTED, _WITH_BACKSLASHES, padding, mark, mark, mark),
        re.DOTALL,
    )
    return cell.sub(_rewritten, data)


def _rewritten(cell: re.Match[bytes]) -> bytes:
    if cell[1]:
        return cell[1]
    text = re.sub(rb'\\(["\\])', rb"\1", cell[2][1:-1]) if cell[2] else cell[3]
    return b'"%b"' % text.replace(b'"', b'""')


def _is_strict(data: Text, separator: bytes) -> bool:
    """Quotes take turns to open and close. Each must have the edge of a cell, or its twin, on its outer side."""
    text = np.frombuffer(data, np.uint8)
    edge = np.zeros(256, bool)
    edge[list(b'"\r\n' + separator)] = True
    starts = range(max(data.find(b'"', 0), 0), data.rfind(b'"', 0) + 1, _PIECE)
    before = np.cumsum([0, *each(lambda start: np.count_nonzero(text[start : start + _PIECE] == _QUOTE), starts)])

    def has_edges(piece: int) -> bool:
        start, opening = starts[piece], before[piece] % 2
        quotes = np.flatnonzero(text[start : start + _PIECE] == _QUOTE)
        quotes[opening::2] += start - 1
        quotes[1 - opening :: 2] += start + 1
        return bool(edge.take(text.take(quotes, mode="clip")).all())

    return before[-1] % 2 == 0 and all(each(has_edges, range(len(starts))))
