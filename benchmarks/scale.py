"""Large jobs: growth with the data, the use of a second thread, and how soon a refusal comes."""

import secrets
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import basketry as bk
from benchmarks import generate
from benchmarks.harness import best_time, data_folder, isolated, markdown_table, use_cores

FORTY = [list(range(40))] * 10


def warm_up():
    for algorithm in ("apriori", "eclat"):
        bk.mine_rules(
            pl.DataFrame({"basket": [1, 1], "item": [1, 2]}), min_count=1, algorithm=algorithm
        )


def write_lines(path, baskets, seed):
    offsets, items = generate.shop(baskets, 100_000, 10.4, seed)
    owners = np.repeat(np.arange(baskets), np.diff(offsets))
    pl.DataFrame({"basket": owners, "item": items}).write_parquet(path)
    return len(items)


def parquet_to_rules(path):
    warm_up()
    seconds, table = best_time(
        lambda: bk.mine_rules(path, min_support=5e-5).to_polars(sort=False), 3, 10
    )
    return seconds, len(table)


def growth(folder, seed):
    for baskets in (500_000, 5_000_000):
        path = folder / f"{baskets}.parquet"
        lines = isolated(write_lines, path, baskets, seed, memory=12e9).value
        job = isolated(parquet_to_rules, path, seconds=300)
        seconds, rules = job.value
        yield {
            "Baskets": baskets,
            "Lines": lines,
            "Rules": rules,
            "Seconds": seconds,
            "Peak, GB": job.peak_bytes / 1e9,
        }


def time_on(cores, mine, baskets, options):
    use_cores(cores)
    timed = best_time(
        lambda: len(mine(baskets, threads=cores, **options).to_polars(sort=False)), 3, 30
    )
    use_cores(None)
    return timed


def second_thread(data, folder, seed):
    sets = data / "baskets"
    jobs = {
        "5 million generated baskets, rules": (
            folder / "5000000.parquet",
            bk.mine_rules,
            {"min_support": 5e-5},
        ),
        "generated survey, all": (
            generate.as_lists(generate.survey(100_000, 40, seed)),
            bk.mine_itemsets,
            {"min_support": 0.06},
        ),
        "chess, closed": (
            sets / "chess.dat",
            bk.mine_itemsets,
            {"min_support": 0.3, "kind": "closed"},
        ),
        "instacart, maximal": (
            sets / "instacart.dat",
            bk.mine_itemsets,
            {"min_count": 2, "kind": "maximal"},
        ),
        "chess, rules": (sets / "chess.dat", bk.mine_rules, {"min_support": 0.68}),
        "chess, Apriori": (
            sets / "chess.dat",
            bk.mine_itemsets,
            {"min_support": 0.45, "algorithm": "apriori"},
        ),
    }
    for name, (source, mine, options) in jobs.items():
        baskets = bk.read(source)
        (one, found), (two, _) = (time_on(cores, mine, baskets, options) for cores in (1, 2))
        yield {"Job": name, "Rows": found, "One thread, s": one, "Two, s": two, "Ratio": one / two}


def time_refusal(source, reading, mine, options):
    warm_up()
    baskets, start = bk.read(source, **reading), time.perf_counter()
    try:
        mine(baskets, **options)
    except bk.TooManyResultsError:
        return time.perf_counter() - start
    raise AssertionError("The job was not refused.")


def refusals(data):
    france = {"basket": "InvoiceNo", "item": "Description", "where": "Country = 'France'"}
    for name, source, reading in (
        ("France at 0.5%", data / "online_retail.csv.gz", france),
        ("40 items together", FORTY, {}),
    ):
        for algorithm in ("eclat", "apriori"):
            options = {"min_support": 0.005, "algorithm": algorithm}
            job = isolated(time_refusal, source, reading, bk.mine_rules, options)
            yield {
                "Refused": name,
                "Algorithm": algorithm,
                "Seconds": job.value,
                "Peak, GB": job.peak_bytes / 1e9,
            }


def main():
    data, seed = data_folder(), secrets.randbelow(10**6)
    with tempfile.TemporaryDirectory() as name:
        tables = growth(Path(name), seed), second_thread(data, Path(name), seed), refusals(data)
        parts = [markdown_table(list(rows)) for rows in tables]
    print("\n\n".join([f"Seed {seed}.", *parts]))


if __name__ == "__main__":
    main()
