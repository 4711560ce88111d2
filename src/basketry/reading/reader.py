"""The one way in: source, table, lines, baskets."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from basketry.core.baskets import Baskets
from basketry.core.recoding import Recoding
from basketry.errors import BasketryError
from basketry.reading.catalogue import Catalogue
from basketry.reading.detect.lists import warn_of_padding
from basketry.reading.naming import groups_for, labelled, look_alikes, without
from basketry.reading.options import DECLARED, ReadOptions, log
from basketry.reading.sources.opening import open_source
from basketry.reading.sources.passwords import without_password
from basketry.reading.sources.storage import is_file
from basketry.reading.table import Table
from basketry.reading.tabular import lines_of_table
from basketry.reading.where import ItemCondition
from basketry.runtime.forking import require_working_polars


def read(
    source: Any,
    *,
    query: str | None = None,
    layout: str | None = None,
    basket: Any = None,
    item: Any = None,
    quantity: Any = None,
    price: Any = None,
    amount: Any = None,
    cost: Any = None,
    rating: Any = None,
    liked: float | None = None,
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
    """Read baskets from files, a database, a table, a matrix or an iterable of iterables.

    What is not given is found from the source, and `.origin` of the result says what was taken.
    Where the source could be read in two ways, the error names the options that settle it.

    >>> read([["tea", "jam", "tea"], ["tea", None]])
    <Baskets: 2 baskets, 2 items>

    Args:
        source: A path ("-" for standard input) or an open file; a list, a folder or a pattern of
            files; a database's file, URL, connection or cursor; a pandas, Polars or Arrow table;
            a NumPy or SciPy matrix; an iterable of baskets; or `Baskets`.
        query: For a database, a SELECT statement or the name of a table.
        layout: "long" (a row per basket and item), "baskets" (a row per basket), "onehot" (a
            column per item) or "table" (each cell becomes the item column=value).
        basket: The column, or list of columns, that says which basket a row belongs to.
        item: The column that holds an item, or a list of items; or several such columns.
        quantity: A column to net per basket and item; only a positive net is a purchase.
            For this and the columns below, "" takes no column even if the header suggests one.
        price: The column with the price of one unit.
        amount: The column with the total of a line, in place of `price`.
        cost: The column with what one unit costs the shop.
        rating: The column with a rating, such as a number of stars.
        liked: The least rating that puts an item in a basket. A line rated lower is only seen.
        customer: The column that says whose basket it is.
        time: The column with the date or time.
        where: An SQL condition on the columns, or those of `labels`, such as "Country = 'France'".
        exclude: Items to leave out. A basket that this empties still counts.
        labels: Names for item ids: a mapping, a file or a table.
        label_column: The column that has the names, in `labels` or else in the source.
        group_items: Groups to count instead of items: a mapping, a file, a table, or the
            name of a column of `labels`.
        group_column: The column of `group_items` that has the groups.
        header: Whether a file's first row names its columns. If not, they are called 1, 2, 3...
        item_separator: What stands between the items in one cell.
        bins: How many quantile ranges the number columns of a "table" are cut into; 0 for none.
        date_order: "dmy", "mdy" or "ymd", for dates such as 01/02/03.
        decimal: "." or ",", for numbers such as 1,234.
        encoding: Needed for any but UTF-8, UTF-16 and cp1252.
        separator: What stands between the cells of a text file.
        sheet: The worksheet, by name or by number from 1.
    """
    options = ReadOptions.among(locals())
    return _read_within_memory(source, options)


def read_steps(source: Any, **options: Any) -> Baskets:
    """For histories, where what one customer took at one time may serve as a basket."""
    return _read_within_memory(source, ReadOptions(**options, for_histories=True))


def as_baskets(source: Any) -> Baskets:
    """For a call that takes whatever `read` takes, but none of its options."""
    with _advice_for_read(source):
        return read(source)


def _read_within_memory(source: Any, options: ReadOptions) -> Baskets:
    require_working_polars()
    try:
        return _read(source, options)
    except MemoryError:
        raise BasketryError(
            "There is not enough memory to read this. Keep fewer lines with `where=`, or read a "
            "part of it."
        ) from None


@contextmanager
def _advice_for_read(source: Any) -> Iterator[None]:
    try:
        yield
    except BasketryError as error:
        if re.search(f"`({'|'.join(DECLARED)})=", message := str(error)):
            shown = repr(source) if isinstance(source, str) and os.path.exists(source) else "source"
            options: dict[str, Any] = next(iter(getattr(error, "choices", ())), {})
            arguments = ", ".join(f"{name}={value!r}" for name, value in options.items()) or "..."
            fix = (
                f"Give such options to read, and pass on its result: bk.read({shown}, {arguments})"
            )
            error.args = (f"{message}\n{fix}",)
        raise


def _read(source: Any, options: ReadOptions) -> Baskets:
    catalogue = None if options.labels is None else Catalogue(options.labels, "labels")
    on_items = ItemCondition(options.where, catalogue) if options.where and catalogue else None
    on_items = on_items if on_items and on_items.is_about_items else None
    for_source = replace(options, where=None) if on_items else options
    opened = source if isinstance(source, Baskets) else open_source(source, for_source)
    if is_table := isinstance(opened, Table):
        if on_items and any(map(opened.matches, on_items.names)):
            on_items, for_source = None, options
        opened = lines_of_table(opened, for_source, catalogue)
    item_column = opened.origin and opened.origin.options.get("item")
    if isinstance(opened, Baskets):
        _require_only_item_options(for_source)
        recoding = Recoding.unchanged(opened.vocabulary)
        baskets = opened.recoded(_named(recoding, options, catalogue, item_column))
    else:
        recoding = _named(opened.recoding, options, catalogue, item_column)
        if opened.origin and opened.origin.options["layout"] == "baskets":
            warn_of_padding(opened.rows, recoding)
        baskets = opened.to_baskets(recoding)
    del opened
    if on_items:
        baskets = on_items.apply(baskets, item_column, options)
    if options.group_items is not None or options.group_column is not None:
        baskets = baskets.group_items(
            groups_for(baskets.vocabulary, options, catalogue, item_column)
        )
    if baskets.origin and (noted := _noted(options)):
        baskets = replace(baskets, origin=baskets.origin.with_options(noted))
    if is_table or (baskets.origin and is_file(source)):
        _report(baskets, options)
    return baskets


def _named(
    recoding: Recoding, options: ReadOptions, catalogue: Catalogue | None, item_column: Any
) -> Recoding:
    if catalogue is not None:
        recoding = labelled(recoding, catalogue, item_column, options)
    return recoding if options.exclude is None else without(recoding, options.exclude)


def _noted(options: ReadOptions) -> dict[str, Any]:
    """The options that were given and are not part of the plan. A table in memory has no name."""
    noted = {name: getattr(options, name) for name in ("query", "liked", "where", "exclude")}
    for name, chooser in (("labels", "label_column"), ("group_items", "group_column")):
        if isinstance(table := getattr(options, name), str | os.PathLike):
            noted[name] = (
                os.fsdecode(table)
                if os.path.exists(table)
                else without_password(os.fsdecode(table))
            )
        if name in noted or table is None:
            noted[chooser] = getattr(options, chooser)
    return {name: value for name, value in noted.items() if value}


def _require_only_item_options(options: ReadOptions) -> None:
    for name, declared in DECLARED.items():
        if getattr(options, name) is not None and not declared.on_items:
            fix = "Use its filter(), or read" if name == "where" else "Read"
            raise BasketryError(
                f"`{name}=` does not apply to Baskets. {fix} the source again with it."
            )


def _report(baskets: Baskets, options: ReadOptions) -> None:
    assert baskets.origin is not None
    log.info(str(baskets.origin))
    if log.isEnabledFor(logging.INFO) and (alike := look_alikes(baskets.vocabulary)):
        log.info(f"Items spelled almost alike stay apart, such as {alike[0]!r} and {alike[1]!r}.")
    if len(baskets) > 3 and baskets.sets.sizes.max() < 2 and not options.for_histories:
        log.warning(
            "No basket has two items. If that is wrong, check `basket=`, `separator=` or "
            "`item_separator=`."
        )
