"""Where reading stops. Each limit is far above real use, and is checked before the memory is taken."""

from steadyrec.errors import DataError

MIB = 2**20

MOST_ROWS = 300_000_000  # three times the size that the models are built for
MOST_COLUMNS = 200_000  # a users x items sheet has one for each item
MOST_SHEET_CELLS = 50_000_000  # a sheet's empty cells take memory too; a full sheet of 40 columns fits
LONGEST_LINE = 16 * MIB
LARGEST_TEXT = 8192 * MIB
LARGEST_ATTRIBUTES = 1024 * MIB  # in memory, of the columns that nobody asked for
LARGEST_JSON_DOCUMENT = 512 * MIB  # it takes ten times that as Python objects

# Ratings pack to between a third and a fiftieth of their size. Small files are harmless whatever their ratio.
HIGHEST_PACKING_RATIO = 200
ALWAYS_UNPACKED = 256 * MIB


def check_count(name: str, count: int, most: int, things: str) -> None:
    if count > most:
        raise DataError(f"{name} has more than {most:,} {things}, which is the limit.")


def check_size(name: str, size: int) -> None:
    if size > LARGEST_TEXT:
        raise DataError(f"{name} holds more than {LARGEST_TEXT // MIB:,} MiB, which is the limit. Save it as Parquet.")


def check_unpacked(name: str, size: int, packed: int) -> None:
    check_size(name, size)
    if size > max(ALWAYS_UNPACKED, HIGHEST_PACKING_RATIO * packed):
        raise DataError(
            f"{name} unpacks to more than {HIGHEST_PACKING_RATIO} times its size, which is the limit. "
            "If it really holds ratings, unpack it first."
        )
