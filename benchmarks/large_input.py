"""Time and peak memory of the whole command on large generated files.

Run: python -m benchmarks.large_input
"""

import gzip
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from pyarrow import parquet

from benchmarks.harness import isolated, markdown_table

ITEMS, BASKET_SIZE = 50_000, 10


def lines(count, chunk, seed):
    """Frames of order and item numbers, with items of skewed popularity."""
    chance, weights = np.random.default_rng(seed), np.arange(1, ITEMS + 1) ** -0.8
    by_share = np.searchsorted(np.cumsum(weights / weights.sum()), np.arange(1 << 22) / (1 << 22))
    for start in range(0, count, chunk):
        orders = np.sort(chance.integers(start, start + chunk, chunk)) // BASKET_SIZE
        yield pl.DataFrame({"order_id": orders, "item": chance.choice(by_share, chunk)})


def write_orders(path, seed):
    order, item = pl.col("order_id"), pl.col("item")
    with open(path, "wb") as file:
        for number, frame in enumerate(lines(20_000_000, 1_000_000, seed)):
            frame.select(
                order + 10**7,
                sku="S" + item.cast(pl.String),
                product_name="Product name " + item.cast(pl.String),
                quantity=pl.int_range(pl.len()).hash() % 5 + 1,
                price=(item % 2000 + 50) / 100,
                customer_id=order.hash() % 200_000,
                date=pl.from_epoch(1_700_000_000 + 15 * order).dt.strftime("%F %T"),
                store=order % 40,
            ).with_columns(pl.col("price").round(2)).write_csv(file, include_header=number == 0)


def write_parquet(path, seed):
    frames = (frame.to_arrow() for frame in lines(250_000_000, 5_000_000, seed))
    with parquet.ParquetWriter(path, (first := next(frames)).schema) as writer:
        writer.write_table(first)
        for table in frames:
            writer.write_table(table)


def write_flags(path, seed):
    flags = np.random.default_rng(seed).random((50_000, 2000), np.float32) < 0.01
    pl.DataFrame(flags.view(np.uint8), [f"thing {n}" for n in range(2000)]).write_csv(path)


def write_bomb(path, _):
    Path(path).write_bytes(gzip.compress(b"tea,jam\n" * (1 << 21)) * 64)


def run(name, path, *arguments):
    started = time.perf_counter()
    command = [sys.executable, "-m", "basketry", arguments[0], path, *arguments[1:]]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return {
        "Job": name,
        "File, MB": path.stat().st_size / 1e6,
        "Outcome": {0: "done", 2: "refused"}.get(process.returncode, "failed"),
        "Seconds": time.perf_counter() - started,
        "Peak, MB": usage.ru_maxrss * 1024 / 1e6,
    }


def main():
    seed, rows = int(np.random.default_rng().integers(10**6)), []
    itemsets = ("itemsets", "--min-support", "0.05%")
    jobs = {
        write_orders: [
            ("20 million lines of CSV to itemsets", *itemsets),
            ("The same, for one store in 40", *itemsets, "--where", "store = 7"),
        ],
        write_parquet: [
            ("250 million lines of Parquet to rules", "rules", "--min-support", "0.01%")
        ],
        write_flags: [("One-hot CSV of 2,000 columns to itemsets", *itemsets)],
        write_bomb: [("A gzip file that unpacks to 1 GiB", *itemsets)],
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data")
        for write, runs in jobs.items():
            isolated(write, path, seed, seconds=600)  # a child's peak starts from its parent's
            rows += [run(name, path, *arguments) for name, *arguments in runs]
    print(f"Seed {seed}.\n\n{markdown_table(rows)}")


if __name__ == "__main__":
    main()
