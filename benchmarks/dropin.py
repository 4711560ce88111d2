"""From a one-hot frame to a frame of rules: basketry.mlxtend against mlxtend's faster miner.

Usage: python -m benchmarks.dropin DATA_FOLDER [SET ...]
"""

import json
import signal
import sys
import time
from importlib import import_module
from itertools import chain

import numpy as np
import pandas as pd
import psutil
from scipy.sparse import csr_matrix

from benchmarks.harness import best_time, data_folder, isolated, markdown_table, read_dat

OURS, THEIRS = "basketry.mlxtend", "mlxtend.frequent_patterns"
CAP_SECONDS, CAP_RATIO, CAP_BYTES = 15, 12, 8e9
# Just under 0.5, so that mlxtend's rounding keeps the rules that lie exactly there.
CONFIDENCE = 0.5 - 1e-9
VIEWERS = ["MIS", "IS", "MS", "MI", "IS"]


def main():
    data = data_folder()
    expected = json.loads((data / "baskets" / "expected.json").read_text())
    jobs = [
        job_row(data / "baskets" / f"{name}.dat", expected[name]["rules"]["min_count"])
        for name in sys.argv[2:] or expected
    ]
    tiny = [tiny_row("five viewers", VIEWERS, 2), tiny_row("40 generated baskets", drawn(), 8)]
    sections = [
        f"Rules at confidence 0.5. mlxtend is stopped at {CAP_BYTES / 1e9:g} GB, or after "
        f"{CAP_SECONDS} s and {CAP_RATIO} times our time; its result is then not compared.",
        markdown_table(jobs),
        "Tiny inputs, once warm.",
        markdown_table(tiny),
        online_retail_memory(data),
    ]
    print("\n\n".join(sections))


def one_hot(baskets, min_count):
    """A dense frame, which mlxtend is quickest on, of only the frequent items, so that it fits."""
    items, codes = np.unique(list(chain.from_iterable(baskets)), return_inverse=True)
    rows = np.repeat(np.arange(len(baskets)), list(map(len, baskets)))
    matrix = csr_matrix((np.ones(len(rows), bool), (rows, codes)))
    frequent = np.flatnonzero(matrix.getnnz(axis=0) >= min_count)
    cells = matrix[:, frequent].toarray(order="F")  # the layout that pandas itself would choose
    return pd.DataFrame(cells, columns=items[frequent].astype(str), copy=False)


def rules_call(library, miner, frame, min_count):
    module, support = import_module(library), (min_count - 0.5) / len(frame)
    return lambda: module.association_rules(
        getattr(module, miner)(frame, support, use_colnames=True), min_threshold=CONFIDENCE
    )


def figures(rules, basket_count):
    """What two frames of rules must agree on, whatever their order."""
    counts = np.rint(rules.support.to_numpy() * basket_count)
    sizes = np.fromiter(map(len, rules.antecedents), int, len(rules))
    return len(rules), counts.sum(), (counts * sizes).sum(), rules.lift.sum()


def require_agreement(ours, theirs):
    if not np.allclose(ours, theirs, rtol=1e-10, atol=0):
        sys.exit(f"The rules differ: {ours} against {theirs}.")


def time_ours(path, min_count):
    frame = one_hot(read_dat(path), min_count)
    rules_call(OURS, "fpgrowth", one_hot(VIEWERS, 2), 2)()  # loads the kernels
    seconds, rules = best_time(rules_call(OURS, "fpgrowth", frame, min_count), 3, budget=10)
    return seconds, figures(rules, len(frame))


def capped(call, cap):
    """The seconds that `call` ran for, and its result or, if it passed a cap, None."""
    start = time.perf_counter()

    def check(*_):
        if time.perf_counter() - start > cap or psutil.Process().memory_info().rss > CAP_BYTES:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise TimeoutError(time.perf_counter() - start)

    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, 0.25, 0.25)
    try:
        result = call()
    except TimeoutError as stopped:
        return stopped.args[0], None
    signal.setitimer(signal.ITIMER_REAL, 0)
    return time.perf_counter() - start, result


