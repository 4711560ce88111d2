"""PostgreSQL's tests need its programs, and start a server of their own on loopback."""

import glob
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import traceback
from contextlib import closing
from urllib.parse import quote

import duckdb
import psycopg
import pytest
import sqlalchemy

import basketry as bk

PASSWORD = "s3cret@w0rd/x"
BASKETS = [["jam", "tea"], ["tea"]]
SETUP = [
    "CREATE TABLE sales (order_id INTEGER, item TEXT, qty NUMERIC, date TIMESTAMP, store TEXT)",
    "INSERT INTO sales VALUES (1, 'tea', 1, '2024-01-01', 'N'), (1, 'jam', 2.5, '2024-01-01', 'N'),"
    " (2, 'tea', 1, '2024-01-02', NULL)",
    'CREATE TABLE "Odd ""name" (order_id INTEGER, item TEXT)',
    """INSERT INTO "Odd ""name" VALUES (1, 'gin')""",
]


def filled(connection):
    with closing(connection):
        for statement in SETUP:
            connection.execute(statement)
        connection.commit()


@pytest.fixture(scope="module")
def postgres():
    """The URL of a new database."""
    initdb = shutil.which("initdb") or max(
        glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=""
    )
    if not initdb or os.name != "posix":
        pytest.skip("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        with open(f"{folder}/password", "w") as file:
            file.write(PASSWORD)
        if user:
            shutil.chown(folder, user)
            shutil.chown(file.name, user)

        def run(program, *arguments):
            path = os.path.join(os.path.dirname(initdb), program)
            command = [path, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "shop", "-A", "scram-sha-256", "--pwfile=password", "--no-sync")
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            url = f"postgresql://shop:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
            filled(psycopg.connect(url))
            yield url
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(
    params=["sqlite", "duckdb", pytest.param("postgres", marks=pytest.mark.xdist_group("postgres"))]
)
def database(request, tmp_path):
    """The addresses of one database, and a way to connect to it."""
    if request.param == "postgres":
        url = request.getfixturevalue("postgres")
        return [url, url.replace("postgresql", "postgresql+psycopg2")], lambda: psycopg.connect(url)
    path, connect = (
        tmp_path / "shop #1.db",
        {"sqlite": sqlite3, "duckdb": duckdb}[request.param].connect,
    )
    filled(connect(path))
    return [path, f"{request.param}:///{quote(path.as_posix())}"], lambda: connect(path)


def test_each_way_into_a_database(database, baskets_of):
    addresses, connect = database
    for address in addresses:
        assert baskets_of(address, query="SALES") == BASKETS
    baskets = bk.read(addresses[0], query="-- all\nSELECT * FROM sales WHERE item LIKE '%a%';")
    assert baskets.lines["quantity"].tolist() == [1, 2.5, 1]
    assert baskets.to_polars()["store"].to_list() == ["N", None]
    assert baskets_of(addresses[0], query="sales", where="date > '2024-01-01'") == [["tea"]]
    with closing(connect()) as connection:
        assert baskets_of(connection, query="sales") == BASKETS
        assert baskets_of(connection.execute("SELECT order_id, item FROM sales")) == BASKETS
        assert len(bk.read(connection, query='Odd "name')) == 1
        with pytest.raises(bk.BasketryError, match="No rows"):
            bk.read(connection, query="SELECT * FROM sales WHERE qty < 0")


def test_several_tables_are_a_question(database):
    with pytest.raises(bk.AmbiguousInputError, match="which table") as stop:
        bk.read(database[0][0])
    assert sorted(len(bk.read(database[0][0], **choice)) for choice in stop.value.choices) == [1, 2]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM sales",
        "SELECT 1; DELETE FROM sales",
        "SELECT 1; COMMIT; DELETE FROM sales; COMMIT",
        "WITH x AS (SELECT 1) DELETE FROM sales RETURNING *",
        "WITH gone AS (DELETE FROM sales RETURNING *) SELECT * FROM gone",
        "SELECT nothing FROM sales",
    ],
)
def test_a_query_changes_nothing(database, query):
    addresses, connect = database
    with pytest.raises(bk.BasketryError):
        bk.read(addresses[0], query=query)
    with closing(connect()) as connection:
        with pytest.raises(bk.BasketryError):
            bk.read(connection, query=query)
        assert connection.execute("SELECT count(*) FROM sales").fetchone() == (3,)
        connection.execute("UPDATE sales SET qty = qty")  # the connection is as it was


