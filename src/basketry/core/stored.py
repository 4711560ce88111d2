"""Results in Parquet: the usual columns, every count, and a note of how they were made.

docs/formats.md describes the file. Raise `VERSION` when it changes, and keep older ones readable.
"""

import hashlib
import io
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from basketry.core.baskets import MAX_BASKETS
from basketry.core.result_rows import ResultRows
from basketry.core.sets import Sets
from basketry.core.steps import Steps
from basketry.core.vocabulary import Vocabulary
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import as_contiguous, offsets_of
from basketry.kernels.support.gathering import tally
from basketry.output.atomic import atomic_write
from basketry.output.writers import write_parquet

VERSION = 2
_KEY = "basketry"
# The checksum is found and checked in the raw bytes, so that no parser meets a damaged file.
_CHECKSUM_LABEL = b"basketry-sha256:"
_BLANK_CHECKSUM = b"0" * 64
_DAMAGE = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    LookupError,
    OSError,
    TypeError,
    ValueError,
)


def write(result: Any, path: str | os.PathLike[str], sort: bool) -> None:
    rows, vocabulary = result if sort else result.unsorted(), result.vocabulary
    note = {
        "version": VERSION,
        "noun": result.noun,
        "unit": result.unit,
        "sets": list(rows.sets),
        "counts": list(rows.counts),
        "extras": list(rows.extras),
        **{
            name: getattr(result, name)
            for name in ("basket_count", "options", "source", "ordered", "ranked", "note")
        },
    }
    if vocabulary.ids is not None:
        named = sum(tally(sets.item_codes, len(vocabulary)) for sets in rows.sets.values()) > 0
        shared = vocabulary.shared_names.intersection(vocabulary.names.filter(named))
        note |= {"ids": vocabulary.ids.filter(named).to_list(), "shared_names": sorted(shared)}
    table = pl.DataFrame([rows[name] for name in dict.fromkeys([*rows.columns, *rows.counts])])
    packed, blank = io.BytesIO(), (_CHECKSUM_LABEL + _BLANK_CHECKSUM).decode()
    write_parquet(table, packed, {_KEY: json.dumps(note, default=str), "checksum": blank})
    data = packed.getvalue()
    before, _, after = _around_checksum(data)
    with atomic_write(path) as file:
        file.writelines([before, hashlib.sha256(data).hexdigest().encode(), after])


def _around_checksum(data: bytes) -> tuple[memoryview, bytes, memoryview]:
    start = data.rindex(_CHECKSUM_LABEL) + len(_CHECKSUM_LABEL)
    stop = start + len(_BLANK_CHECKSUM)
    return memoryview(data)[:start], data[start:stop], memoryview(data)[stop:]


def read(data: bytes, name: str, kinds: Iterable[Any]) -> Any:
    """The result that a file holds, which is of one of the classes in `kinds`."""
    kind_of = {(kind.noun, kind.unit): kind for kind in kinds}
    try:
        if has_checksum := _CHECKSUM_LABEL in data:
            before, checksum, after = _around_checksum(data)
            expected = hashlib.sha256(b"".join([before, _BLANK_CHECKSUM, after])).hexdigest()
            _require(checksum.decode() == expected)
        metadata = pl.read_parquet_metadata(io.BytesIO(data))
        note = json.loads(metadata.get(_KEY, "null"))
        if note is not None and note["version"] <= VERSION:
            _require(has_checksum or note["version"] == 1)
            kind = kind_of[note["noun"], note.get("unit", "basket")]
            _require(kind.unit == "basket" or note["version"] >= 2)
            return _result(kind, pl.read_parquet(io.BytesIO(data)), note)
    except _DAMAGE:
        raise BasketryError(
            f"{name} is damaged, or holds no itemsets or rules that basketry wrote. Copy it again; "
            "or to read baskets, use basketry.read()."
        ) from None
    if note is None:
        raise BasketryError(
            f"{name} is a plain table, and holds no itemsets or rules that basketry wrote. Open it "
            "with polars.read_parquet(); or to read baskets, use basketry.read()."
        )
    raise BasketryError(f"{name} was written by a newer basketry. Upgrade to open it.")


def _result(kind: Any, table: pl.DataFrame, note: Mapping[str, Any]) -> Any:
    """Kernels check no index and no count, so whatever they rely on is checked here."""
    _require(not any(table[name].has_nulls() for name in (*kind.set_columns, *kind.count_columns)))
    lists = {name: table[name] for name in kind.set_columns}
    if kind.set_type is Steps:
        lists = {name: each.explode(empty_as_null=True) for name, each in lists.items()}
        _require(not any(each.has_nulls() for each in lists.values()))
    labels = {name: each.explode(empty_as_null=False) for name, each in lists.items()}
    names = pl.concat([each.unique() for each in labels.values()]).unique().sort()
    ids = pl.Series(note["ids"], strict=False) if "ids" in note else None
    _require(not names.has_nulls() and (ids is None or len(ids) == len(names)))

    sets = {}
    for name, column in labels.items():
        codes = column.replace_strict(names, range(len(names)), return_dtype=pl.Int32).to_numpy()
        sets[name] = each = Sets(offsets_of(lists[name].list.len().to_numpy()), codes)
        _require(
            each.sizes.all()
            and np.isin(np.flatnonzero(np.diff(codes) <= 0) + 1, each.offsets).all()
        )
        if kind.set_type is Steps:
            sets[name] = Steps.joined(offsets_of(table[name].list.len().to_numpy()), each)
    counts = {name: as_contiguous(table[name].to_numpy(), np.int64) for name in kind.count_columns}
    both, *sides = counts.values()
    total = note["basket_count"]
    _require(type(total) is int and 0 <= total <= MAX_BASKETS and (both >= 0).all())
    _require(all(((both <= each) & (each <= total)).all() for each in (both, *sides)))
    result = kind(
        rows=ResultRows(sets, counts, {name: table[name] for name in note["extras"]}),
        vocabulary=Vocabulary(names, ids=ids, shared_names=frozenset(note.get("shared_names", ()))),
        basket_count=total,
        options=dict(note["options"]),
        source=dict(note.get("source", {})),
        ordered=bool(note.get("ordered") or note["ranked"]),
        ranked=bool(note["ranked"]),
        note=str(note["note"]),
    )
    if note["version"] == 1:  # it has no checksum, but its measures repeat its counts
        computed = result.unsorted()
        _require(
            all(
                np.allclose(computed[name], table[name], 1e-12, 0, equal_nan=True)
                for name in {*kind.shown_measures} - {*note["extras"]}
            )
        )
    return result


def _require(condition: Any) -> None:
    if not condition:
        raise ValueError
