"""The time and memory of `discover`, beside the time PyFIM takes just to mine the rules."""

import json
import sys

import basketry as bk
from benchmarks import generate, miners
from benchmarks.harness import best_time, data_folder, isolated, markdown_table, read_dat

DATA_SETS = ("online-retail", "instacart", "retail")
GENERATED_SIZES = (100_000, 1_000_000)


def time_discover(source, by):
    """Seconds from loaded baskets. `source` is a path, or a number of baskets to generate."""
    generated = isinstance(source, int)
    baskets = bk.read(
        generate.as_lists(generate.shop(source, 30_000, 10, 0)) if generated else source
    )
    seconds, findings = best_time(lambda: bk.discover(baskets, by=by))
    if not findings.recount(baskets)["count"].equals(findings["count"]) or len(findings) != 100:
        sys.exit(f"discover gave a wrong result on {source}")
    return seconds


def time_pyfim(path, expected, method):
    job = miners.Job("rules", expected["min_count"], expected["min_confidence"])
    call, figures = miners.pyfim(job, read_dat(path), method)
    seconds, rules = best_time(call)
    if figures(rules)[:2] != (expected["rules"], expected["sum_of_counts"]):
        sys.exit(f"PyFIM gave other rules on {path}")
    return seconds


def measured(function, *arguments):
    outcome = isolated(function, *arguments, seconds=120)
    if outcome.failure:
        sys.exit(f"{function.__name__}{arguments}: {outcome.failure}")
    return outcome


def row(name, source, peer_seconds=None):
    usual, by_lift = (measured(time_discover, source, by) for by in ("excess", "adjusted_lift"))
    return {
        "Set": name,
        "`discover`, s": usual.value,
        "PyFIM's rules, s": peer_seconds or "–",
        "Times PyFIM's": usual.value / peer_seconds if peer_seconds else "–",
        "By adjusted lift, s": by_lift.value,
        "Peak of the process, MB": max(usual.peak_bytes, by_lift.peak_bytes) // 10**6,
    }


def main():
    folder = data_folder() / "baskets"
    expected = json.loads((folder / "expected.json").read_text())
    bk.discover(generate.as_lists(generate.shop(2000, 100, 10, 0)))  # compiles, outside any figure
    rows = []
    for name in DATA_SETS:
        path, rules = folder / f"{name}.dat", expected[name]["rules"]
        peer = min(measured(time_pyfim, path, rules, each).value for each in ("fpgrowth", "eclat"))
        rows.append(row(name, path, peer))
    rows += [row(f"generated, {size:,} baskets", size) for size in GENERATED_SIZES]
    print(markdown_table(rows))


if __name__ == "__main__":
    main()
