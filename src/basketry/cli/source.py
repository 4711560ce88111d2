"""The flags that say how to read baskets."""

import argparse
from typing import TYPE_CHECKING, Any

from basketry.cli.options import add_flag, given

if TYPE_CHECKING:
    from basketry.core.baskets import Baskets

# Option of `read`: (placeholder, help)
_FLAGS = {
    "layout": ("NAME", "long, baskets, onehot or table (default: found from the file)"),
    "basket": ("COLUMN", "the column that says which basket; repeat for a key of several"),
    "item": ("COLUMN", "the column that says which item"),
    "quantity": ("COLUMN", "netted per basket and item, so that returns cancel purchases"),
    "price": ("COLUMN", "the price of one unit"),
    "customer": ("COLUMN", "whose basket it is"),
    "time": ("COLUMN", "the date or time of a line"),
    "where": ("CONDITION", "keep the lines that pass, such as \"Country = 'France'\""),
    "exclude": ("ITEM", "an item to leave out; repeat for more"),
    "labels": ("FILE", "a table of item ids and their names"),
    "group_items": ("FILE", "a table of items and the groups to count instead"),
    "group_column": ("COLUMN", "the column of that table that has the groups"),
    "item_separator": ("TEXT", "what stands between the items in one cell"),
    "bins": ("N", "ranges that a number column of a table is cut into (default 4; 0 for none)"),
    "date_order": ("ORDER", "dmy, mdy or ymd, for dates such as 01/02/03"),
    "decimal": ("MARK", "a point or a comma, for numbers such as 1,234"),
    "encoding": ("NAME", "needed for any but UTF-8, UTF-16 and cp1252"),
    "separator": ("CHARACTER", "what stands between cells (default: found from the file)"),
    "sheet": ("NAME", "the worksheet, by name or number"),
}
_REPEATED = ("basket", "exclude")


def add_source(parser: argparse.ArgumentParser) -> None:
    """Add the FILE argument (`source`) and the reading flags."""
    parser.add_argument("source", metavar="FILE", help="the baskets, or - for standard input")
    add_reading_flags(parser)


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("reading")
    for name, (placeholder, summary) in _FLAGS.items():
        add_flag(flags, name, placeholder, summary, repeated=name in _REPEATED)
    flags.add_argument(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row names the columns (default: found from the file)",
    )


def read_baskets(options: argparse.Namespace, **overrides: Any) -> "Baskets":
    """Read as the flags say. `overrides` replace them, such as `source=` or `where=`."""
    from basketry.reading.reader import read

    settings = given(options, *_FLAGS, "header") | overrides
    return read(settings.pop("source") if "source" in settings else options.source, **settings)
