"""Records, from JSON or Python, as a table. An order that holds its lines gives a row for each."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from basketry.errors import BasketryError, NoBasketsError
from basketry.reading.detect.nesting import RECORD_NUMBER, Nesting, find_nesting, records_within
from basketry.reading.options import ReadOptions
from basketry.reading.sources.decoding import Text
from basketry.reading.sources.frames import table_of_columns
from basketry.reading.sources.spooling import BATCH_ROWS, Batch, spooled, typed
from basketry.reading.table import Table
from basketry.runtime import progress

Record = Mapping[Any, Any]
_DEEPEST = 3
_LIST_OF_RECORDS = re.compile(r"""[\[(]\s*\{\s*["']""")


def open_json(text: Text, options: ReadOptions) -> Any:
    """A table of the file's records, or else the Python values that it holds."""
    name, head = text.file.name, text.start
    lines = [*head.lstrip().split(b"\n", 2), b""]
    by_line = text.file.suffix in (".jsonl", ".ndjson") or (
        lines[0].rstrip().endswith((b"}", b"]")) and lines[1].lstrip().startswith((b"{", b"["))
    )
    try:
        if not by_line:
            data = text.whole("JSON that is not JSON Lines")
            hook = _without_paging if re.search(rb'"(edges|nodes)"\s*:', head) else None
            whole = records_within(json.loads(data, object_hook=hook))
            return table_of_records(name, whole, options) if are_records(whole) else whole
        values = _json_lines(text)
        first = list(islice(values, BATCH_ROWS))
        if not are_records(first):
            return [*first, *values]
        return table_of_records(name, chain(first, values), options)
    except BasketryError:
        raise
    except (ValueError, RecursionError) as error:
        raise BasketryError(f"{name} is not valid JSON: {error}. Export it again.") from None


def _without_paging(record: dict[str, Any]) -> Any:
    """GraphQL wraps each list as {"edges": [{"node": ...}]} or {"nodes": [...]}."""
    if not {*record} <= {"edges", "nodes", "node", "cursor", "pageInfo", "totalCount"}:
        return record
    return next((record[key] for key in ("edges", "nodes", "node") if key in record), record)


def _json_lines(text: Text) -> Iterator[Any]:
    for block in text.blocks():
        yield from map(json.loads, filter(bytes.strip, block.split(b"\n")))
        progress.report(f"Reading {text.file.name}", text.done)


def are_records(values: Any) -> bool:
    is_list = isinstance(values, list | tuple) and bool(values) and isinstance(values[0], Mapping)
    return is_list and all(isinstance(each, Mapping) for each in values)


def table_of_records(source: str, records: Iterable[Record], options: ReadOptions) -> Table:
    """Records that are not in memory already are set aside in batches."""
    remaining = iter(records)
    first = list(islice(remaining, BATCH_ROWS))
    if not first:
        raise NoBasketsError(f"{source} is empty. Export it again, or check the name.")
    nesting = find_nesting(first, options)
    if isinstance(records, Sequence):
        table = table_of_columns(source, *_columns(_rows(records, nesting, source)))
    else:
        table = spooled(source, _batches(_rows(chain(first, remaining), nesting, source)))
    table.nested_under = nesting.key if nesting else ""
    return table


def _rows(records: Iterable[Record], nesting: Nesting | None, source: str) -> Iterator[Record]:
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise BasketryError(f"Record {number:,} of {source} is {record!r:.60}. Remove it.")
        row = _flat(record)
        if nesting is None:
            yield row
            continue
        if nesting.needs_number:
            row[RECORD_NUMBER] = number
        lines = row.pop(nesting.key, None)
        lines = [lines] if isinstance(lines, Mapping) else lines
        for line in lines if hasattr(lines, "__len__") and len(lines) else [None]:
            if not isinstance(line, Mapping | None):
                raise BasketryError(
                    f"Record {number:,} of {source} has {line!r:.60} among its {nesting.key}, "
                    "where the others have records. Correct it."
                )
            yield row | _flat(line or {}, f"{nesting.key}.")


def _flat(record: Record, prefix: str = "") -> dict[Any, Any]:
    """A record within a record gives names such as customer.id."""
    flat = {}
    for key, value in record.items():
        name = f"{prefix}{key}" if prefix else key
        if type(value) is dict and prefix.count(".") < _DEEPEST:
            flat.update(_flat(value, f"{name}."))
        else:
            flat[name] = value
    return flat


def _columns(rows: Iterable[Record]) -> tuple[list[Any], list[list[Any]]]:
    rows = list(rows)
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    return names, [[row.get(name) for row in rows] for name in names]


def _batches(rows: Iterator[Record]) -> Iterator[Batch]:
    while some := list(islice(rows, BATCH_ROWS)):
        names, columns = _columns(some)
        yield names, [*map(typed, columns)]


def unnested(table: Table, options: ReadOptions) -> Table:
    """Any table may hold an order's lines as a list of records, or as the JSON for one."""
    everything = range(len(table.names))
    nested = [p for p in everything if any(map(_LIST_OF_RECORDS.match, table.examples(p)[:20]))]
    if table.nested_under or not nested:
        return table

    def records() -> Iterator[Record]:
        for part, places in table.parts:
            names = [table.names[position] for position in places]
            for batch in part.batches([*places.values()]):
                columns = list(batch)
                for start in range(0, len(columns[0]), BATCH_ROWS):
                    values = (cells.slice(start, BATCH_ROWS).to_list() for cells in columns)
                    yield from (
                        dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)
                    )

    def parsed(record: Record) -> Record:
        written = {
            n: cell for p in nested if isinstance(cell := record.get(n := table.names[p]), str)
        }
        try:
            return {**record, **{name: json.loads(cell) for name, cell in written.items()}}
        except (ValueError, RecursionError):
            return record

    sample = (dict(zip(table.names, row, strict=False)) for row in table.sample)
    first = list(islice(map(parsed, sample if table.is_text else records()), 1000))
    return (
        table_of_records(table.source, map(parsed, records()), options)
        if find_nesting(first, options)
        else table
    )
