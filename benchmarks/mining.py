"""basketry against other miners, each in a capped process of its own, in one run."""

import argparse
import json
import math
import secrets
import signal
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks import generate, miners
from benchmarks.harness import best_time, isolated, markdown_table, peak_memory, read_dat
from benchmarks.miners import Job

PYFIM = (miners.pyfim, ("fpgrowth", "eclat", "apriori"))
RUSKET = (miners.rusket, ("eclat", "fpgrowth", "negfin", "fin"))
EFFICIENT = (miners.efficient_apriori, ("",))
# Title: (task, our algorithm, whether we start from Baskets, the peer and its methods)
CONTESTS = {
    "All itemsets, against PyFIM": ("all", "auto", False, *PYFIM),
    "Rules, against PyFIM": ("rules", "auto", False, *PYFIM),
    "Closed itemsets, against PyFIM": ("closed", "auto", False, *PYFIM),
    "Maximal itemsets, against PyFIM": ("maximal", "auto", False, *PYFIM),
    "Apriori, against PyFIM's": ("all", "apriori", False, miners.pyfim, ("apriori",)),
    "All itemsets, against rusket": ("all", "auto", True, *RUSKET),
    "Pairs, against fastapriori": ("pairs", "auto", True, miners.fastapriori, ("",)),
    "All itemsets, against mlxtend": ("all", "auto", True, miners.mlxtend, ("fpgrowth", "apriori")),
    "All itemsets, against efficient-apriori": ("all", "auto", False, *EFFICIENT),
}


@dataclass
class Measurement:
    seconds: float = math.inf
    megabytes: float = math.nan
    figures: tuple = ()
    failure: str = ""
    method: str = ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds baskets/expected.json")
    parser.add_argument("--cap", type=float, default=10, help="seconds allowed for one call")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--sets", nargs="+", help="only these data sets")
    parser.add_argument("--contests", nargs="+", help="only those with one of these in the title")
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the ratios in")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        sets = data_sets(options.data, Path(folder), options.seed)
        sets = {name: each for name, each in sets.items() if name in (options.sets or sets)}
        tables = {
            title: [row(name, *each, contest, options.cap) for name, each in sets.items()]
            for title, contest in CONTESTS.items()
            if any(word in title for word in options.contests or [""])
        }
    print(report(tables, options))
    if options.chart:
        draw(tables, options.chart)


def data_sets(data, folder, seed):
    """{name: (path, minimum count for itemsets, minimum count for rules)}"""
    expected = json.loads((data / "baskets" / "expected.json").read_text())
    sets = {
        name: (data / "baskets" / f"{name}.dat", each["min_count"], each["rules"]["min_count"])
        for name, each in expected.items()
    }
    for name, baskets, *counts in (
        ("generated sparse", generate.shop(300_000, 30_000, 6, seed), 10, 10),
        ("generated long", generate.shop(3_000, 20_000, 150, seed), 270, 420),
        ("generated dense", generate.survey(30_000, 30, seed), 1800, 2700),
    ):
        path = folder / f"{name}.dat"
        lines = (
            " ".join(map(str, basket)) + "\n" for basket in generate.as_lists(baskets) if basket
        )
        path.write_text("".join(lines))
        sets[name] = (path, *counts)
    return sets


def row(name, path, itemset_count, rule_count, contest, cap):
    task, algorithm, from_baskets, peer, methods = contest
    job = Job(task, rule_count if task == "rules" else itemset_count)
    ours, alone = (
        measure(miners.basketry, (algorithm, threads, from_baskets), job, path, 60)
        for threads in (None, 1)
    )
    if ours.failure or alone.figures != ours.figures:
        sys.exit(f"basketry failed on {name}: {ours} {alone}")
    best = Measurement(failure=f"over {cap:g} s")
    for method in methods:  # a later method is stopped once it can no longer be the best
        theirs = measure(peer, method, job, path, min(cap, 1.5 * best.seconds))
        if not theirs.failure and theirs.figures != ours.figures:
            theirs = Measurement(failure=f"other result ({theirs.figures[0]:,} rows)")
        if theirs.seconds < best.seconds or (best.failure and method == methods[0]):
            best = theirs
    ratio = best.seconds / ours.seconds
    if best.failure:
        ratio = f"over {cap / ours.seconds:,.0f}" if best.failure.endswith(" s") else "–"
    result = {
        "Set": name,
        "Rows": ours.figures[0],
        "Peer, s": best.failure or best.seconds,
        "Method": best.method or "–",
        "Ours, s": ours.seconds,
        "One thread, s": alone.seconds,
        "Ratio": ratio,
        "Peer, MB": "–" if best.failure else round(best.megabytes),
        "Ours, MB": round(ours.megabytes),
    }
    print(task, *result.values(), file=sys.stderr)
    return result


_measured = {}


def measure(miner, method, job, path, cap):
    key = miner, method, job, path
    if key not in _measured or (_measured[key][0].failure and _measured[key][1] < cap):
        outcome = isolated(time_miner, miner, method, job, path, cap, seconds=2 * cap + 120)
        failure = f"over {cap:g} s" if outcome.failure == "timed out" else outcome.failure
        _measured[key] = outcome.value or Measurement(failure=failure), cap
    return _measured[key][0]


def time_miner(miner, method, job, path, cap):
    call, figures_of = miner(job, read_dat(path), method)
    signal.setitimer(signal.ITIMER_REAL, cap)  # ends the process
    peak, (seconds, result) = peak_memory(lambda: best_time(call, repeats=1))
    signal.setitimer(signal.ITIMER_REAL, 0)
    figures = tuple(map(int, figures_of(result)))
    del result
    if seconds < 2:
        seconds = min(seconds, best_time(call, budget=1)[0])
    return Measurement(seconds, peak / 1e6, figures, method=str(method))


def geometric_mean(rows):
    ratios = [row["Ratio"] for row in rows if isinstance(row["Ratio"], float)]
    return (
        statistics.geometric_mean(ratios or [math.nan]),
        min(ratios, default=math.nan),
        len(ratios),
    )


def report(tables, options):
    summary = []
    for title, rows in tables.items():
        mean, least, finished = geometric_mean(rows)
        public, *_ = geometric_mean([row for row in rows if not row["Set"].startswith("generated")])
        summary.append(
            {
                "Contest": title,
                "Sets that the peer finished": f"{finished} of {len(rows)}",
                "Least ratio": least,
                "Geometric mean": mean,
                "Of the public sets": public,
            }
        )
    parts = [
        f"Seed {options.seed}; a call is stopped after {options.cap:g} s.",
        markdown_table(summary),
    ]
    parts += [f"#### {title}\n\n{markdown_table(rows)}" for title, rows in tables.items()]
    return "\n\n".join(parts)


def draw(tables, path):
    import matplotlib.pyplot as plt

    plt.rcParams |= {"svg.fonttype": "none", "font.size": 10}
    figure, axes = plt.subplots(figsize=(8, 5), layout="constrained")
    for (title, rows), marker in zip(list(tables.items())[:6], "os^vDX", strict=False):
        ratios = [row["Ratio"] if isinstance(row["Ratio"], float) else math.nan for row in rows]
        axes.plot(ratios, [row["Set"] for row in rows], marker, label=title, alpha=0.85)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xscale="log", xlabel="Times as fast as the peer's best method")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=9)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    main()
