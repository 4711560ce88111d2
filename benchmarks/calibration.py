"""Does `discover` stay quiet on noise, find what was planted, and hold up on later data?"""

from dataclasses import replace
from functools import partial

import numba
import numpy as np
import polars as pl
from scipy import sparse

import basketry as bk
from basketry import adjust, compare, discover, substitutes
from basketry.core.sets import Sets
from benchmarks.harness import data_folder, markdown_table, read_dat

DATA_SETS = ("online-retail", "instacart", "retail")
RUNS = 20
PLANTED_SHARE, PLANTED_CONFIDENCE = 0.003, 0.3
PLANTED_PER_RUN, PLANTING_RUNS = 10, 4


def shuffled(baskets, seed, rounds=12):
    """Baskets with the same sizes and item counts, and no association left."""
    codes = baskets.sets.codes.copy()
    _trade(baskets.sets.offsets, codes, len(baskets.vocabulary), rounds, seed)
    return bk.Baskets(Sets(baskets.sets.offsets, codes), baskets.vocabulary)


@numba.njit(cache=True)
def _trade(offsets, codes, item_count, rounds, seed):
    """The Curveball method: two baskets pool the items that they do not share, and deal them out.

    Partners are the baskets of random lines, so that large baskets trade as often as they need to.
    """
    np.random.seed(seed)
    owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    holders, free = np.zeros(item_count, np.int8), np.empty(2 * item_count, np.int64)
    for turn in range(rounds * (len(offsets) - 1) // 2):
        one, other = turn % (len(offsets) - 1), owners[np.random.randint(len(owners))]
        for basket in (one, other):
            for line in range(offsets[basket], offsets[basket + 1]):
                holders[codes[line]] += 1
        count = 0
        for basket in (one, other):
            for line in range(offsets[basket], offsets[basket + 1]):
                free[count] = line
                count += holders[codes[line]] == 1
                holders[codes[line]] = 0
        for place in range(1, count):
            here, there = free[place], free[int(np.random.random() * (place + 1))]
            codes[here], codes[there] = codes[there], codes[here]


def with_lines(baskets, holders_by_item):
    """The baskets as item codes, with each item added to the baskets listed for it."""
    added = [np.full(len(holders), item) for item, holders in holders_by_item]
    owners = np.concatenate([baskets.sets.owners, *(holders for _, holders in holders_by_item)])
    lines = pl.DataFrame({"basket": owners, "item": np.concatenate([baskets.sets.codes, *added])})
    return bk.read(lines, basket="basket", item="item")


def plant_in_new_items(baskets, random, antecedent_size, count=PLANTED_PER_RUN):
    """Baskets with rules among new items, and those rules as lists that end in the consequent.

    Each item of a two-item antecedent is also in as many baskets again without the other.
    """
    side = round(PLANTED_SHARE * len(baskets))
    both, holders = round(PLANTED_CONFIDENCE * side), []
    for _ in range(count):
        left, right, *alone = np.split(random.choice(len(baskets), 4 * side, replace=False), 4)
        holders += [left] if antecedent_size == 1 else [np.append(left, each) for each in alone]
        holders.append(np.append(left[:both], right[both:]))
    items = len(baskets.vocabulary) + np.arange(len(holders))
    planted = with_lines(baskets, list(zip(items, holders, strict=True)))
    return planted, items.reshape(count, -1).tolist()


def plant_in_own_items(baskets, random, antecedent_size, count=PLANTED_PER_RUN):
    """The same with the data's own items, wherever the shuffle has put the antecedent.

    That is mostly in the largest baskets, where the consequent is least surprising.
    """
    sets, side = baskets.sets, PLANTED_SHARE * len(baskets)
    matrix = sparse.csr_array((np.ones(len(sets.codes)), sets.codes, sets.offsets)).tocsc()
    rare = random.permutation(np.flatnonzero(abs(baskets.item_counts - side) < side / 8))
    antecedents = rare[count:, None]
    if antecedent_size == 2:
        common = np.flatnonzero(baskets.item_counts > 2 * side)
        together = (matrix[:, common].T @ matrix[:, common]).toarray()
        antecedents = random.permutation(
            common[np.argwhere(np.triu(abs(together - side) < side / 8))]
        )
    rules, additions = np.column_stack([antecedents[:count], rare[:count]]).tolist(), []
    for *left, right in rules:
        holders = random.permutation(np.flatnonzero(matrix[:, left].sum(axis=1) == len(left)))
        additions.append((right, holders[: round(PLANTED_CONFIDENCE * len(holders))]))
    return with_lines(baskets, additions), rules


PLANTINGS = {
    "A → C, new items": partial(plant_in_new_items, antecedent_size=1),
    "A, B → C, new items": partial(plant_in_new_items, antecedent_size=2),
    "A → C, own items": partial(plant_in_own_items, antecedent_size=1),
    "A, B → C, own items": partial(plant_in_own_items, antecedent_size=2),
}


def is_found(rule, findings):
    """A pair may be found in either direction; a longer rule only as it was planted."""
    found = [finding.antecedent + finding.consequent for finding in findings]
    return rule in found or (len(rule) == 2 and rule[::-1] in found)


def calibration(baskets):
    random = np.random.default_rng(0)
    rules = pairs = either = halves = 0
    found = {kind: [] for kind in PLANTINGS}
    noise = baskets
    for run in range(RUNS):
        noise = shuffled(noise, seed=run, rounds=12 if run else 36)
        spoke = len(discover(noise)) > 0, len(substitutes(noise)) > 0
        rules, pairs, either = rules + spoke[0], pairs + spoke[1], either + any(spoke)
        first, second = np.array_split(random.permutation(len(baskets)), 2)
        halves += len(compare(baskets.take(first), baskets.take(second))) > 0
        for kind, plant in PLANTINGS.items() if run < PLANTING_RUNS else ():
            planted, truth = plant(noise, random)
            findings = discover(planted)
            found[kind] += [is_found(rule, findings) for rule in truth]
    return {
        "Shuffles with a rule": f"{rules} of {RUNS}",
        "Shuffles with a substitute": f"{pairs} of {RUNS}",
        "Shuffles with either": f"{either} of {RUNS}",
        "Random halves that differ": f"{halves} of {RUNS}",
        **{f"Planted {kind}": f"{sum(hits)} of {len(hits)}" for kind, hits in found.items()},
    }


def time_split(folder):
    """A rule holds up if, later on, it passes the same test, corrected for the 100 rules."""
    sales = bk.read(
        folder / "online_retail.csv.gz",
        basket="InvoiceNo",
        item="StockCode",
        quantity="Quantity",
        customer="CustomerID",
        time="InvoiceDate",
    )
    sales = sales.take(np.flatnonzero(sales.sets.sizes))
    order = np.argsort(sales.lines["time"][sales.sets.offsets[:-1]], kind="stable")
    earlier, later = map(sales.take, np.array_split(order, 2))
    contenders = {
        "`discover`": discover(earlier),
        "`discover`, without customers": discover(replace(earlier, customers=None)),
        "`discover` by adjusted lift": discover(earlier, by="adjusted_lift"),
    }
    for support in ("0.3%", "0.5%", "1%"):
        mined = bk.mine_rules(earlier, min_support=support, max_size=3, max_consequent=1)
        contenders[f"Lift, at a support of {support}"] = mined.best(100)
    for name, rules in contenders.items():
        again = adjust(rules.recount(later), later, tests=len(rules))
        held = again.filter("p_value <= 0.05 AND adjusted_lift_low > 1.1")
        yield {"Top 100 by": name, "Hold up in the later half": f"{len(held)} of {len(rules)}"}


def main():
    folder = data_folder()
    sets = {name: bk.read(read_dat(folder / "baskets" / f"{name}.dat")) for name in DATA_SETS}
    results = {name: calibration(baskets) for name, baskets in sets.items()}
    rows = [
        {"Check": check, **{name: results[name][check] for name in DATA_SETS}}
        for check in results[DATA_SETS[0]]
    ]
    print(markdown_table(rows), end="\n\n", flush=True)
    print(markdown_table(list(time_split(folder))))


if __name__ == "__main__":
    main()
