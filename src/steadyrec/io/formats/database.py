"""The result of a SQL query. No message holds the address's password."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import polars as pl

from steadyrec.errors import DataError, SettingsError
from steadyrec.io import limits
from steadyrec.io.formats.frames import Frame, frame_of
from steadyrec.io.problems import UnclearError, gist

_ROWS_PER_FETCH = 100_000
_CONNECT_SECONDS = "10"


def is_address(source: object) -> bool:
    return isinstance(source, str) and bool(re.match(r"\s*[\w+.:-]{2,}://", source))


def without_password(address: str) -> str:
    """Hide whatever could be a password, also in an address too malformed to parse."""
    scheme, found, rest = address.partition(":/")
    if not found or len(scheme) < 2:  # a Windows drive has one letter
        return re.sub(r"(?is)\b(password|pwd)\s*=.*", r"\1=***", address)
    place, *settings = re.split(r"[?;]", rest, maxsplit=1)
    if any("@" in setting for setting in settings):
        return f"{scheme}://***"
    return f"{scheme}:/" + re.sub(r"(?s):.*@|:(?!\d+(/|$)|[/\\]).*", lambda hit: ":***" + "@" * ("@" in hit[0]), place)


def run_query(address: str | Path, name: str, query: str | None) -> Frame:
    """Run a query, read-only, on the database at an address or in a SQLite file."""
    if re.match(r"\s*(https?|ftp|s3|gs|file)://", str(address)):
        raise DataError(f"Cannot read {name}: only local files and databases are read. Give the path of a copy.")
    if not query:
        raise UnclearError(f"{name} is a database, not a file.", "Give --query, such as 'select * from ratings'.")
    try:
        import sqlalchemy
    except ImportError:
        raise SettingsError("Reading a database needs an extra: pip install 'steadyrec[sql]'.") from None
    url = _url(address, name)
    try:
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
            connection.execution_options(stream_results=True, no_parameters=True, postgresql_readonly=True)
            return _fetch(connection.exec_driver_sql(query), name)
    except (sqlalchemy.exc.SQLAlchemyError, ImportError, ValueError, TypeError) as error:
        cause = gist(getattr(error, "orig", None) or error)
    for secret in (url.password, *url.normalized_query.get("password", ())):
        cause = cause.replace(secret, "***") if secret else cause
    raise DataError(f"Cannot read {name}: {cause}.")  # outside the handler, so the driver's error is not attached


def _url(address: str | Path, name: str) -> Any:
    from sqlalchemy import URL, exc, make_url

    try:
        url = URL.create("sqlite", database=str(address)) if isinstance(address, Path) else make_url(address.strip())
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or (url.get_backend_name() != "sqlite" and "@" in f"{url.host}{url.database}{list(url.query)}"):
        raise SettingsError(
            f"{name} is not a database address like postgresql://user:password@host/database. "
            "In a password, write @ as %40."
        )
    if url.get_backend_name() == "sqlite":
        file = quote(Path(url.database or "").resolve().as_posix())
        return url.set(database=f"file:{file}", query={"mode": "ro", "uri": "true"})
    if url.drivername in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg", query={"connect_timeout": _CONNECT_SECONDS, **url.query})
    return url


def _fetch(result: Any, name: str) -> Frame:
    names = list(result.keys())  # they may repeat, as after a join
    positions = [str(at) for at in range(len(names))]
    parts: list[pl.DataFrame] = []
    for rows in result.partitions(_ROWS_PER_FETCH):
        parts.append(frame_of(positions, zip(*rows, strict=True)))
        limits.check_count(name, sum(map(len, parts)), limits.MOST_ROWS, "rows")
    whole = pl.concat(parts, how="vertical_relaxed") if parts else frame_of(positions, [()] * len(names))
    table = Frame(whole.lazy(), name, "SQL query", first_row=1)
    table.names = names
    return table
