"""The model file: a ZIP archive of a JSON manifest, the item names, and flat arrays.

docs/recommend.md describes it. Raise `VERSION` when it changes, and keep older ones readable.
"""

import io
import json
import math
import zipfile
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.baskets import MAX_BASKETS
from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import as_contiguous
from basketry.recommend.methods import METHODS
from basketry.recommend.table import RuleTable

VERSION = 1
_FORMAT = "basketry model"
_MANIFEST = "model.json"
_ITEMS = "items.parquet"
_ARRAYS = {
    "item_counts": "<i8",
    "antecedents.offsets": "<i8",
    "antecedents.codes": "<i4",
    "antecedent_counts": "<i8",
    "starts": "<i8",
    "consequents": "<i4",
    "counts": "<i4",
    "weights": "<f4",
    "joint_rules": "<i8",
    "joint_consequents.offsets": "<i8",
    "joint_consequents.codes": "<i4",
    "joint_counts": "<i8",
}
# What the ZIP, JSON and Parquet readers raise when bytes are wrong.
_DAMAGE = (
    zipfile.BadZipFile,
    pl.exceptions.PolarsError,
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True, eq=False)
class Contents:
    method: str
    settings: dict[str, Any]
    vocabulary: Vocabulary
    table: RuleTable


def pack(contents: Contents) -> bytes:
    """The same model always gives the same bytes."""
    vocabulary, table = contents.vocabulary, contents.table
    objects = vocabulary.objects
    manifest = {
        "format": _FORMAT,
        "version": VERSION,
        "method": contents.method,
        "settings": {name: _plain_setting(value) for name, value in contents.settings.items()},
        "basket_count": int(table.basket_count),
        "popularity": table.popularity,
        "labels": None if objects is None else [_to_json(label) for label in objects],
    }
    items, data = io.BytesIO(), io.BytesIO()
    ids = {} if vocabulary.ids is None else {"id": vocabulary.ids}
    pl.DataFrame({"name": vocabulary.names, **ids}).write_parquet(items)
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1))
        archive.writestr(zipfile.ZipInfo(_ITEMS), items.getvalue())
        for name, dtype in _ARRAYS.items():
            archive.writestr(
                zipfile.ZipInfo(name), as_contiguous(attrgetter(name)(table), dtype).tobytes()
            )
    return data.getvalue()


def unpack(data: bytes, name: str) -> Contents:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # Nothing is compressed, so a small file cannot swell to fill the memory.
            _require(all(each.compress_type == zipfile.ZIP_STORED for each in archive.infolist()))
            manifest = json.loads(archive.read(_MANIFEST))
            _require(manifest["format"] == _FORMAT)
            if manifest["version"] <= VERSION:
                return _contents(archive, manifest)
    except _DAMAGE:
        raise BasketryError(
            f"{name} is damaged, or is not a basketry model. Copy it again, or make a model with "
            "`basketry train` or Recommender.save()."
        ) from None
    raise BasketryError(f"{name} was written by a newer basketry. Upgrade to open it.")


def _contents(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> Contents:
    fields: dict[str, Any] = {
        name: as_contiguous(np.frombuffer(archive.read(name), dtype), dtype[1:])
        for name, dtype in _ARRAYS.items()
    }
    for name in ("antecedents", "joint_consequents"):
        fields[name] = Sets(fields.pop(f"{name}.offsets"), fields.pop(f"{name}.codes"))
    table = RuleTable(
        basket_count=int(manifest["basket_count"]),
        popularity=float(manifest["popularity"]),
        additive=METHODS[manifest["method"]].additive,
        **fields,
    )
    items = pl.read_parquet(io.BytesIO(archive.read(_ITEMS)))
    labels = manifest["labels"] and [_from_json(label) for label in manifest["labels"]]
    _require(labels is None or len(labels) == len(items))
    _check(table, len(items))
    vocabulary = Vocabulary(items["name"], labels, items.get_column("id", default=None))
    return Contents(manifest["method"], dict(manifest["settings"]), vocabulary, table)


def _check(table: RuleTable, item_count: int) -> None:
    """Kernels do not check their indices, so no table that points outside itself may pass."""
    rules = Sets(table.starts, table.consequents)
    for sets in (table.antecedents, rules, table.joint_consequents):
        _require(sets.offsets[0] == 0 and sets.offsets[-1] == len(sets.codes))
        _require(_within(sets.offsets, 0, len(sets.codes)) and _within(sets.sizes, 0, item_count))
        _require(_within(sets.codes, 0, item_count - 1))
    _require(_within(table.antecedents.sizes, 1, item_count))
    _require(0 < item_count == len(table.item_counts))
    _require(len(rules) == len(table.antecedents) == len(table.antecedent_counts))
    _require(len(table.counts) == len(rules.codes))
    _require(len(table.weights) == len(rules.codes) * table.additive)
    _require(len(table.joint_rules) == len(table.joint_consequents) == len(table.joint_counts))
    _require(np.isfinite(table.weights).all() and 0 <= table.popularity < math.inf)
    _require(0 <= table.basket_count <= MAX_BASKETS)
    for counts in (table.item_counts, table.antecedent_counts, table.counts, table.joint_counts):
        _require(_within(counts, 0, table.basket_count))


def _within(values: NDArray[Any], least: int, most: int) -> bool:
    return len(values) == 0 or bool(least <= values.min() and values.max() <= most)


def _require(condition: Any) -> None:
    if not condition:
        raise ValueError


def _plain_setting(value: Any) -> Any:
    """A threshold may be a Fraction or a Decimal, whose text stands for it exactly."""
    value = value.item() if isinstance(value, np.integer) else value
    return value if isinstance(value, int | float) else str(value)


def _to_json(label: Any) -> Any:
    if isinstance(label, tuple):
        return [_to_json(part) for part in label]
    label = label.item() if isinstance(label, np.generic) else label
    if label is None or isinstance(label, str | int | float):
        return label
    raise BasketryError(
        f"Cannot save the item {label!r}. Turn the items into text, numbers or tuples of those."
    )


def _from_json(value: Any) -> Any:
    label = tuple(map(_from_json, value)) if isinstance(value, list) else value
    hash(label)  # refuses a JSON object
    return label
