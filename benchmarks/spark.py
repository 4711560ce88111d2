"""basketry.spark against MLlib's FPGrowth, and on a job that is larger than the driver's memory.

python -m benchmarks.spark DATA_FOLDER [speed|large]
"""

import json
import os
import sys
import tempfile
import threading
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import generate
from benchmarks.harness import best_time, data_folder, isolated, markdown_table

SETS = ("connect", "retail", "instacart")
MLLIB_SECONDS = 45
PARTS, BASKETS_PER_PART, ITEMS, MEAN_SIZE = 60, 200_000, 50_000, 10
LARGE_SUPPORT = "0.001%"
DRIVER_MEGABYTES = 512


def start(settings):
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = settings | {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
    }
    return SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()


def totals(itemsets, count):
    """The number of itemsets, and the sums of their counts and sizes. It reads every row."""
    return tuple(itemsets.selectExpr("count(*)", f"sum({count})", "sum(size(items))").first())


def ours(baskets, **threshold):
    from basketry.spark import mine_itemsets

    itemsets = mine_itemsets(baskets, item="items", **threshold)
    found = totals(itemsets, "count")
    itemsets.unpersist()
    return found


def mllib(baskets, support):
    """Its totals, or None if it was stopped at the time cap."""
    from pyspark.ml.fpm import FPGrowth

    context, stopped = baskets.sparkSession.sparkContext, threading.Event()
    context.setInterruptOnCancel(True)
    timer = threading.Timer(MLLIB_SECONDS, lambda: (stopped.set(), context.cancelAllJobs()))
    timer.start()
    try:
        return totals(FPGrowth(minSupport=support).fit(baskets).freqItemsets, "freq")
    except Exception:
        if not stopped.is_set():
            raise
        return None
    finally:
        timer.cancel()


def speed(folder):
    """From cached baskets to the totals of every itemset, in one warm session."""
    expected = json.loads((folder / "baskets" / "expected.json").read_text())
    spark, rows = start({"spark.driver.memory": "6g"}), []
    for name in SETS:
        lines = spark.read.text(str(folder / "baskets" / f"{name}.dat"))
        baskets = lines.selectExpr("cast(split(trim(value), ' ') AS array<int>) AS items")
        baskets = baskets.repartition(spark.sparkContext.defaultParallelism).cache()
        least, total = expected[name]["min_count"], baskets.count()
        right = tuple(
            expected[name]["all"][k] for k in ("itemsets", "sum_of_counts", "sum_of_sizes")
        )
        if not rows:  # load the workers and warm the JVM, for both
            ours(baskets, min_support=0.97), mllib(baskets, 0.97)
        seconds, found = best_time(partial(ours, baskets, min_count=least), 5, 12)
        peer_seconds, theirs = best_time(partial(mllib, baskets, (least - 0.5) / total), 5, 12)
        if found != right or theirs not in (right, None):
            sys.exit(f"{name}: expected {right}, but got {found} and from MLlib {theirs}")
        over = "" if theirs else "over "
        rows.append(
            {
                "Data": name,
                "Least count": least,
                "Itemsets": found[0],
                "basketry (s)": seconds,
                "MLlib (s)": f"{over}{peer_seconds:.1f}",
                "Speed-up": f"{over}{peer_seconds / seconds:.1f}x",
            }
        )
        tracker = spark.sparkContext.statusTracker()
        while any(executor.numRunningTasks for executor in tracker.getExecutorInfos()):
            time.sleep(0.2)  # a cancelled task may run on, and would slow the next set
    spark.stop()
    return rows


def write_baskets(folder):
    """Generated parts that share their items' popularity. Gives their size and right totals."""
    import polars as pl

    import basketry as bk
    from basketry.core.sets import Sets
    from basketry.core.vocabulary import Vocabulary

    names, parts, size = pa.array([f"product {item:06}" for item in range(ITEMS)]), [], 0
    for seed in range(PARTS):
        offsets, items = generate.shop(BASKETS_PER_PART, ITEMS, MEAN_SIZE, seed)
        ranks = np.argsort(np.argsort(-np.bincount(items, minlength=ITEMS)))[items]
        table = pa.table({"items": pa.ListArray.from_arrays(offsets, names.take(ranks))})
        pq.write_table(table, folder / f"{seed}.parquet")
        parts.append(Sets(offsets, ranks))
        size += table.nbytes
    baskets = bk.Baskets(Sets.concatenate(parts), Vocabulary(pl.Series(names)))
    found = bk.mine_itemsets(baskets, min_support=LARGE_SUPPORT)
    sizes = baskets.sets.sizes
    facts = {
        "Baskets": len(baskets),
        "Lines": int(sizes.sum()),
        "Input in Arrow (MB)": size / 1e6,
        "Items in all prefixes, per basket": float(np.mean(sizes * (sizes + 1) / 2)),
        "Itemsets": len(found),
    }
    return facts, (len(found), int(found["count"].sum()), len(found.sets["items"].codes))


def mine_under_the_cap(folder):
    """The totals, and the most memory that any Python worker used."""
    settings = {
        "enabled": "true",
        "dir": str(folder),
        "compress": "false",
        "rolling.enabled": "false",
    }
    settings = {f"spark.eventLog.{name}": value for name, value in settings.items()}
    spark = start(settings | {"spark.driver.memory": f"{DRIVER_MEGABYTES}m"})
    found = ours(spark.read.parquet(str(folder / "*.parquet")), min_support=LARGE_SUPPORT)
    workers = [each for each in psutil.Process().children(True) if "python" in each.name()]
    statuses = [Path(f"/proc/{worker.pid}/status").read_text() for worker in workers]
    spark.stop()
    return found, max(int(status.split("VmHWM:")[1].split()[0]) * 1024 for status in statuses)


def shuffled_to_groups(folder):
    """The bytes that each task of the largest shuffle read, from Spark's event log."""
    stages = defaultdict(list)
    for line in next(folder.glob("local-*")).read_text().splitlines():
        if read := json.loads(line).get("Task Metrics", {}).get("Shuffle Read Metrics"):
            stages[json.loads(line)["Stage ID"]].append(read["Local Bytes Read"])
    return np.array(max(stages.values(), key=sum))


def large():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        facts, right = write_baskets(folder)
        outcome = isolated(
            mine_under_the_cap, folder, seconds=3000, memory=DRIVER_MEGABYTES * 2**20
        )
        if outcome.failure or outcome.value[0] != right:
            sys.exit(f"The large job gave {outcome.failure or outcome.value[0]}, not {right}")
        read = shuffled_to_groups(folder)
    facts |= {
        "Cap on the JVM's heap, and on the Python driver (MB)": DRIVER_MEGABYTES * 2**20 / 1e6,
        "Python driver at its peak (MB)": outcome.peak_bytes / 1e6,
        "Largest Python worker at its peak (MB)": outcome.value[1] / 1e6,
        "Groups": len(read),
        "Shuffle (MB)": float(read.sum() / 1e6),
        "Shuffle per basket (bytes)": float(read.sum() / facts["Baskets"]),
        "Largest group (MB)": float(read.max() / 1e6),
        "Largest group over the mean": float(read.max() / read.mean()),
        "Whole run (s)": outcome.seconds,
    }
    return [{"Generated job": name, "": value} for name, value in facts.items()]


if __name__ == "__main__":
    folder, chosen = data_folder(), sys.argv[2:] or ["speed", "large"]
    if "speed" in chosen:
        print(markdown_table(speed(folder)), end="\n\n", flush=True)
    if "large" in chosen:
        print(markdown_table(large()))
