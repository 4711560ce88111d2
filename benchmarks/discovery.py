"""The time and memory of `discover` and `related`, beside the time that mining alone takes."""

import json
import sys

import numpy as np
import polars as pl

import basketry as bk
from benchmarks import generate, miners
from benchmarks.calibration import SHOPS, read_shop
from benchmarks.harness import best_time, data_folder, isolated, markdown_table, read_dat

GENERATED_SIZES = (100_000, 1_000_000)
BASKETS_PER_CUSTOMER, STORES = 20, 10
PAIR_COUNT = 7


def generated_shop(size):
    """Generated baskets with prices, and random days, customers and stores."""
    offsets, items = generate.shop(size, 30_000, 10, 0)
    random, owners = np.random.default_rng(0), np.repeat(np.arange(size), np.diff(offsets))
    limits = {"date": 365, "customer": size // BASKETS_PER_CUSTOMER, "store": STORES}
    columns = {name: random.integers(limit, size=size)[owners] for name, limit in limits.items()}
    lines = pl.DataFrame({"basket": owners, "item": items, "price": 1.0 + items % 7, **columns})
    roles = {name: name for name in ("basket", "item", "price", "customer")}
    return bk.read(lines.with_columns(pl.col("date").cast(pl.Date)), time="date", **roles)


def load(folder, source):
    """`source` is a shop's name, a .dat file's, or a number of baskets to generate."""
    if isinstance(source, int):
        return generated_shop(source)
    return read_shop(folder, source) if source in SHOPS else bk.read(folder / "baskets" / source)


def time_discover(folder, source, within):
    """The lines, and the seconds from loaded baskets: as usual, `within` a column, and by lift."""
    baskets, times = load(folder, source), []
    for options in ({}, {"within": within}, {"by": "adjusted_lift"}):
        seconds, findings = best_time(lambda options=options: bk.discover(baskets, **options))
        if not findings.recount(baskets)["count"].equals(findings["count"]) or len(findings) < 50:
            sys.exit(f"discover gave a wrong result on {source}")
        times.append(seconds)
    return len(baskets.sets.codes), *times


def time_pyfim(folder, name, method):
    expected = json.loads((folder / "baskets" / "expected.json").read_text())[name]["rules"]
    job = miners.Job("rules", expected["min_count"], expected["min_confidence"])
    call, figures = miners.pyfim(job, read_dat(folder / "baskets" / f"{name}.dat"), method)
    seconds, rules = best_time(call)
    if figures(rules)[:2] != (expected["rules"], expected["sum_of_counts"]):
        sys.exit(f"PyFIM gave other rules on {name}")
    return seconds


def time_related(folder, name):
    baskets = read_shop(folder, name)
    pairs, _ = best_time(lambda: bk.mine_itemsets(baskets, min_count=PAIR_COUNT, max_size=2))
    seconds, table = best_time(lambda: bk.related(baskets))
    return {
        "Set": name,
        "Items with a partner": table["item"].n_unique(),
        "`related`, s": seconds,
        f"Mining the pairs in {PAIR_COUNT} baskets, s": pairs,
        "Times that": seconds / pairs,
    }


def measured(function, *arguments):
    outcome = isolated(function, *arguments, seconds=120)
    if outcome.failure:
        sys.exit(f"{function.__name__}{arguments}: {outcome.failure}")
    return outcome


def row(folder, name, source, within=None, peer_set=None):
    outcome, peer = measured(time_discover, folder, source, within), None
    lines, usual, controlled, by_lift = outcome.value
    if peer_set:
        methods = ("fpgrowth", "eclat")
        peer = min(measured(time_pyfim, folder, peer_set, each).value for each in methods)
    return {
        "Set": name,
        "Lines": lines,
        "`discover`, s": usual,
        "Also `within` a column, s": controlled if within else "–",
        "PyFIM's rules, s": peer or "–",
        "The slower, times PyFIM's": max(usual, controlled) / peer if peer else "–",
        "By adjusted lift, s": by_lift,
        "Peak of the process, MB": outcome.peak_bytes // 10**6,
    }


def main():
    folder = data_folder()
    bk.discover(generated_shop(2000))  # compiles, outside any figure
    rows = [
        row(folder, "Online Retail", "Online Retail", "Country", "online-retail"),
        row(folder, "Grocer", "Grocer", "store_id"),
        row(folder, "Instacart", "Instacart", peer_set="instacart"),
        row(folder, "retail", "retail.dat", peer_set="retail"),
        *(row(folder, f"generated, {size:,} baskets", size, "store") for size in GENERATED_SIZES),
    ]
    print(markdown_table(rows), end="\n\n", flush=True)
    print(markdown_table([measured(time_related, folder, name).value for name in SHOPS]))


if __name__ == "__main__":
    main()
