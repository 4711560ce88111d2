"""The options of `read`, each declared once. The command's flags and Spark's are made from these.

This module imports nothing heavy, so that `--help` stays quick.
"""

import logging
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from basketry.errors import BasketryError, require_choice

LAYOUTS = ("long", "baskets", "onehot", "table")
DETAILS = ("quantity", "price", "amount", "cost", "rating", "customer", "time")

log = logging.getLogger("basketry")


class Declaration(NamedTuple):
    #: What stands for the value in `--help`. N is a whole number, and nothing is yes or no.
    placeholder: str
    summary: str
    repeated: bool = False
    #: Whether it acts on items, and so also applies to `Baskets` that were read already.
    on_items: bool = False
    #: Where Spark takes it: "files" to open them, "frames" also to mine them, or nowhere.
    on_spark: str = ""


def _option(placeholder: str, summary: str, **traits: Any) -> Any:
    return field(
        default=None, metadata={"declaration": Declaration(placeholder, summary, **traits)}
    )


@dataclass(kw_only=True)
class ReadOptions:
    """See `read`. None leaves a choice to be found from the source."""

    query: str | None = _option("SQL", "for a database: a SELECT statement, or a table's name")
    layout: str | None = _option("NAME", "long, baskets, onehot or table", on_spark="files")
    basket: Any = _option(
        "COLUMN", "says which basket; repeat for a key of several", repeated=True, on_spark="frames"
    )
    item: Any = _option(
        "COLUMN", "says which item; repeat for items from each", repeated=True, on_spark="frames"
    )
    quantity: Any = _option(
        "COLUMN", "netted per basket and item, so that returns cancel", on_spark="frames"
    )
    price: Any = _option("COLUMN", "the price of one unit")
    amount: Any = _option("COLUMN", "the total of a line, in place of a price")
    cost: Any = _option("COLUMN", "what one unit costs the shop")
    rating: Any = _option("COLUMN", "a rating, such as a number of stars")
    liked: Any = _option("RATING", "the least rating that puts an item in a basket")
    customer: Any = _option("COLUMN", "whose basket it is")
    time: Any = _option("COLUMN", "the date or time of a line")
    where: str | None = _option(
        "CONDITION", "keep the lines that pass, such as \"Country = 'France'\"", on_spark="frames"
    )
    exclude: Any = _option(
        "ITEM",
        "an item to leave out; repeat for more",
        repeated=True,
        on_items=True,
        on_spark="frames",
    )
    labels: Any = _option("FILE", "a table of item ids and their names", on_items=True)
    label_column: Any = _option(
        "COLUMN", "the column of names, in that table or in FILE", on_items=True
    )
    group_items: Any = _option(
        "FILE", "a table of groups to count instead, or a column of the labels", on_items=True
    )
    group_column: Any = _option("COLUMN", "that table's column of groups", on_items=True)
    header: bool | None = _option("", "whether the first row names the columns", on_spark="files")
    item_separator: str | None = _option("TEXT", "what stands between the items in one cell")
    bins: int | None = _option("N", "ranges to cut a table's numbers into (default 4; 0 for none)")
    date_order: str | None = _option("ORDER", "dmy, mdy or ymd, for 01/02/03", on_spark="frames")
    decimal: str | None = _option("MARK", "a point or a comma, for 1,234", on_spark="frames")
    encoding: str | None = _option("NAME", "unless UTF-8, UTF-16 or cp1252", on_spark="files")
    separator: str | None = _option("MARK", "what stands between cells", on_spark="files")
    sheet: str | int | None = _option("NAME", "the worksheet, by name or number")
    #: No option of the user's: whether the baskets are to be the steps of histories.
    for_histories: bool = False

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "ReadOptions":
        """Those of a call's `arguments` that are options of reading."""
        return cls(**{name: arguments[name] for name in DECLARED if name in arguments})

    def __post_init__(self) -> None:
        from basketry.core.thresholds import whole_number
        from basketry.core.vocabulary import as_list

        choices = {"layout": LAYOUTS, "date_order": ("dmy", "mdy", "ymd"), "decimal": (".", ",")}
        for name, allowed in choices.items():
            if getattr(self, name) is not None:
                require_choice(name, getattr(self, name), allowed)
        for name in ("query", "where", "item_separator", "encoding", "separator"):
            if (text := getattr(self, name)) is not None and not (isinstance(text, str) and text):
                raise BasketryError(f"`{name}=` must be some text; got {text!r}.")
        if self.header is not None and not isinstance(self.header, bool):
            raise BasketryError(f"`header=` must be True or False; got {self.header!r}.")
        if self.bins is not None:
            self.bins = whole_number(self.bins, "bins", least=0)
        if self.liked is not None:
            self.liked = _rating(self.liked)
        if self.price and self.amount:
            raise BasketryError("Give `price=` for one unit or `amount=` for a line, but not both.")
        if self.item is not None and self.layout in ("onehot", "table"):
            raise BasketryError(
                f"With `layout={self.layout!r}` the columns give the items; leave out `item=`."
            )
        if self.separator:
            self.separator = {"\\t": "\t", "tab": "\t", "space": " "}.get(
                self.separator, self.separator
            )
            if {*self.separator} & {*'"\r\n\0'}:
                raise BasketryError(
                    f"`separator=` must be a mark such as ; or :: or tab; got {self.separator!r}."
                )
        self.exclude = None if self.exclude is None else as_list(self.exclude)
        given = {role: getattr(self, role) for role in ("basket", "item", *DETAILS)}
        #: The columns that the user named for each role. The empty text stands for none.
        self.columns = {
            role: [] if named is None or named is False else [n for n in as_list(named) if n != ""]
            for role, named in given.items()
        }

    @property
    def named_columns(self) -> list[Any]:
        return [name for names in self.columns.values() for name in names]

    @property
    def need_columns(self) -> bool:
        return bool(self.named_columns or self.where or self.liked is not None) or self.layout in (
            "long",
            "table",
        )


def _rating(given: Any) -> float:
    with suppress(TypeError, ValueError):
        if not isinstance(given, bool) and math.isfinite(rating := float(given)):
            return int(rating) if rating.is_integer() else rating
    raise BasketryError(f"`liked=` must be a rating, such as 4; got {given!r}.")


DECLARED: dict[str, Declaration] = {
    each.name: each.metadata["declaration"] for each in fields(ReadOptions) if each.metadata
}
