"""Any source as a table, or straight as lines if it has no columns to choose from."""

import os
from functools import partial
from typing import Any

from basketry.errors import BasketryError, NoBasketsError
from basketry.reading.lines import Lines
from basketry.reading.options import ReadOptions
from basketry.reading.sources.databases import is_database, open_database
from basketry.reading.sources.files import open_file
from basketry.reading.sources.folders import files_in, open_files
from basketry.reading.sources.frames import PolarsTable
from basketry.reading.sources.memory import open_memory
from basketry.reading.sources.records import unnested
from basketry.reading.sources.storage import File, is_file
from basketry.reading.table import Table


def open_stored(source: Any, options: ReadOptions) -> Any:
    """What a database or some files hold. A source in memory comes back as it is."""
    if isinstance(source, File):
        return open_file(source, options)
    if is_database(source):
        return open_database(source, options.query)
    paths = files_in(source)
    # With `item_separator`, a list of texts is a list of baskets, unless they are there as files.
    if paths is not None and (not options.item_separator or os.path.exists(paths[0])):
        return open_files(source, paths, partial(_table_of_file, options))
    if is_file(source):
        return open_file(File(source), options)
    if options.query is not None:
        raise BasketryError("`query=` needs a database's file, URL or connection. Try `where=`.")
    return source


def open_source(source: Any, options: ReadOptions) -> Table | Lines:
    opened = _in_memory(open_stored(source, options), options)
    return unnested(opened, options) if isinstance(opened, Table) else opened


def _in_memory(opened: Any, options: ReadOptions) -> Table | Lines:
    return opened if isinstance(opened, Table | Lines) else open_memory(opened, options)


def _table_of_file(options: ReadOptions, file: File) -> Table:
    opened = open_file(file, options)
    lists = (
        [v for v in opened.values() if isinstance(v, list)] if isinstance(opened, dict) else None
    )
    if (isinstance(opened, list) and not opened) or (lists and not any(lists)):
        raise NoBasketsError(f"{file.name} is empty.")  # as the last page from an API is
    opened = _in_memory(opened, options)
    if isinstance(opened, Table):
        return unnested(opened, options)
    baskets = opened.to_baskets(opened.recoding)
    return PolarsTable(file.name, baskets.vocabulary.decode(baskets.sets).to_frame("items"))
