"""Does `reorders` say who will buy an item in the next two weeks better than simple lists do?"""

import logging
from datetime import timedelta

import numpy as np
import polars as pl

import basketry as bk
from benchmarks.harness import data_folder, markdown_table

FORTNIGHT = timedelta(days=14)
SPLITS = 3
FEWEST_BUYERS = 20
RANKINGS = {
    "`reorders`": "probability",
    "Most frequent buyers": "purchases",
    "Latest buyers": "last",
}


def shops(data):
    """The real shops that have customers and dates."""
    logging.getLogger("basketry").setLevel(logging.ERROR)
    grocer = data / "grocer" / "transactions.parquet"
    types = {"group_items": data / "grocer" / "products.parquet", "group_column": "product_type"}
    retail = bk.read(data / "online_retail.csv.gz", item="StockCode")
    return {
        "Online Retail": retail.filter("customer IS NOT NULL"),
        "Grocer, products": bk.read(grocer),
        "Grocer, product types": bk.read(grocer, **types),
    }


def lines_of(baskets):
    """A row for each line, with its customer and item as the baskets label them."""
    owners = baskets.sets.owners
    return pl.DataFrame(
        {
            "basket": owners,
            "customer": baskets.context.customer.gather(owners),
            "item": baskets.vocabulary.names.gather(baskets.sets.codes),
            "time": baskets.lines["time"],
        }
    )


def outcomes(baskets, lines, day):
    """Each earlier buyer of an item, with their scores on `day`, and if they then bought it."""
    pair, days = ["customer", "item"], pl.col("time").dt.date()
    earlier = (
        lines.filter(days <= day)
        .group_by(pair)
        .agg(purchases=days.n_unique(), last=days.max())
        .filter(pl.len().over("item") >= FEWEST_BUYERS)
    )
    later = lines.filter(days > day, days <= day + FORTNIGHT).select(*pair, bought=True).unique()
    listed = bk.reorders(baskets, as_of=day).select(*pair, "probability", "status")
    table = earlier.join(later, pair, how="left").join(listed, pair, how="left")
    return table.with_columns(pl.col("bought").fill_null(False), day=day).sort(pair)


def precision(table, column):
    """The share who bought, of as many of each item's top buyers as did. Ties fall by lot."""
    lot = pl.Series(np.random.default_rng(0).random(len(table)))
    ranked = table.sort(pl.col(column), lot, descending=True, nulls_last=True)
    named = pl.int_range(pl.len()).over("day", "item") < pl.sum("bought").over("day", "item")
    return ranked.filter(named)["bought"].mean()


def measure(baskets, splits=SPLITS):
    lines = lines_of(baskets)
    days = [lines["time"].max().date() - FORTNIGHT * (1 + 3 * split) for split in range(splits)]
    return pl.concat([outcomes(baskets, lines, day) for day in days])


def main():
    ranking, statuses = [], []
    for name, baskets in shops(data_folder()).items():
        table = measure(baskets)
        ranking.append(
            {"Shop": name}
            | {title: f"{precision(table, column):.1%}" for title, column in RANKINGS.items()}
        )
        row = {"Shop": name}
        for status in ("not yet", "due", "lapsed"):
            some = table.filter(status=status)
            row[f"`{status}`"] = f"{some['bought'].mean():.1%} ({some['probability'].mean():.1%})"
        statuses.append(row)
    caption = "The share of each status who bought, with their mean `probability` in brackets:"
    print(f"{markdown_table(ranking)}\n\n{caption}\n\n{markdown_table(statuses)}")


if __name__ == "__main__":
    main()
