"""The one way in: source, table, lines, baskets."""

from dataclasses import replace
from os import PathLike
from typing import Any

from basketry.core.baskets import Baskets
from basketry.core.origin import Origin
from basketry.core.recoding import Recoding
from basketry.errors import BasketryError
from basketry.reading.lines import Lines
from basketry.reading.naming import labelled, look_alikes, read_mapping, without
from basketry.reading.options import DECLARED, ReadOptions, log
from basketry.reading.sources.files import is_file, open_file
from basketry.reading.sources.memory import open_memory
from basketry.reading.table import Table
from basketry.reading.tabular import lines_of_table
from basketry.runtime.forking import require_working_polars


def read(
    source: Any,
    *,
    layout: str | None = None,
    basket: Any = None,
    item: Any = None,
    quantity: Any = None,
    price: Any = None,
    amount: Any = None,
    cost: Any = None,
    customer: Any = None,
    time: Any = None,
    where: str | None = None,
    exclude: Any = None,
    labels: Any = None,
    label_column: Any = None,
    group_items: Any = None,
    group_column: Any = None,
    header: bool | None = None,
    item_separator: str | None = None,
    bins: int | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | int | None = None,
) -> Baskets:
    """Read baskets from a file, a table, a matrix or an iterable of iterables.

    What is not given is found from the source, and `.origin` of the result says what was taken.
    Where the source could be read in two ways, the error names the options that settle it.

    >>> read([["tea", "jam", "tea"], ["tea", None]])
    <Baskets: 2 baskets, 2 items>

    Args:
        source: A path ("-" for standard input) or an open file; a pandas, Polars or Arrow table;
            a NumPy or SciPy matrix; an iterable of baskets; or `Baskets`.
        layout: "long" (a row per basket and item), "baskets" (a row per basket), "onehot" (a
            column per item) or "table" (each cell becomes the item column=value).
        basket: The column, or list of columns, that says which basket a row belongs to.
        item: The column that holds an item, or a list of items.
        quantity: A column to net per basket and item; only a positive net is a purchase.
            For this and the next three, "" takes no column even if the header suggests one.
        price: The column with the price of one unit.
        amount: The column with the total of a line, in place of `price`.
        cost: The column with what one unit costs the shop.
        customer: The column that says whose basket it is.
        time: The column with the date or time.
        where: An SQL condition on the columns, such as "Country = 'France' AND Quantity > 1".
        exclude: Items to leave out. A basket that this empties still counts.
        labels: Names for item ids: a mapping, a file or a table.
        label_column: The column of `labels` that has the names.
        group_items: Groups to count instead of items: a mapping, a file or a table.
        group_column: The column of `group_items` that has the groups.
        header: Whether a file's first row names its columns. If not, they are called 1, 2, 3...
        item_separator: What stands between the items in one cell.
        bins: How many quantile ranges the number columns of a "table" are cut into; 0 for none.
        date_order: "dmy", "mdy" or "ymd", for dates such as 01/02/03.
        decimal: "." or ",", for numbers such as 1,234.
        encoding: Needed for any but UTF-8, UTF-16 and cp1252.
        separator: The character between the cells of a text file.
        sheet: The worksheet, by name or by number from 1.
    """
    options = ReadOptions.among(locals())
    require_working_polars()
    opened = source if isinstance(source, Baskets) else _opened(source, options)
    if isinstance(opened, Baskets):
        _require_only_item_options(options)
        baskets = opened.recoded(_named(Recoding.unchanged(opened.vocabulary), options, None))
    else:
        lines = lines_of_table(opened, options) if isinstance(opened, Table) else opened
        baskets = lines.to_baskets(_named(lines.recoding, options, lines.origin))
    if group_items is not None:
        item_column = baskets.origin and baskets.origin.options.get("item")
        vocabulary = baskets.vocabulary
        groups, _ = read_mapping(group_items, "group_items", vocabulary, item_column, group_column)
        baskets = baskets.group_items(groups)
    tables = {"labels": labels, "group_items": group_items}
    paths = {name: str(each) for name, each in tables.items() if isinstance(each, str | PathLike)}
    noted = {"where": where, "exclude": options.exclude, **paths}
    if baskets.origin and any(noted.values()):
        baskets = replace(baskets, origin=baskets.origin.with_options(noted))
    if isinstance(opened, Table):
        _report(baskets)
    return baskets


def _opened(source: Any, options: ReadOptions) -> Table | Lines:
    opened = open_file(source, options) if is_file(source) else source
    return opened if isinstance(opened, Table) else open_memory(opened, options)


def _named(recoding: Recoding, options: ReadOptions, origin: Origin | None) -> Recoding:
    if options.labels is not None:
        recoding = labelled(
            recoding, options.labels, origin and origin.options.get("item"), options.label_column
        )
    return recoding if options.exclude is None else without(recoding, options.exclude)


def _require_only_item_options(options: ReadOptions) -> None:
    for name, declared in DECLARED.items():
        if getattr(options, name) is not None and not declared.on_items:
            fix = "Use its filter(), or read" if name == "where" else "Read"
            raise BasketryError(
                f"`{name}=` does not apply to Baskets. {fix} the source again with it."
            )


def _report(baskets: Baskets) -> None:
    log.info(str(baskets.origin))
    if alike := look_alikes(baskets.vocabulary):
        log.info(f"Items spelled almost alike stay apart, such as {alike[0]!r} and {alike[1]!r}.")
    if len(baskets) > 3 and baskets.sets.sizes.max() < 2:
        log.warning(
            "No basket has two items. If that is wrong, check `basket=`, `separator=` or "
            "`item_separator=`."
        )
