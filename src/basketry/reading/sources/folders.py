"""Many files as one table: a list, a folder or a pattern."""

import glob
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from basketry.core.names import fold
from basketry.errors import BasketryError, NoBasketsError
from basketry.output.display import counted, first_items
from basketry.reading.detect.plan import Plan
from basketry.reading.options import log
from basketry.reading.sources.passwords import without_password
from basketry.reading.sources.stacking import StackedTable
from basketry.reading.sources.storage import HELD_BYTES, File
from basketry.reading.table import Table
from basketry.runtime import progress

_DATA_FILE = re.compile(
    r"(?i)[^.]*|.*\.(csv|tsv|tab|txt|dat|data|basket|arff|parquet|parq|pq|arrow|ipc|feather|json"
    r"|jsonl|ndjson|xlsx|xlsm|xlsb|xls|ods|zip|gz|bz2|xz)"
)
_NOT_DATA = re.compile(r"(?i)(readme|licen[cs]e|changelog)(\.\w+)?")
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TABLE_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.avro": "an Iceberg"}


class FilesTable(StackedTable):
    """Its closing columns are the partitions, such as store in store=A/, and the file's name."""

    @property
    def file_column(self) -> int:
        return len(self.names) - 1

    def require_in_each_file(self, plan: Plan) -> None:
        """A file without the items or the key is of another kind. Any other gap is pointed out."""
        needed = [*plan.basket, *(plan.items if plan.layout == "long" or plan.listed else ())]
        for position in (*needed, *plan.details.values()):
            lacking = [table.source for table, own in self.parts if position not in own]
            if lacking and position < len(self.own_columns.names):
                problem = (
                    f"There is no column {self.names[position]!r} in {first_items(lacking, 2)}"
                )
                if position in needed:
                    raise BasketryError(
                        f"{problem}. Give only files of one kind, as with a pattern such as "
                        "sales*.csv, or give their columns the same names."
                    )
                outcome = "have none"
                if position == plan.details.get("quantity"):
                    outcome = "are left out. Give the columns one name, or give `quantity=''`"
                log.warning(f"{problem}, so those lines {outcome}.")


def files_in(source: Any) -> list[str] | None:
    """The files of a list, a folder or a pattern; or None if the source is none of those."""
    if isinstance(source, str | os.PathLike):
        return _expanded(os.fsdecode(source))
    if not (isinstance(source, list | tuple) and source):
        return None
    if not all(isinstance(each, str | os.PathLike) for each in source):
        return None
    # A list of words is a mistake about baskets, and has a message of its own.
    if not any(isinstance(each, os.PathLike) or _is_a_path(each) for each in source[:10]):
        return None
    paths = [path for each in map(os.fsdecode, source) for path in _expanded(each) or [each]]
    return list({os.path.realpath(os.path.expanduser(path)): path for path in paths}.values())


def _is_a_path(text: str) -> bool:
    has_extension = "." in text and _DATA_FILE.fullmatch(text)
    return bool(has_extension) or os.path.exists(os.path.expanduser(text))


def _expanded(name: str) -> list[str] | None:
    path = name if os.path.exists(name) else os.path.expanduser(name)
    if os.path.isdir(path):
        found = _files_under(path)
    elif os.path.lexists(path) or not re.search(r"[*?[]", path) or "://" in path:
        return None
    else:
        root = os.path.dirname(re.split(r"[*?[]", path)[0])
        matches = [
            each
            for each in sorted(glob.glob(path, recursive=True), key=_natural)
            if not any(map(_is_hidden, Path(each).parts[len(Path(root).parts) :]))
        ]
        for folder in {parent for each in matches for parent in Path(each).parents}:
            _refuse_a_table(str(folder))
        nested = (_files_under(each) if os.path.isdir(each) else [each] for each in matches)
        found = list(dict.fromkeys(file for files in nested for file in files))
    if not found:
        raise BasketryError(
            f"There is no file of data in {without_password(name)}. Check the path."
        )
    return found


