"""What the name of a column suggests that it holds."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from basketry.core.names import fold

#: What stands for the name of an order's lines in "Order Lines/Product" or "line_items.sku".
LINE = "lineitem"
LINES = re.compile(
    "(order|invoice|sale|purchase|transaction)?(lines?|details|positions)(ids)?"
    "|(line|order|invoice|cart|basket)?(items|products)|lineitem|cart|basket"
)
_ID = "(id|no|nr|num|number|code|key|ref|reference)"
_SALE = "(invoice|order|transaction|trans|txn|basket|receipt|bill|ticket|cart|session|sale|visit)"
THING = "(item|product|article|lineitem|movie|film|book|track|song|page)"
_PERSON = "(customer|cust|user|member|client|household|shopper|buyer|partner|viewer|reviewer)"
_OF_LINE = "(lineitem|orderitem|item|line|product)?"
_WORDS = "(names?|desc|description|title)"
# For each role, folded names from the plainest down.
_NAMES = {
    "basket": (f"{_SALE}{_ID}|tid", f"{_SALE}s?", f"[a-z]*order{_ID}"),
    "name": (
        f"{THING}(s|{_WORDS}|list|set|spurchased|sbought)?|{LINE}(full)?(product|item)(s|{_WORDS})?",
        "description",
    ),
    "code": (
        f"{_OF_LINE}(product)?(sku|stockcode|internalreference|defaultcode){_ID}?",
        f"({LINE}|item)?(product|article|movie|film|book|track|song|page){_ID}s?",
        f"{_OF_LINE}(product)?(upc|ean|gtin|isbn|asin|barcode|variantid|catalogobjectid)",
        f"({LINE})?item{_ID}s?",
        f"{LINE}{_ID}s?",
    ),
    "quantity": (
        "quantity",
        f"(order|{_OF_LINE})(quantity|qty)(ordered|sold|purchased)?",
        f"quantityrefund|({LINE})?productuomqty|(quantity|qty)shipped",
    ),
    "price": (
        f"{_OF_LINE}(unitprice|priceeach|priceperunit|priceunit)",
        f"{_OF_LINE}price",
    ),
    "amount": (
        f"(line|{LINE}|item)(total|amount)|(net|extended)(sales|amount|price)|sales?(value|amount)",
        f"(line|{LINE}|item)(price)?subtotal|totalprice|revenue|sales",
        "grosssales|productsales|subtotal|total|totalamount|amount",
    ),
    # WooCommerce calls what the customer paid for one unit its cost.
    "price or cost": ("itemcost",),
    "cost": (f"{_OF_LINE}(unitcost|costprice|costperitem|costperunit)",),
    "rating": ("(user|book|movie)?rating|stars",),
    "customer": (
        f"{_PERSON}{_ID}",
        _PERSON,
        f"({_PERSON}|billing)?email(billing|address)?",
        f"{_PERSON}name",
    ),
    "time": (
        f"{_SALE}?(datetime|timestamp)",
        f"({_SALE}|purchase)?date|createdat|date(created|order)",
        f"{_SALE}?time",
    ),
    "store": (f"(store|shop|branch|outlet|till|register)({_ID}|name)?",),
    "category": (f"{_OF_LINE}(category|department|aisle)(name)?",),
}
_NAMES["item"] = (*_NAMES["name"], *_NAMES["code"])
_PATTERNS = {role: [*map(re.compile, names)] for role, names in _NAMES.items()}
#: The roles that mark a row of a file as its header.
_HEADER_ROLES = ("basket", "item", "quantity", "price", "customer", "time")
_ROW_LABEL = re.compile(r"id|index|row(id|no|number)?")
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")
_PATH = re.compile(r"(.+?)[./](.+)")


@lru_cache(maxsize=4096)
def meaning(name: str, nested_under: str = "") -> str:
    """The folded name, with one word for whatever an export calls the lines of an order."""
    path = _PATH.fullmatch(name)
    if path and (path[1] == nested_under or LINES.fullmatch(fold(path[1]))):
        return LINE + fold(path[2])
    return fold(name)


@lru_cache(maxsize=4096)
def _ranks(folded: str) -> dict[str, int]:
    """For each role that the name suggests, how plainly it does: 0 is the plainest."""
    found: dict[str, int] = {}
    for role, patterns in _PATTERNS.items():
        for rank, pattern in enumerate(patterns):
            if pattern.fullmatch(folded):
                found.setdefault(role, rank)
    return found


def tiers(role: str, names: Sequence[Any], nested_under: str = "") -> Iterator[list[int]]:
    """The columns whose names suggest `role`, in groups from the plainest down."""
    ranks = [_ranks(meaning(str(name), nested_under)).get(role) for name in names]
    for rank in sorted({each for each in ranks if each is not None}):
        yield [position for position, each in enumerate(ranks) if each == rank]


def columns_like(role: str, names: Sequence[Any], nested_under: str = "") -> list[int]:
    """The columns whose names suggest `role` most plainly."""
    return next(tiers(role, names, nested_under), [])


def roles_in(names: Sequence[Any]) -> set[str]:
    suggested = {role for name in names for role in _ranks(meaning(str(name)))}
    return suggested.intersection(_HEADER_ROLES)


def is_unnamed(name: Any) -> bool:
    return bool(_UNNAMED.fullmatch(str(name).strip()))


def is_row_label(name: Any) -> bool:
    """Whether the name is that of a column that only numbers the rows, as a saved index does."""
    return is_unnamed(name) or bool(_ROW_LABEL.fullmatch(fold(name)))
