import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import traceback
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

from steadyrec.errors import SteadyrecError
from steadyrec.io import describe_source, read_ratings
from tests.io.samples import CSV, ROWS, refusal, rows
from tests.support import program, steadyrec

PASSWORD = "s3cr@t/Word"
SECRET_PARTS = ("s3cr", "Word")


@pytest.fixture
def sqlite(tmp_path):
    path = tmp_path / "my shop.db"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("create table reviews (customer_id, sku, stars)")
        connection.executemany("insert into reviews values (?, ?, ?)", [*ROWS[:3], ("raj", "p3", 1)])
    return path


def test_sqlite_by_path_or_address(sqlite):
    query = "select * from reviews where sku like 'p%' and sku != ':x'"
    assert rows(sqlite, query=query) == rows(f"sqlite:///{sqlite}", query=query) == ROWS


def test_sqlite_problems(sqlite, file):
    assert "--query" in refusal(sqlite)
    assert "not one" in refusal(file(CSV), query="select 1")
    assert "no such table" in refusal(sqlite, query="select * from other")
    assert "no ratings" in refusal(sqlite, query="select * from reviews where 0")
    assert "row 2: the rating 'x'" in refusal(sqlite, query="select 1 user, 1 item, 4 rating union select 2, 1, 'x'")


def test_sqlite_is_neither_changed_nor_created(sqlite, tmp_path):
    assert "readonly" in refusal(sqlite, query="drop table reviews")
    assert "unable to open" in refusal(f"sqlite:///{tmp_path}/typo.db", query="select 1")
    assert not (tmp_path / "typo.db").exists()


@pytest.fixture(scope="module")
def port():
    """A throw-away PostgreSQL on loopback."""
    if shutil.which("initdb"):
        programs = Path(program("initdb")).parent
    else:
        programs = Path(subprocess.check_output([program("pg_config"), "--bindir"], text=True).strip())
    initdb, pg_ctl = program(str(programs / "initdb")), program(str(programs / "pg_ctl"))
    owner = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as probe:
        number = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if owner:
            shutil.chown(folder, owner)
            shutil.chown(Path(folder, "password"), owner)

        def run(*command):
            subprocess.run([*command, "-D", "data"], cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

        run(initdb, "-U", "shop", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync")
        run(pg_ctl, "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {number} -k ''")
        try:
            with psycopg.connect(address(number), autocommit=True) as connection:
                connection.execute(
                    "create table reviews (user_id bigint, item_id uuid, rating numeric(2, 1), created_at timestamptz);"
                    "insert into reviews values (9007199254740993, md5('')::uuid, 4.5, '2024-01-31 13:00+01'),"
                    "(2, md5('')::uuid, 1, null); create sequence counter"
                )
            yield number
        finally:
            run(pg_ctl, "stop", "-w", "-m", "immediate")


def address(port, password=quote(PASSWORD, safe="")):  # noqa: B008
    return f"postgresql://shop:{password}@127.0.0.1:{port}/postgres"


def test_postgresql(port):
    item = "d41d8cd9-8f00-b204-e980-0998ecf8427e"
    assert rows(address(port), query="select * from reviews where item_id::text like 'd%';") == [
        (9007199254740993, item, 4.5, datetime(2024, 1, 31, 12, tzinfo=UTC)),
        (2, item, 1, None),
    ]


def test_postgresql_in_several_fetches(port):
    late = "case when n > 100000 then now() end"
    query = f"select n as user, 1 as item, 3 as rating, {late} as time from generate_series(1, 100005) n"
    found = read_ratings(address(port).replace("postgresql", "postgres"), query=query).to_frame()
    assert (len(found), found["time"].count()) == (100_005, 5)


@pytest.mark.parametrize(
    "query", ["delete from reviews", "select 1; commit; delete from reviews", "select nextval('counter')"]
)
def test_postgresql_is_not_changed(port, query):
    assert "Cannot read" in refusal(address(port), query=query)
    assert len(rows(address(port), query="select * from reviews")) == 2


@pytest.mark.parametrize("query", ["select * from reviews, (values (1), (2)) twice", "select * from absent"])
def test_the_command_never_prints_the_password(port, query):
    done = steadyrec("inspect", address(port), "--query", query)
    printed = done.stdout + done.stderr
    assert f"postgresql://shop:***@127.0.0.1:{port}/postgres" in printed
    assert not any(part in printed for part in SECRET_PARTS)


def test_no_traceback_holds_the_password(port):
    sources = [
        address(port, "s3cr-wrong-Word"),
        address(port, PASSWORD),
        address(port).replace("postgresql", "unknown"),
        f"postgresql://shop@127.0.0.1:{port}/postgres?password=s3crWord",
        f"host=127.0.0.1 port={port} password=s3crWord",
        address(port).replace("://", ":/"),
    ]
    for source in sources:
        with pytest.raises(SteadyrecError) as caught:
            read_ratings(source, query="select 1")
        printed = "".join(traceback.format_exception(caught.value))
        assert not any(part in printed for part in SECRET_PARTS)


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("postgresql://me:pw@db:5432/shop?sslmode=require", "postgresql://me:***@db:5432/shop"),
        ("postgresql://me:p@w/x:y@db/shop", "postgresql://me:***@db/shop"),
        ("postgresql://me:p?w@db/shop", "postgresql://***"),
        ("postgresql://db:5432/shop?password=pw", "postgresql://db:5432/shop"),
        ("postgresql://me:pw", "postgresql://me:***"),
        ("jdbc:sqlserver://db;password=pw", "jdbc:sqlserver://db"),
        ("sqlite:///C:/data/shop.db", "sqlite:///C:/data/shop.db"),
        ("C:/data/me@home.csv", "C:/data/me@home.csv"),
        ("-", "standard input"),
    ],
)
def test_names_that_are_safe_to_show(source, shown):
    assert describe_source(source) == shown