def _files_under(folder: str) -> list[str]:
    found, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=_refuse_folder, followlinks=True):
        if os.path.realpath(parent) in visited:
            folders.clear()
            continue
        visited.add(os.path.realpath(parent))
        _refuse_a_table(parent)
        folders[:] = [name for name in folders if not _is_hidden(name)]
        found += [os.path.join(parent, name) for name in names if not _is_hidden(name)]
    return sorted(found, key=_natural)


def _refuse_a_table(folder: str) -> None:
    for log_files, kind in _TABLE_LOGS.items():
        if glob.glob(log_files, root_dir=folder):
            raise BasketryError(
                f"{folder} is {kind} table, whose files also hold deleted rows. Open it with its "
                "own reader, and give basketry that frame or a Parquet export."
            )


def _is_data(name: str) -> bool:
    return bool(_DATA_FILE.fullmatch(name)) and not _NOT_DATA.fullmatch(name)


def _refuse_folder(error: OSError) -> None:
    raise BasketryError(f"Cannot read {error.filename}: {error.strerror}. Give a readable folder.")


def _is_hidden(name: str) -> bool:
    """Such as .DS_Store, Spark's _SUCCESS, and the lock on an open workbook."""
    return name.startswith((".", "_", "~$")) and "=" not in name


def _natural(path: str) -> list[Any]:
    """So that part 2 comes before part 10."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"([0-9]+)", path))]


def open_files(source: Any, paths: Sequence[str], open_one: Callable[[File], Table]) -> Table:
    name = os.fsdecode(source) if isinstance(source, str | os.PathLike) else None
    if name is not None and os.path.isdir(os.path.expanduser(name)):
        if others := [path for path in paths if not _is_data(os.path.basename(path))]:
            log.info(f"Passed over what does not look like data: {first_items(others, 3)}.")
        paths = [path for path in paths if _is_data(os.path.basename(path))]
    room = HELD_BYTES
    tables: dict[str, Table] = {}
    for number, path in enumerate(paths):
        try:
            with progress.step("Opening the files", number, len(paths)):
                file = File(path, hold=room)
                room -= file.held_bytes
                tables[path] = open_one(file)
        except NoBasketsError:
            log.info(f"Passed over {path}, which is empty.")
    if not tables:
        raise NoBasketsError(f"No file of {name or 'the list'} holds data. Check the path.")
    _require_alike(list(tables.values()))
    whole = [os.path.abspath(os.path.expanduser(path)) for path in tables]
    root = os.path.commonpath([os.path.dirname(path) for path in whole])
    taken = {fold(column) for table in tables.values() for column in table.names}
    constants = {k: v for k, v in _partitions(list(tables)).items() if fold(k) not in taken}
    taken |= set(map(fold, constants))
    file_column = next(
        each for each in ("file", "source_file", "basketry_file") if fold(each) not in taken
    )
    constants[file_column] = [os.path.relpath(path, root) for path in whole]
    count = counted(len(tables), "file")
    described = f"{name} ({count})" if name else first_items([*map(os.path.basename, tables)], 2)
    return FilesTable(described, list(tables.values()), constants)


def _require_alike(tables: list[Table]) -> None:
    if len({table.has_header for table in tables}) > 1:
        named, unnamed = (next(t for t in tables if t.has_header is has) for has in (True, False))
        raise BasketryError(
            f"{named.source} seems to have a header, and {unnamed.source} none. Give only files "
            "of one kind, or say which they are with `header=True` or `header=False`."
        )


def _partitions(paths: list[str]) -> dict[str, list[str | None]]:
    """The columns that folders named as key=value stand for."""
    pairs = [
        dict(part.split("=", 1) for part in Path(path).parent.parts if "=" in part)
        for path in paths
    ]
    return {
        unquote(key): [
            None if each.get(key, _NO_PARTITION) == _NO_PARTITION else unquote(each[key])
            for each in pairs
        ]
        for key in dict.fromkeys(key for each in pairs for key in each)
    }
