"""Itemsets and rules in Parquet: the usual columns, every count, and a note of how they were made.

docs/formats.md describes the file. Raise `VERSION` when it changes, and keep older ones readable.
"""

import json
import os
from collections.abc import Mapping
from typing import Any

import polars as pl

from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import as_contiguous, offsets_of
from basketry.output.atomic import atomic_write
from basketry.output.writers import write_parquet

VERSION = 1
_KEY = "basketry"


def write(result: Any, path: str | os.PathLike[str]) -> None:
    note = {
        "version": VERSION,
        "noun": result.noun,
        "sets": list(result.sets),
        "counts": list(result.counts),
        "extras": list(result.extras),
        "basket_count": result.basket_count,
        "options": dict(result.options),
        "ranked": result.ranked,
        "note": result.note,
    }
    table = pl.DataFrame(
        [result[name] for name in dict.fromkeys([*result.columns, *result.counts])]
    )
    with atomic_write(path) as file:
        write_parquet(table, file, {_KEY: json.dumps(note, default=str)})


def read(path: str | os.PathLike[str]) -> tuple[str, dict[str, Any]]:
    """The noun of the result at `path`, and the fields to build it from."""
    try:
        with open(path, "rb") as file:
            note = json.loads(pl.read_parquet_metadata(file)[_KEY])
            if note["version"] > VERSION:
                raise BasketryError(f"{path} was written by a newer basketry. Upgrade to open it.")
            file.seek(0)
            return note["noun"], _fields(pl.read_parquet(file), note)
    except (KeyError, TypeError, json.JSONDecodeError, pl.exceptions.PolarsError):
        raise BasketryError(
            f"{path} is damaged, or holds no itemsets or rules that basketry wrote. "
            "To read baskets, use basketry.read()."
        ) from None


def _fields(table: pl.DataFrame, note: Mapping[str, Any]) -> dict[str, Any]:
    labels = {name: table[name].explode(empty_as_null=False) for name in note["sets"]}
    names = pl.concat([each.unique() for each in labels.values()]).unique().sort()

    def encode(name: str) -> Sets:
        codes = labels[name].replace_strict(names, range(len(names)), return_dtype=pl.Int32)
        return Sets(offsets_of(table[name].list.len().to_numpy()), codes.to_numpy())

    return {
        "sets": {name: encode(name) for name in labels},
        "counts": {name: as_contiguous(table[name].to_numpy(), "int64") for name in note["counts"]},
        "extras": {name: table[name] for name in note["extras"]},
        "vocabulary": Vocabulary(names),
        **{name: note[name] for name in ("basket_count", "options", "ranked", "note")},
    }
