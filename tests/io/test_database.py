import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
import traceback
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

import psycopg
import pymysql
import pytest

from steadyrec.errors import SteadyrecError
from steadyrec.io import describe_source, read_ratings
from steadyrec.io.sources import short_name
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
    assert "one SELECT" in refusal(sqlite, query="drop table reviews")
    assert "one SELECT" in refusal(sqlite, query=f"vacuum into '{tmp_path}/typo.db'")
    assert "readonly" in refusal(sqlite, query="with x as (select 1) delete from reviews")
    assert "unable to open" in refusal(f"sqlite:///{tmp_path}/typo.db", query="select 1")
    assert not (tmp_path / "typo.db").exists()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def port():
    """A throw-away PostgreSQL on loopback."""
    if shutil.which("initdb"):
        programs = Path(program("initdb")).parent
    else:
        programs = Path(subprocess.check_output([program("pg_config"), "--bindir"], text=True).strip())
    initdb, pg_ctl = program(str(programs / "initdb")), program(str(programs / "pg_ctl"))
    owner = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    number = free_port()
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


def test_postgresql_ids_are_spelled_as_they_were_written(port):
    query = "select 'mia'::char(8) as user, 7::numeric(9, 2) as item, 4 as rating"
    assert rows(address(port), query=query) == [("mia", "7", 4)]


def test_postgresql_in_several_fetches(port):
    late = "case when n > 100000 then now() end"
    query = f"select n as user, 1 as item, 3 as rating, {late} as time from generate_series(1, 100005) n"
    found = read_ratings(address(port).replace("postgresql", "postgres"), query=query).to_frame()
    assert (len(found), found["time"].count()) == (100_005, 5)


@pytest.mark.parametrize(
    "query",
    [
        "delete from reviews",
        "select 1; commit; delete from reviews",
        "select nextval('counter')",
        "with gone as (delete from reviews returning *) select * from gone",
    ],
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
        ("me:pw@tcp(db:3306)/shop", "me:***@tcp(db:3306)/shop"),
        ("oracle://me/pw@db/shop", "oracle://me/***@db/shop"),
        ("me/pw@db/shop", "me/***@db/shop"),
        ("jdbc:oracle:thin:me/pw@//db/shop", "jdbc:***@//db/shop"),
        ("Server=db;Uid=me;Pwd=pw", "Server=db"),
    ],
)
def test_names_that_are_safe_to_show(source, shown):
    assert describe_source(source) == shown
    assert "pw" not in short_name(source)


def test_a_file_is_shown_as_it_is_named(file, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert describe_source(file(CSV, "09:30 me@home?.csv").name) == "09:30 me@home?.csv"


def test_a_database_that_cannot_be_kept_read_only_is_refused():
    assert "PostgreSQL or MySQL" in refusal("mssql://", query="select 1")


MARIADB_SETUP = [
    "create database shop",
    "use shop",
    "create table reviews (user_id binary(16), item_id decimal(10, 2), rating int, created_at timestamp)",
    "insert into reviews values (unhex(md5('')), 7, 4, from_unixtime(1706702400))",
    "create function wipe() returns int begin delete from reviews; return 1; end",
    "create procedure unlock_and_wipe() begin set session transaction read write; truncate table reviews; end",
]


@pytest.fixture(scope="module")
def mariadb(tmp_path_factory):
    """The address of a throw-away MariaDB on loopback, whose own zone is not UTC."""
    server = program(shutil.which("mariadbd") or "/usr/sbin/mariadbd")
    folder, number = tmp_path_factory.mktemp("mariadb"), free_port()
    options = [f"--datadir={folder}", "--socket=socket", "--bind-address=127.0.0.1", f"--port={number}"]
    options += ["--skip-grant-tables", "--default-time-zone=+05:30", "--innodb-log-file-size=4M"]
    options += ["--user=root"] * (os.geteuid() == 0)
    install = [program("mariadb-install-db"), "--no-defaults", options[0], "--innodb-log-file-size=4M"]
    subprocess.run(install, check=True, capture_output=True)
    with subprocess.Popen([server, "--no-defaults", *options], stderr=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 60
            while not (folder / "socket").exists() and process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.05)
            with pymysql.connect(host="127.0.0.1", port=number, user="root", autocommit=True) as connection:
                for statement in MARIADB_SETUP:
                    connection.cursor().execute(statement)
            yield f"mysql://root@127.0.0.1:{number}/shop"
        finally:
            process.kill()


@pytest.mark.parametrize("scheme", ["mysql", "mariadb", "mysql+mysqldb"])
def test_mysql_times_are_in_utc(mariadb, scheme):
    query = "-- nightly\n/* all */ (select * from reviews where rating like '4%');"
    assert rows(mariadb.replace("mysql", scheme), query=query) == [
        ("d41d8cd9-8f00-b204-e980-0998ecf8427e", "7", 4, datetime(2024, 1, 31, 12, tzinfo=UTC))
    ]


@pytest.mark.parametrize(
    "query",
    [
        "truncate table reviews",
        "select 1; truncate table reviews",
        "select wipe()",
        "call unlock_and_wipe()",
        "set statement tx_read_only = 0 for truncate table reviews",
        "/*! create or replace table reviews */ select 1 user",
        "select * from reviews into outfile 'copy.txt'",
    ],
)
def test_mysql_is_not_changed(mariadb, query):
    assert "Cannot read" in refusal(mariadb, query=query)
    assert len(rows(mariadb, query="select * from reviews")) == 1


def test_a_mysql_option_file_is_read(mariadb, file):
    options = file("[client]\ndatabase = shop\n", "my.cnf")
    assert len(rows(f"{mariadb.removesuffix('shop')}?read_default_file={options}", query="select * from reviews")) == 1
