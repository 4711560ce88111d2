"""Each miner behind one interface.

A function here takes a `Job`, its baskets as lists and a method, and does the untimed set-up. It
gives the call to time, and a function that reduces that call's result to figures to compare: the
number of rows and the sums of their counts and sizes.
"""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from benchmarks.harness import use_cores


@dataclass(frozen=True)
class Job:
    task: str  # all, closed, maximal, rules (with one-item consequents) or pairs
    min_count: int
    min_confidence: float = 0.5

    def support(self, lists):
        """Just under the threshold, since some peers lose what lies exactly on it."""
        return (self.min_count - 0.5) / len(lists)


def basketry(job, lists, method):
    """`method` is (algorithm, threads, whether to start from Baskets rather than lists)."""
    import basketry as bk

    algorithm, threads, from_baskets = method
    if threads == 1:
        use_cores(1)
    options = {"algorithm": algorithm, "threads": threads}
    if job.task == "rules":
        mine, sides = bk.mine_rules, ("antecedent", "consequent")
        options |= {"min_confidence": job.min_confidence, "max_consequent": 1}
    else:
        mine, sides = bk.mine_itemsets, ("items",)
        options |= {"min_size": 2, "max_size": 2} if job.task == "pairs" else {"kind": job.task}
    mine([[1, 2, 3], [1, 2], [2, 3]], min_count=1, **options).to_polars()  # loads the kernels
    source = bk.read(lists) if from_baskets else lists

    def figures(table):
        sizes = sum(table[side].list.len().cast(int).sum() for side in sides)
        return len(table), table["count"].sum(), sizes

    return lambda: mine(source, min_count=job.min_count, **options).to_polars(sort=False), figures


def pyfim(job, lists, method):
    import fim

    lists = [*lists, []]  # or it leaves out an item that is in every basket
    options = {"target": job.task[0], "supp": -job.min_count, "report": "a"}
    if job.task == "rules":
        options |= {"conf": 100 * job.min_confidence, "zmin": 2, "mode": "o", "report": "ascl"}

    def figures(rows):
        if job.task == "rules":
            return len(rows), sum(row[2] for row in rows), sum(len(row[1]) + 1 for row in rows)
        return len(rows), sum(row[1] for row in rows), sum(len(row[0]) for row in rows)

    return lambda: getattr(fim, method)(lists, **options), figures


def rusket(job, lists, method):
    import rusket

    frame = _one_hot(lists, job.min_count)
    support = job.support(lists)
    return lambda: rusket.mine(frame, support, method=method), _frame_figures(lists)


def mlxtend(job, lists, method):
    from mlxtend import frequent_patterns

    frame, mine = _one_hot(lists, job.min_count), getattr(frequent_patterns, method)
    return lambda: mine(frame, job.support(lists), use_colnames=True), _frame_figures(lists)


def efficient_apriori(job, lists, _method):
    from efficient_apriori import itemsets_from_transactions

    def figures(result):
        counts = [each for level in result[0].values() for each in level.items()]
        return len(counts), sum(n for _, n in counts), sum(len(items) for items, _ in counts)

    return lambda: itemsets_from_transactions(lists, job.support(lists), max_length=999), figures


def fastapriori(job, lists, _method):
    import pandas as pd
    from fastapriori import find_associations

    owners = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    frame = pd.DataFrame({"basket": owners, "item": list(chain.from_iterable(lists))})
    options = {"min_support": job.support(lists), "sorted_by": None}

    def figures(table):  # it lists each pair in both directions
        return len(table) // 2, int(table["instances"].sum()) // 2, len(table)

    return lambda: find_associations(frame, "basket", "item", **options), figures


def _one_hot(lists, min_count):
    """A frame of just the frequent items, which favours the peer; sparse if dense is over 1 GB."""
    import pandas as pd
    from scipy import sparse

    labels, columns = np.unique(list(chain.from_iterable(lists)), return_inverse=True)
    owners = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    matrix = sparse.csc_array((np.ones(len(owners), bool), (owners, columns)))
    frequent = np.flatnonzero(np.diff(matrix.indptr) >= min_count)
    matrix, names = matrix[:, frequent], labels[frequent].astype(str)
    if len(lists) * len(frequent) > 1e9:
        return pd.DataFrame.sparse.from_spmatrix(matrix, columns=names)
    return pd.DataFrame(matrix.toarray(order="C"), columns=names, copy=False)


def _frame_figures(lists):
    def figures(table):
        counts = np.rint(table["support"].to_numpy() * len(lists))
        itemsets = table["itemsets"]
        sizes = itemsets.map(len) if itemsets.dtype == object else itemsets.list.len()
        return len(table), int(counts.sum()), int(sizes.sum())

    return figures
