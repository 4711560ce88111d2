"""The result of a query, from a database's file, URL, connection or cursor. Nothing is written."""

import os
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from basketry.errors import BasketryError, NoBasketsError, missing_extra
from basketry.reading.detect.questions import Choice, question
from basketry.reading.sources.passwords import scrubbed, without_password
from basketry.reading.sources.spooling import BATCH_ROWS, Batch, spooled, typed
from basketry.reading.sources.storage import File
from basketry.reading.table import Table
from basketry.runtime import progress

_URL = re.compile(
    r"(?is)(?:jdbc:)?(postgres(?:ql)?|sqlite3?|duckdb|mysql|mariadb|mssql|oracle|snowflake|redshift)"
    r"(?:\+\w+)?://(.*)"
)
_READS = re.compile(r"(?is)(?:\s|\(|--[^\n]*|/\*.*?\*/)*+(select|with|from|table|values)\b\s*\S")
_NOT_CODE = re.compile(r"""(?s)'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/""")
_WRITES = re.compile(r"(?i)\b(insert|update|delete|merge|into|drop|alter|create|exec)\b|;\s*\S")
_TABLES = {
    "sqlite3": "SELECT NULL, name FROM sqlite_master WHERE type IN ('table', 'view') "
    "AND substr(name, 1, 7) != 'sqlite_' ORDER BY name",
    "": "SELECT table_schema, table_name FROM information_schema.tables WHERE lower(table_schema) "
    "NOT IN ('information_schema', 'pg_catalog') ORDER BY table_schema, table_name",
}
_EXTRA = "databases"


def is_database(source: Any) -> bool:
    """Whether the source is a database's URL, a connection, or a cursor."""
    if isinstance(source, str):
        return bool(_URL.fullmatch(source)) and not os.path.exists(source)
    ways = ("cursor", "fetchmany", "raw_connection", "exec_driver_sql")
    return any(callable(getattr(type(source), way, None)) for way in ways)


def file_of_url(url: str) -> Path | None:
    """As in SQLAlchemy, sqlite:///shop.db is in this folder, and sqlite:////shop.db at the root."""
    if (found := _URL.fullmatch(url)) and found[1].lower().startswith(("sqlite", "duckdb")):
        return Path(unquote(found[2].removeprefix("/").partition("?")[0]))
    return None


def kind_of_file(file: File) -> str | None:
    if file.head.startswith(b"SQLite format 3\0"):
        return "sqlite"
    return "duckdb" if file.head[8:12] == b"DUCK" and b"\0" in file.head[12:20] else None


def open_database_file(file: File, query: str | None) -> Table:
    if file.path is None or file.is_packed:
        raise BasketryError(f"{file.name} is a database. Give the path of its unpacked file.")
    return _open_file(file.path, file.name, kind_of_file(file), query)


def open_database(source: Any, query: str | None) -> Table:
    if isinstance(source, str):
        return _open_url(source, query)
    name = "the query"
    with _explained(name), ExitStack() as stack:
        if hasattr(source, "raw_connection"):  # SQLAlchemy's engine, and then its connection
            source = stack.enter_context(source.connect())
        if hasattr(source, "exec_driver_sql"):
            source = source.connection.driver_connection
        if query is None and _has_rows(source):
            return _fetched(source, name)
        return _queried(getattr(source, "connection", None) or source, "the database", query)


def _has_rows(source: Any) -> bool:
    """DuckDB's connection is its own cursor, and has a row to say that a statement succeeded."""
    names = [column[0] for column in getattr(source, "description", None) or ()]
    is_status = _driver(source) == "duckdb" and names in (["Count"], ["Success"])
    return hasattr(source, "keys") or (bool(names) and not is_status)


def _open_url(url: str, query: str | None) -> Table:
    found, name = _URL.fullmatch(url), without_password(url)
    assert found
    kind, rest = found[1].lower(), found[2]
    if path := file_of_url(url):
        file = File(path, hold=0)
        if not kind_of_file(file):
            raise BasketryError(f"{file.name} is neither a SQLite nor a DuckDB file.")
        return open_database_file(file, query)
    if not kind.startswith("postgres"):
        raise BasketryError(
            f"Cannot open {name}: a URL may be for PostgreSQL, SQLite or DuckDB. For any other "
            "database, give basketry.read a connection from its driver, and a query."
        )
    try:
        import psycopg
    except ImportError:
        raise missing_extra(_EXTRA, "Reading from PostgreSQL") from None
    progress.report(f"Connecting to {name}")
    is_timed = "connect_timeout" in rest or "PGCONNECT_TIMEOUT" in os.environ
    settings: dict[str, Any] = {} if is_timed else {"connect_timeout": 10}
    with (
        _explained(name, url),
        closing(psycopg.connect(f"postgresql://{rest}", **settings)) as link,
    ):
        return _queried(link, name, query)


def _open_file(path: Path, name: str, kind: str | None, query: str | None) -> Table:
    with _explained(name):
        if kind == "sqlite":
            import sqlite3

            connection: Any = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
        else:
            try:
                import duckdb
            except ImportError:
                raise missing_extra(_EXTRA, "Reading a DuckDB file") from None
            settings: Any = {"autoinstall_known_extensions": False}
            connection = duckdb.connect(path, read_only=True, config=settings)
        with closing(connection):
            return _queried(connection, name, query)


