"""The one way in: source, table, lines, baskets."""

from dataclasses import replace
from os import PathLike
from typing import Any

from basketry.core.baskets import Baskets
from basketry.core.recoding import Recoding
from basketry.core.vocabulary import as_list
from basketry.errors import BasketryError
from basketry.reading.lines import Lines
from basketry.reading.naming import labelled, look_alikes, read_mapping, without
from basketry.reading.options import Options, log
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
    customer: Any = None,
    time: Any = None,
    where: str | None = None,
    exclude: Any = None,
    labels: Any = None,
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
        customer: The column that says whose basket it is.
        time: The column with the date or time.
        where: An SQL condition on the columns, such as "Country = 'France' AND Quantity > 1".
        exclude: Items to leave out. A basket that this empties still counts.
        labels: Names for item ids: a mapping, a file or a table.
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
    options = Options(
        layout=layout,
        basket=basket,
        item=item,
        quantity=quantity,
        price=price,
        customer=customer,
        time=time,
        where=where,
        header=header,
        item_separator=item_separator,
        bins=bins,
        date_order=date_order,
        decimal=decimal,
        encoding=encoding,
        separator=separator,
        sheet=sheet,
    )
    if group_column is not None and group_items is None:
        raise BasketryError("`group_column=` needs `group_items=`.")
    require_working_polars()
    exclude = None if exclude is None else as_list(exclude)
    opened = source if isinstance(source, Baskets) else _opened(source, options)
    if isinstance(opened, Baskets):
        baskets = _read_again(opened, options, labels, exclude)
    else:
        lines = lines_of_table(opened, options) if isinstance(opened, Table) else opened
        item_column = lines.origin.options.get("item")
        baskets = lines.to_baskets(_named(lines.recoding, labels, exclude, item_column))
    if group_items is not None:
        item_column = baskets.origin and baskets.origin.options.get("item")
        vocabulary = baskets.vocabulary
        groups = read_mapping(group_items, "group_items", vocabulary, item_column, group_column)
        baskets = baskets.group_items(groups)
    tables = {"labels": labels, "group_items": group_items}
    paths = {name: str(each) for name, each in tables.items() if isinstance(each, str | PathLike)}
    baskets = _noting(baskets, where=where, exclude=exclude, **paths)
    if isinstance(opened, Table):
        _report(baskets)
    return baskets


def _noting(baskets: Baskets, **options: Any) -> Baskets:
    """The baskets, with those `options` that were given added to their origin."""
    given = {name: value for name, value in options.items() if value}
    if not given or baskets.origin is None:
        return baskets
    origin = replace(baskets.origin, options={**baskets.origin.options, **given})
    return replace(baskets, origin=origin)


def _opened(source: Any, options: Options) -> Table | Lines:
    opened = open_file(source, options) if is_file(source) else source
    return opened if isinstance(opened, Table) else open_memory(opened, options)


def _named(recoding: Recoding, labels: Any, exclude: Any, item_column: Any) -> Recoding:
    if labels is not None:
        recoding = labelled(recoding, labels, item_column)
    return recoding if exclude is None else without(recoding, exclude)


def _read_again(baskets: Baskets, options: Options, labels: Any, exclude: Any) -> Baskets:
    if given := [name for name, value in vars(options).items() if value is not None]:
        raise BasketryError(
            f"`{given[0]}=` does not apply to Baskets. Read the source again with it."
        )
    if labels is None and exclude is None:
        return baskets
    return baskets.recoded(_named(Recoding.unchanged(baskets.vocabulary), labels, exclude, None))


def _report(baskets: Baskets) -> None:
    log.info(str(baskets.origin))
    if alike := look_alikes(baskets.vocabulary):
        log.info(f"Items spelled almost alike stay apart, such as {alike[0]!r} and {alike[1]!r}.")
    if len(baskets) > 3 and baskets.sets.sizes.max() < 2:
        log.warning(
            "No basket has two items. If that is wrong, check `basket=`, `separator=` or "
            "`item_separator=`."
        )
