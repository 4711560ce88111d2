"""Which columns of a table to read, and as what."""

from dataclasses import dataclass, field
from typing import Any

from basketry.errors import BasketryError
from basketry.reading.options import ReadOptions
from basketry.reading.table import Table


@dataclass
class Plan:
    layout: str
    #: The columns that give items, and those that say which basket. With none, a row is a basket.
    items: list[int]
    basket: list[int]
    #: The column for each of `options.DETAILS` that has one.
    details: dict[str, int] = field(default_factory=dict)
    #: Whether one cell holds all the items of a row.
    listed: bool = False
    #: The columns that give each item its name, and its category.
    label: int | None = None
    category: int | None = None
    #: The column with the time of day, where that of "time" has only the day.
    clock: int | None = None
    #: Whether what is true of a whole order stands only on its first line.
    fields_stand_once: bool = False
    #: Why, where the names of the columns do not say.
    reasons: list[str] = field(default_factory=list)

    def options(self, names: list[Any]) -> dict[str, Any]:
        """The options of `read` that would ask for this plan."""
        has_items = self.layout == "long" or self.listed
        columns = {
            "basket": self.basket,
            "item": self.items if has_items else [],
            "label_column": [] if self.label is None else [self.label],
            **{role: [position] for role, position in self.details.items()},
        }
        return {"layout": self.layout} | {
            role: names[positions[0]] if len(positions) == 1 else [names[p] for p in positions]
            for role, positions in columns.items()
            if positions
        }


def named_columns(table: Table, options: ReadOptions, role: str) -> list[int]:
    """The columns that the user gave for `role`."""
    found = [table.find(name, role) for name in options.columns[role]]
    if len(found) > 1 and role not in ("basket", "item"):
        raise BasketryError(f"`{role}=` takes one column; got {getattr(options, role)!r}.")
    return list(dict.fromkeys(found))
