"""Where the records of a JSON document are, and where each order has its lines."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from basketry.core.names import fold
from basketry.reading.detect.questions import Choice, question
from basketry.reading.detect.roles import LINE, LINES, columns_like
from basketry.reading.options import ReadOptions

#: The column that numbers orders which have no id.
RECORD_NUMBER = "record"


class Nesting(NamedTuple):
    key: str
    needs_number: bool


def _holds_records(value: Any) -> bool:
    is_list = isinstance(value, list | tuple | np.ndarray)
    return is_list and len(value) > 0 and isinstance(value[0], Mapping)


def records_within(document: Any) -> Any:
    """The one list of records in a document such as {"orders": [...], "page": 1}, or itself."""
    if not isinstance(document, Mapping):
        return document
    lists = {key: value for key, value in document.items() if _holds_records(value)}
    if not lists:
        inner = [each for each in document.values() if isinstance(each, Mapping)]
        found = [within for each in inner if (within := records_within(each)) is not each]
        return found[0] if len(found) == len(inner) == 1 else document
    orders = [value for key, value in lists.items() if columns_like("basket", [key])]
    if len(orders) == 1:
        return orders[0]
    (key, value), *others = lists.items()
    is_one_order = LINES.fullmatch(fold(key)) and not columns_like("basket", list(value[0]))
    return (
        [document]
        if others or (is_one_order and not any(map(_holds_records, value[0].values())))
        else value
    )


def find_nesting(records: Sequence[Mapping[Any, Any]], options: ReadOptions) -> Nesting | None:
    """The list that has each record's lines, if it has one. Others may hold taxes or refunds."""
    sample = records[:1000]
    fields: dict[str, set[str]] = {}
    for record in sample:
        for key, value in record.items():
            if isinstance(key, str) and _holds_records(value):
                fields.setdefault(key, set()).update(map(str, value[0]))
    items = {
        key: [names[p] for p in columns_like("item", [f"{LINE}.{name}" for name in names])]
        for key, names in ((key, sorted(each)) for key, each in fields.items())
    }
    named = [fold(name) for name in options.columns["item"]]
    own_names = list(
        dict.fromkeys(name for record in sample for name in record if name not in fields)
    )
    of_lines = {fold(name) for each in fields.values() for name in each}
    if ({*named} - of_lines) & {*map(fold, own_names)}:
        return None  # the user's item is a column of the records themselves
    found = (
        [key for key in fields if any(name.startswith(fold(key)) for name in named)]
        or [key for key in fields if LINES.fullmatch(fold(key)) and (items[key] or named)]
        or [key for key in fields if items[key] and not columns_like("item", own_names)]
        or [key for key in fields if not columns_like("item", own_names)]
    )
    if len(found) > 1:
        choices = [
            Choice({"item": f"{key}.{(items[key] or sorted(fields[key]))[0]}"})
            for key in found
            if fields[key]
        ]
        raise question("Cannot tell which list has the lines of an order.", choices)
    ids = [own_names[p] for p in columns_like("basket", own_names)]
    ids += [name for name in own_names if fold(name) == "id"]
    has_id = any(all(record.get(name) not in (None, "") for record in sample) for name in ids)
    return Nesting(found[0], not has_id) if found else None
