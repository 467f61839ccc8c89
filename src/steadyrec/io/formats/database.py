"""The result of a SQL query. No message holds the address's password."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import polars as pl

from steadyrec.errors import DataError, SettingsError
from steadyrec.io import limits
from steadyrec.io.formats.tables import Frame, frame_of
from steadyrec.io.problems import UnclearError, gist

_ROWS_PER_FETCH = 100_000
# Only databases and drivers for which a session is known to stay read-only, and to run one statement at a time.
_POSTGRESQL = "postgresql+psycopg", "set session characteristics as transaction read only; set time zone 'UTC'"
_MYSQL = "mysql+pymysql", "set session transaction read only; set time_zone = '+00:00'"
_SERVERS = {"postgresql": _POSTGRESQL, "postgres": _POSTGRESQL, "mysql": _MYSQL, "mariadb": _MYSQL}
# Other statements can lift the read-only mode, and some write files in spite of it. MySQL runs a /*! comment.
_SELECT = r"(?is)(?!.*\b(out|dump)file\b)([\s(]|--[^\n]*+|/\*(?!m?!).*?\*/)*+(select|with|values|table)\b"


def is_address(source: object) -> bool:
    return isinstance(source, str) and bool(re.match(r"\s*[\w+.:-]{2,}://", source))


def without_password(address: str) -> str:
    """Hide whatever could be a password, also in an address too malformed to parse."""
    if os.path.lexists(address) or re.match(r"[/.~]|\w:[/\\]|sqlite:", address):
        return address
    scheme = re.match(r"\s*[\w+.:-]+://|", address)[0]  # type: ignore[index]
    location, *settings = re.split(r"[?;]", address.removeprefix(scheme), maxsplit=1)
    if any("@" in setting for setting in settings):
        return f"{scheme}***"
    location = re.sub(r"(?is)\b(password|pwd)\s*=.*", r"\1=***", location)
    return scheme + re.sub(r"(?s)([:/]).*(@)|(:)(?!\d+(/|$)).*", r"\1\3***\2", location, count=1)


def run_query(address: str | Path, name: str, query: str | None) -> Frame:
    """Run a query, read-only and in UTC, on the database at an address or in a SQLite file."""
    if re.match(r"\s*(https?|ftp|s3|gs|file)://", str(address)):
        raise DataError(f"Cannot read {name}: only local files and databases are read. Give the path of a copy.")
    if not query:
        raise UnclearError(f"{name} is a database, not a file.", "Give --query, such as 'select * from ratings'.")
    if not re.match(_SELECT, query):
        raise SettingsError(f"Cannot read {name}: the query must be one SELECT that writes nothing.")
    try:
        import sqlalchemy
    except ImportError:
        raise SettingsError("Reading a database needs an extra: pip install 'steadyrec[sql]'.") from None
    url, preamble = _url(address, name)
    try:
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
            for statement in preamble.split(";"):
                connection.exec_driver_sql(statement)
            connection.commit()  # the settings hold from the next transaction on
            connection.execution_options(stream_results=True, no_parameters=True)
            return _fetch(connection.exec_driver_sql(query), name)
    except (sqlalchemy.exc.SQLAlchemyError, ImportError, ValueError, TypeError) as error:
        cause = gist(getattr(error, "orig", None) or error)
    for secret in (url.password, *url.normalized_query.get("password", ())):
        cause = cause.replace(secret, "***") if secret else cause
    raise DataError(f"Cannot read {name}: {cause}.")  # outside the handler, so the driver's error is not attached


def _url(address: str | Path, name: str) -> tuple[Any, str]:
    """The address to connect to, and the statements to run first."""
    from sqlalchemy import URL, exc, make_url

    try:
        url = URL.create("sqlite", database=str(address)) if isinstance(address, Path) else make_url(address.strip())
    except exc.ArgumentError, ValueError:
        url = None
    if url and url.get_backend_name() == "sqlite":
        file = quote(Path(url.database or "").resolve().as_posix())
        return url.set(database=f"file:{file}", query={"mode": "ro", "uri": "true"}), "pragma query_only = on"
    if url is None or url.get_backend_name() not in _SERVERS or "@" in f"{url.host}{url.database}{list(url.query)}":
        raise SettingsError(
            f"{name} is not a SQLite, PostgreSQL or MySQL address like postgresql://user:password@host/database. "
            "In a password, write @ as %40. From another database, export the ratings or pass them as a table."
        )
    driver, preamble = _SERVERS[url.get_backend_name()]
    return url.set(drivername=driver, query={"connect_timeout": "10", **url.query}), preamble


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