def test_sqlalchemy(tmp_path, baskets_of):
    filled(sqlite3.connect(path := tmp_path / "shop.db"))
    engine = sqlalchemy.create_engine(f"sqlite:///{path}")
    assert baskets_of(engine, query="sales") == BASKETS
    with engine.connect() as connection:
        assert baskets_of(connection, query="sales") == BASKETS
        assert baskets_of(connection.execute(sqlalchemy.text("SELECT * FROM sales"))) == BASKETS
    engine.dispose()


def test_a_column_whose_type_changes_between_batches(monkeypatch, baskets_of):
    monkeypatch.setattr("basketry.reading.sources.databases.BATCH_ROWS", 2)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t (order_id, item)")
        rows = [(1, None), (1, None), (1, 7), (2, 8), (2, "7"), ("C3", 7.0)]
        connection.executemany("INSERT INTO t VALUES (?, ?)", rows)
        assert baskets_of(connection) == [["7"], ["7", "8"], ["7"]]


@pytest.mark.xdist_group("postgres")
def test_a_password_shows_nowhere(postgres, command, tmp_path):
    unescaped = postgres.replace(quote(PASSWORD, safe=""), "s3cret%w0rd")
    as_setting = (
        postgres.replace(f":{quote(PASSWORD, safe='')}", "")
        + f"?password={quote(PASSWORD, safe='')}"
    )
    said = []
    for url in (postgres, as_setting):
        for name in ("a.html", "a.parquet"):
            verb = ["report"] if name == "a.html" else ["rules", "--min-count", "1"]
            done = command(*verb, url, "--query", "sales", "-o", tmp_path / name)
            assert done.status == 0
            said += [done.err, done.out, (tmp_path / name).read_bytes().decode("latin-1")]
        said.append(repr(bk.read(url, query="sales").origin))
    others = [postgres.replace("postgresql", kind) for kind in ("mysql", "https")]
    for source in (
        postgres,
        postgres.replace("shop:", "nobody:"),
        unescaped,
        *others,
        "user=shop password=s3cret*",
    ):
        with pytest.raises(bk.BasketryError) as stop:
            bk.read(source, query="SELECT * FROM nowhere")
        said += traceback.format_exception(stop.value.with_traceback(None))
    assert [text[:200] for text in said if "s3cret" in text or "w0rd" in text] == []


@pytest.mark.parametrize(
    "address",
    [
        "mysql://me@corp.example:s3cret@host/db",
        "mysql://me:s3cretpwd=w0rd@host/db",
        "mysql://host:1/db?password=s3cret@w0rd",
        "mssql+pyodbc:///?odbc_connect=UID%3Dme%3BPWD%3Ds3cret",
        "me:s3cret@host/db",
        "postgresql:/me:s3cret@host/db",
        "jdbc:oracle:thin:me/s3cret@host",
    ],
)
def test_nor_does_one_in_an_address_that_is_refused(address):
    with pytest.raises(bk.BasketryError, match=r"\*\*\*") as stop:
        bk.read(address)
    assert not {"s3cret", "w0rd"} & {*re.findall("s3cret|w0rd", str(stop.value))}


def test_a_duckdb_connection_is_not_its_last_status(baskets_of):
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE t AS SELECT 1 AS order_id, 'tea' AS item")
        assert baskets_of(connection) == baskets_of(connection) == [["tea"]]


def test_another_driver(tmp_path):
    class Connection:
        def cursor(self):
            return inner.cursor()

    filled(sqlite3.connect(tmp_path / "shop.db"))
    with closing(sqlite3.connect(tmp_path / "shop.db", isolation_level=None)) as inner:
        with pytest.raises(bk.BasketryError, match="changes nothing"):
            bk.read(Connection(), query="WITH x AS (SELECT 1) DELETE FROM sales RETURNING *")
        query = "SELECT order_id, item, qty + 0.125 * (qty > 1) AS qty, 'delete 1,5' FROM sales"
        assert bk.read(Connection(), query=query).lines["quantity"].tolist() == [1, 2.625, 1]


def test_a_query_needs_a_database(saved):
    for source in (saved("order,item\n1,a\n"), [["a"]]):
        with pytest.raises(bk.BasketryError, match="`query=`"):
            bk.read(source, query="SELECT 1")
