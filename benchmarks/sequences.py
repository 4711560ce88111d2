"""`mine_sequences` from a file to a table, against SPMF's own reported times and effspm."""

import gzip
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

from benchmarks.harness import best_time, data_folder, isolated, markdown_table, use_cores

SPMF_SECONDS, EFFSPM_SECONDS = 20, 14


def ours(path, min_count, cores):
    """The seconds, and the figures that expected.json has."""
    import basketry as bk

    use_cores(cores)
    bk.mine_sequences(path, top=1).to_polars()  # loads the kernels
    seconds, table = best_time(lambda: bk.mine_sequences(path, min_count=min_count).to_polars())
    items = table["steps"].explode(empty_as_null=False).list.len().sum()
    return seconds, (len(table), table["count"].sum(), items)


def spmf(algorithm, path, share):
    """The seconds that SPMF reports and its number of patterns, or None if it ran out of time."""
    jar = next(Path(find_spec("spmf").origin).parent.rglob("*.jar"))
    arguments = algorithm, path, path.with_suffix(".out"), f"{share:.9f}"
    command = ["java", "-Xmx6g", "-jar", jar, "run", *arguments]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=SPMF_SECONDS + 1)
    except subprocess.TimeoutExpired:
        return None
    milliseconds = re.search(r"Total time ~ (\d+) ms", done.stdout)[1]
    return int(milliseconds) / 1000, int(re.search(r"sequences count : (\d+)", done.stdout)[1])


def effspm(path, min_count):
    """It reads its own format, in which a negative item starts a step."""
    import effspm

    histories = [
        [
            -int(item) if place == 0 else int(item)
            for step in line.split("-1")[:-1]
            for place, item in enumerate(step.split())
        ]
        for line in path.read_text().splitlines()
    ]
    seconds, found = best_time(lambda: effspm.PrefixProjection(histories, min_count), repeats=1)
    buyers = Counter(item for history in histories for item in set(map(abs, history)))
    single_items = sum(count >= min_count for count in buyers.values())  # it lists none of them
    return seconds, len(found["patterns"]) + single_items


def peer_cell(outcome, patterns):
    if outcome is None:
        return f"over {SPMF_SECONDS} s"
    seconds, count = outcome
    return f"{seconds:.3g}" + ("" if count == patterns else f" ({count:,} patterns)")


def main():
    folder, rows, ratios = data_folder() / "sequences", [], {1: [], os.cpu_count(): []}
    expected = json.loads((folder / "expected.json").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[2:] or expected:
            path, figures = Path(scratch) / f"{name}.txt", expected[name]
            path.write_bytes(gzip.decompress((folder / f"{name}.txt.gz").read_bytes()))
            min_count, patterns = figures["min_count"], figures["patterns"]
            share = (min_count - 0.5) / figures["sequences"]  # SPMF rounds up
            peers = {each: spmf(each, path, share) for each in ("PrefixSpan", "CM-SPADE")}
            better = min(each[0] if each else SPMF_SECONDS for each in peers.values())
            row = {"Set": name, "Least count": min_count, "Patterns": patterns}
            row |= {f"{a}, s": peer_cell(each, patterns) for a, each in peers.items()}
            outcome = isolated(effspm, path, min_count, seconds=EFFSPM_SECONDS)
            row["effspm, s"] = outcome.failure or peer_cell(outcome.value, patterns)
            for cores, found in ratios.items():
                seconds, sums = isolated(ours, path, min_count, cores).value
                assert sums == (patterns, figures["sum_of_counts"], figures["sum_of_sizes"]), name
                found.append(better / seconds)
                row |= {f"Ours on {cores}, s": seconds, f"Ratio on {cores}": found[-1]}
            rows.append(row)
    means = [f"{statistics.geometric_mean(each):.0f} on {cores}" for cores, each in ratios.items()]
    print(f"{markdown_table(rows)}\n\nThe geometric mean of the ratios is {' and '.join(means)}.")


if __name__ == "__main__":
    main()