def _queried(connection: Any, name: str, query: str | None) -> Table:
    if query is None or not _READS.match(query):
        query = _whole_table(connection, name, query)
    with _reading_cursor(connection, query) as cursor:
        return _fetched(cursor, name)


def _driver(connection: Any) -> str:
    classes = {
        "sqlite3": "Connection",
        "psycopg": "Connection",
        "duckdb": "DuckDBPyConnection",
    }
    found = (
        d
        for d, name in classes.items()
        if isinstance(connection, getattr(sys.modules.get(d), name, ()))
    )
    return next(found, "")


@contextmanager
def _reading_cursor(connection: Any, query: str) -> Iterator[Any]:
    """A cursor that has run the query. Even on the caller's connection, it changes no table."""
    driver = _driver(connection)
    progress.report("Running the query")
    with ExitStack() as stack:
        if driver == "duckdb":
            # It takes only a SELECT that changes nothing. A transaction would end the caller's.
            literal = query.replace("'", "''")
            yield connection.sql(f"SELECT * FROM query('{literal}')")
            return
        if driver == "psycopg":
            stack.enter_context(connection.transaction(force_rollback=True))
            connection.execute("SET TRANSACTION READ ONLY")
        elif driver == "sqlite3":
            setting = stack.enter_context(closing(connection.cursor()))
            setting.row_factory = None
            before = setting.execute("PRAGMA query_only").fetchone()[0]
            setting.execute("PRAGMA query_only = 1")
            stack.callback(setting.execute, f"PRAGMA query_only = {int(before)}")
        elif _WRITES.search(_NOT_CODE.sub(" ", query)):
            raise BasketryError("`query=` must be one SELECT statement that changes nothing.")
        # With a name, the rows stay on the server until they are fetched.
        cursor = connection.cursor("basketry") if driver == "psycopg" else connection.cursor()
        stack.enter_context(closing(cursor)).execute(query)
        yield cursor


def _whole_table(connection: Any, name: str, table: str | None) -> str:
    """A query for the table of that name, or for the only one."""
    with _reading_cursor(connection, _TABLES.get(_driver(connection), _TABLES[""])) as cursor:
        tables = [tuple(filter(None, _values(row))) for row in cursor.fetchall()]
    short = [parts[-1] for parts in tables]
    names = {
        parts[-1] if short.count(parts[-1]) == 1 else ".".join(parts): parts for parts in tables
    }
    found = [
        parts
        for each, parts in names.items()
        if table is None
        or table.strip().casefold() in (each.casefold(), ".".join(parts).casefold())
    ]
    if len(found) == 1:
        return "SELECT * FROM " + ".".join('"' + part.replace('"', '""') + '"' for part in found[0])
    if not names:
        raise BasketryError(f"There is no table in {name}. Check the address.")
    problem = f"Cannot tell which table of {name} to read."
    if table is not None:
        problem = f"`query=` is neither a SELECT statement nor a table of {name}."
    raise question(
        f"{problem} To join tables, give a SELECT statement.",
        [Choice({"query": each}) for each in names],
    )


def _values(row: Any) -> Any:
    return row.values() if isinstance(row, Mapping) else row


def _fetched(cursor: Any, name: str) -> Table:
    if not (table := _all_rows(cursor, name)).sample:
        raise NoBasketsError(
            f"No rows came from {name}. Check the query; and if a cursor was read before, run it "
            "again."
        )
    return table


def _all_rows(cursor: Any, name: str) -> Table:
    if to_arrow := getattr(cursor, "to_arrow_reader", None):
        from basketry.reading.sources.arrow import table_of_stream

        with warnings.catch_warnings(action="ignore"):  # DuckDB's, that a cursor costs a copy
            return table_of_stream(name, to_arrow(5 * BATCH_ROWS))
    description = getattr(cursor, "description", None)
    names = [column[0] for column in description] if description else list(cursor.keys())

    def batches() -> Iterator[Batch]:
        rows = cursor.fetchmany(BATCH_ROWS)
        while True:
            by_name = bool(rows) and isinstance(rows[0], Mapping)
            if rows and len(rows[0]) != len(names):
                raise BasketryError("The query gives two columns one name. Rename one with AS.")
            columns = zip(*(map(_values, rows) if by_name else rows), strict=True)
            yield names, [*map(typed, columns if rows else [()] * len(names))]
            if not (rows := cursor.fetchmany(BATCH_ROWS)):
                return

    return spooled(name, batches())


@contextmanager
def _explained(name: str, url: str = "") -> Iterator[None]:
    """Each driver has errors of its own, and may quote the password in them."""
    try:
        yield
    except (BasketryError, MemoryError):
        raise
    except Exception as error:
        reason = scrubbed(" ".join(str(error).split()), url).rstrip(".")
        raise BasketryError(
            f"Cannot read {name}: {reason}. Check the database and the query."
        ) from None
