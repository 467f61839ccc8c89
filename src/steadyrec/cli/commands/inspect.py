"""`steadyrec inspect`"""

import sys

import steadyrec as sr
from steadyrec.cli.output import AsJson, printable
from steadyrec.cli.reading import RatingsSource, takes_ratings


@takes_ratings
def run(source: RatingsSource, as_json: AsJson = False) -> None:
    """Show what was read, and how: columns, counts, scale or kinds, times, and the rows left out."""

    found = sr.inspect(source.address, **source.options)
    sys.stdout.buffer.write(f"{found.to_json() if as_json else printable(str(found))}\n".encode())
