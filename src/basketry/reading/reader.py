"""Read baskets from a file, a frame or an iterable."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from basketry.core.baskets import Baskets
from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary, as_list, clean_text
from basketry.errors import BasketryError
from basketry.kernels.arrays import Rows, offsets_of
from basketry.kernels.lines import merge_repeats
from basketry.kernels.objects import intern


def read(source: Any, **options: Any) -> Baskets:
    """Read baskets from a file, a frame or an iterable."""
    if isinstance(source, Baskets):
        return source
    if isinstance(source, str | os.PathLike):
        if not Path(source).is_file():
            raise BasketryError(f"There is no file {source}.")
        if Path(source).suffix != ".dat":
            return _long(_frame(source), **options)
        source = [line.split() for line in Path(source).read_text().splitlines() if line.strip()]
    elif hasattr(source, "columns"):
        return _long(pl.DataFrame(source), **options)
    interned = intern(list(map(list, source)))
    assert interned
    rows, labels = interned
    excluded = as_list(options.get("exclude") or [])
    labels = [clean_text(label) if isinstance(label, str) else label for label in labels]
    names = sorted({x for x in labels if x is not None and x == x and x not in ["", *excluded]})
    code_of = {name: code for code, name in enumerate(names)}
    recode = np.array([code_of.get(label, -1) for label in labels], np.int32)
    sets = Rows(np.zeros_like(rows.offsets), np.empty_like(rows.codes))
    merge_repeats(rows, recode, np.full(len(names), -1, np.int32), sets, np.empty(0, np.int32))
    return Baskets(Sets(sets.offsets, sets.codes[: sets.offsets[-1]]), Vocabulary(pl.Series(names)))


def _frame(path: Any) -> pl.DataFrame:
    if Path(path).suffix == ".xlsx":
        return pl.read_excel(path, infer_schema_length=None)
    if Path(path).suffix == ".parquet":
        return pl.read_parquet(path)
    return pl.read_csv(path, infer_schema_length=None, try_parse_dates=True)


def _long(frame: pl.DataFrame, **options: Any) -> Baskets:
    def role(name: str, *usual: str) -> Any:
        return options.get(name) or next((c for c in usual if c in frame.columns), None)

    basket, item = as_list(role("basket", "Invoice", "InvoiceNo")), role("item", "Item")
    quantity, price = role("quantity", "Quantity"), role("price", "Price", "UnitPrice")
    customer = role("customer", "Customer", "CustomerID")
    time = role("time", "Date", "InvoiceDate", "timestamp")
    if options.get("where"):
        frame = frame.filter(pl.sql_expr(options["where"]))
    if frame[item].dtype == pl.String:
        frame = frame.with_columns(pl.col(item).str.strip_chars())
    amount = pl.col(quantity) if quantity else pl.col(item).is_not_null().cast(int)
    when = pl.col(time) if time else pl.lit(None)
    lines = (
        frame.drop_nulls(item)
        .group_by(*basket, item, maintain_order=True)
        .agg(
            _net=amount.sum(),
            _spend=(amount * (pl.col(price) if price else 0)).sum(),
            _customer=pl.col(customer or item).first(),
            _time=(pl.from_epoch(when) if time and frame[time].dtype.is_integer() else when).min(),
        )
        .filter(pl.col("_net") > 0)
        .with_columns(_basket=pl.struct(basket).rank("dense") - 1)
        .sort("_basket", maintain_order=True)
    )
    firsts = lines.unique("_basket", keep="first", maintain_order=True)
    lines = lines.filter(~pl.col(item).cast(str).is_in(as_list(options.get("exclude") or [])))
    names, ids = lines[item].unique().sort(), None
    if options.get("labels"):
        named = _frame(options["labels"])
        name_of = dict(zip(named[:, 0], named[:, 1], strict=True))
        texts = pl.Series([name_of[each] for each in names])
        shared = zip(texts, names, texts.is_duplicated(), strict=True)
        texts = pl.Series([f"{text} [{each}]" if twice else text for text, each, twice in shared])
        names, ids = texts.sort(), names[texts.arg_sort()]
    codes = lines[item].replace_strict(names if ids is None else ids, np.arange(len(names)))
    sizes = np.bincount(lines["_basket"].to_numpy(), minlength=len(firsts))
    customers = (firsts["_customer"].rank("dense").cast(pl.Int32) - 1).fill_null(-1)
    return Baskets(
        Sets(offsets_of(sizes), codes.to_numpy()),
        Vocabulary(names, ids=ids),
        customers.to_numpy(writable=True) if customer else None,
        lines["_spend"].cast(float).to_numpy(writable=True) if price else None,
        lines["_time"].cast(pl.Datetime("us")).to_numpy(writable=True) if time else None,
        firsts.select(basket),
    )