def time_theirs(miner, path, min_count, cap, make_rules):
    """The seconds of mining and of making rules, whether the mining ended, and any figures."""
    frame, mlxtend = one_hot(read_dat(path), min_count), import_module(THEIRS)
    support = (min_count - 0.5) / len(frame)
    mining, itemsets = capped(
        lambda: getattr(mlxtend, miner)(frame, support, use_colnames=True), cap
    )
    if itemsets is None or not make_rules:
        return mining, 0, itemsets is not None, None
    splitting, rules = capped(
        lambda: mlxtend.association_rules(itemsets, min_threshold=CONFIDENCE), cap - mining
    )
    return mining, splitting, True, None if rules is None else figures(rules, len(frame))


def job_row(path, min_count):
    """Both of mlxtend's miners give the same itemsets, so its rules are made only once."""
    ours = isolated(time_ours, path, min_count, seconds=300)
    if ours.failure:
        sys.exit(f"basketry on {path.stem}: {ours.failure}")
    seconds, our_figures = ours.value
    cap = max(CAP_SECONDS, CAP_RATIO * seconds)
    mining, faster, splitting, their_figures = cap, "neither finishes", 0, None
    for miner in ("fpgrowth", "apriori"):
        job = miner, path, min_count, mining, not splitting
        timed = isolated(time_theirs, *job, seconds=3 * cap, memory=1.2 * CAP_BYTES).value
        if timed and timed[2]:
            mining, faster = min((mining, faster), (timed[0], miner))
            splitting, their_figures = splitting or timed[1], their_figures or timed[3]
        elif timed and miner == "fpgrowth":  # stopped, perhaps early for its memory
            mining = timed[0]
    if their_figures:
        require_agreement(our_figures, their_figures)
    over, theirs = "" if their_figures else "over ", mining + splitting
    return {
        "Data": path.stem,
        "Min count": min_count,
        "Rules": our_figures[0],
        "basketry, s": seconds,
        "mlxtend, s": f"{over}{theirs:.3g}",
        "Its faster miner": faster,
        "Times as fast": f"{over}{theirs / seconds:.0f}",
    }


def drawn():
    return [np.flatnonzero(row).tolist() for row in np.random.default_rng(0).random((40, 8)) < 0.5]


def tiny_row(name, baskets, min_count):
    frame = one_hot(baskets, 1)

    def fastest(library):
        calls = [rules_call(library, miner, frame, min_count) for miner in ("apriori", "fpgrowth")]
        timed = [best_time(lambda c=call: [c() for _ in range(50)]) for call in calls]
        return min(seconds for seconds, _ in timed) / 50, figures(timed[0][1][0], len(frame))

    (ours, our_figures), (theirs, their_figures) = fastest(OURS), fastest(THEIRS)
    require_agreement(our_figures, their_figures)
    times = {"basketry, ms": 1000 * ours, "mlxtend, ms": 1000 * theirs}
    return {"Data": name, "Rules": our_figures[0], **times, "Times as fast": theirs / ours}


def online_retail_rules(data):
    from basketry.mlxtend import TransactionEncoder, apriori, association_rules

    lines = pd.read_csv(data / "online_retail.csv.gz", dtype={"InvoiceNo": str})
    lines = lines[lines.Quantity > 0].dropna(subset="Description")
    baskets = lines.Description.str.strip().groupby(lines.InvoiceNo).agg(list)
    frame = TransactionEncoder().set_output(transform="pandas").fit_transform(baskets)
    itemsets = apriori(frame, 0.01, use_colnames=True)
    return *frame.shape, len(itemsets), len(association_rules(itemsets, None, min_threshold=0.5))


def online_retail_memory(data):
    outcome = isolated(online_retail_rules, data)
    if outcome.failure:
        sys.exit(f"basketry on Online Retail: {outcome.failure}")
    return (
        "All of Online Retail at 1% ({:,} rows, {:,} columns) gives {:,} itemsets and {:,} rules. "
        "From the CSV file on, the whole process peaks at {:,.0f} MB."
    ).format(*outcome.value, outcome.peak_bytes / 1e6)


if __name__ == "__main__":
    main()
