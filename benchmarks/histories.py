"""How the time and memory of `mine_sequences`, `follows` and `reorders` grow with the lines."""

import logging
from functools import partial

import polars as pl

import basketry as bk
from basketry.example import shop
from benchmarks.harness import best_time, data_folder, isolated, markdown_table, peak_memory

COPIES = 10
# Name: (call, whether the copies are shuffled). Exact copies have the same sequences and reorders,
# but would repeat every accident until `follows` made a rule of it.
CALLS = {
    "`mine_sequences`, 10%": (partial(bk.mine_sequences, min_support="10%"), False),
    "`mine_sequences`, 1%, gap of 14 days": (
        partial(bk.mine_sequences, min_support="1%", max_size=3, max_gap="14d"),
        False,
    ),
    "`follows`": (bk.follows, True),
    "`reorders`": (bk.reorders, False),
}


def grocer(data, copies, shuffled):
    """Each copy has new customers, whose baskets may be `shuffled` among their dates."""
    lines = pl.read_parquet(data / "grocer" / "transactions.parquet")
    roles = {"basket": "basket_id", "customer": "household_id", "time": "transaction_timestamp"}
    baskets = lines.select(**roles).unique("basket", maintain_order=True)
    parts = [
        baskets.with_columns(
            pl.col("time").shuffle(copy).over("customer") if copy and shuffled else "time"
        )
        .join(lines.select(basket="basket_id", item="product_id"), "basket")
        .with_columns(pl.col("basket", "customer") * copies + copy)
        for copy in range(copies)
    ]
    return bk.read(pl.concat(parts), item="item", **{role: role for role in roles})


def measure(data, copies, name):
    logging.getLogger("basketry").setLevel(logging.ERROR)
    call, shuffled = CALLS[name]
    call(bk.read(shop()))  # loads the kernels
    job = partial(call, grocer(data, copies, shuffled))
    memory, _ = peak_memory(job)
    return best_time(job)[0], memory / 1e6


def main():
    data, rows = data_folder(), []
    for name in CALLS:
        one, many = (isolated(measure, data, n, name, seconds=120).value for n in (1, COPIES))
        rows.append(
            {
                "Call": name,
                "The grocer, s": one[0],
                f"{COPIES} times, s": many[0],
                "Growth in time": many[0] / one[0],
                "The grocer, MB": one[1],
                f"{COPIES} times, MB": many[1],
            }
        )
    print(markdown_table(rows))


if __name__ == "__main__":
    main()
