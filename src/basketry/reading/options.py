"""The options of `read`, checked."""

import logging
from dataclasses import dataclass
from typing import Any

from basketry.core.baskets import MAX_BASKETS
from basketry.core.thresholds import whole_number
from basketry.core.vocabulary import as_list
from basketry.errors import BasketryError, require_choice

LAYOUTS = ("long", "baskets", "onehot", "table")
DETAILS = ("quantity", "price", "customer", "time")

log = logging.getLogger("basketry")


@dataclass
class Options:
    """See `read`. None leaves a choice to be found from the source."""

    layout: str | None = None
    basket: Any = None
    item: Any = None
    quantity: Any = None
    price: Any = None
    customer: Any = None
    time: Any = None
    where: str | None = None
    header: bool | None = None
    item_separator: str | None = None
    bins: int | None = None
    date_order: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        choices = {"layout": LAYOUTS, "date_order": ("dmy", "mdy", "ymd"), "decimal": (".", ",")}
        for name, allowed in choices.items():
            if getattr(self, name) is not None:
                require_choice(name, getattr(self, name), allowed)
        for name in ("where", "item_separator", "encoding", "separator"):
            if (text := getattr(self, name)) is not None and not (isinstance(text, str) and text):
                raise BasketryError(f"`{name}=` must be some text; got {text!r}.")
        if self.header is not None and not isinstance(self.header, bool):
            raise BasketryError(f"`header=` must be True or False; got {self.header!r}.")
        if self.bins is not None:
            self.bins = whole_number(self.bins, "bins", least=0)
        if self.item is not None and self.layout in ("onehot", "table"):
            raise BasketryError(
                f"With `layout={self.layout!r}` the columns give the items; leave out `item=`."
            )
        if self.separator:
            self.separator = {"\\t": "\t", "tab": "\t", "space": " "}.get(
                self.separator, self.separator
            )
            if len(self.separator.encode()) > 1 or self.separator in '"\r\n':
                raise BasketryError(
                    f"`separator=` must be one character such as ; or tab; got {self.separator!r}."
                )

    def columns_for(self, role: str) -> list[Any]:
        """The columns that the user named for a role. The empty text stands for none."""
        named = getattr(self, role)
        return [] if named is None or named is False else [n for n in as_list(named) if n != ""]

    @property
    def named_columns(self) -> list[Any]:
        return [name for role in ("basket", "item", *DETAILS) for name in self.columns_for(role)]

    @property
    def need_columns(self) -> bool:
        return bool(self.named_columns or self.where) or self.layout in ("long", "table")


def check_limit(count: int, noun: str) -> None:
    """Refuse more baskets, items or lines than the kernels can count."""
    if count > MAX_BASKETS:
        raise BasketryError(
            f"The input has {count:,} {noun}, and the limit is {MAX_BASKETS:,}. Read a part of it."
        )
