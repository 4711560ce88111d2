"""Do the findings stay quiet on noise and on mere seasons, stores and tastes, include what was
planted, and hold up on later data?"""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numba
import numpy as np
import polars as pl
from scipy import sparse

import basketry as bk
from basketry import adjust, compare, discover, related, significant, substitutes
from basketry.core.sets import Sets
from basketry.kernels.support.arrays import offsets_of
from benchmarks.harness import data_folder, markdown_table, read_dat

DATA_SETS = ("online-retail", "instacart", "retail")
# Name: (its lines, its products, further options)
SHOPS = {
    "Online Retail": ("online_retail.csv.gz", "online_retail.csv.gz", {"item": "StockCode"}),
    "Grocer": (
        "grocer/transactions.parquet",
        "grocer/products.parquet",
        {"amount": "sales_value", "label_column": "product_type"},
    ),
    "Instacart": ("instacart/order_products__train.parquet", "instacart/products.parquet", {}),
}
RUNS = 20
PLANTED_SHARE, PLANTED_CONFIDENCE = 0.003, 0.3
PLANTED_PER_RUN, PLANTING_RUNS = 10, 4


def read_shop(folder, name):
    """One of `SHOPS`, with all that is known of its items, baskets and lines."""
    lines, labels, options = SHOPS[name]
    return bk.read(folder / lines, labels=folder / labels, **options)


def shuffled(baskets, seed, rounds=12):
    """Baskets with the same sizes, dates, customers and item counts, and no association left."""
    codes = baskets.sets.codes.copy()
    _trade(baskets.sets.offsets, codes, len(baskets.vocabulary), rounds, seed)
    return bk.Baskets(
        Sets(baskets.sets.offsets, codes), baskets.vocabulary, context=baskets.context
    )


def shuffled_by_customer(baskets, seed, rounds=12):
    """The same, but each item stays with its customer: only tastes are left."""
    baskets = baskets.take(np.argsort(baskets.customers, kind="stable"))
    offsets, codes = baskets.sets.offsets, baskets.sets.codes.copy()
    for number, (start, stop) in enumerate(pairwise(offsets_of(np.bincount(baskets.customers)))):
        own = offsets[start : stop + 1]
        if own[-1] > own[0]:
            lines, items = codes[own[0] : own[-1]], len(baskets.vocabulary)
            _trade(own - own[0], lines, items, rounds, seed * len(baskets) + number)
    return bk.Baskets(Sets(offsets, codes), baskets.vocabulary, context=baskets.context)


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
    lines = lines.sort("basket", maintain_order=True)
    filled = baskets.context.take(np.unique(owners))
    return replace(bk.read(lines, basket="basket", item="item"), context=filled)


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
    found = defaultdict(list)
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
            if plant is PLANTINGS["A, B → C, own items"]:  # one item may be in over five of these
                plain = discover(planted, diverse=False)
                found[f"{kind}, not diverse"] += [is_found(rule, plain) for rule in truth]
    return {
        "Shuffles with a rule": f"{rules} of {RUNS}",
        "Shuffles with a substitute": f"{pairs} of {RUNS}",
        "Shuffles with either": f"{either} of {RUNS}",
        "Random halves that differ": f"{halves} of {RUNS}",
        **{f"Planted {kind}": f"{sum(hits)} of {len(hits)}" for kind, hits in found.items()},
    }


def plant_lookalikes(baskets, random, kind, count=PLANTED_PER_RUN):
    """Baskets with pairs of new items that have no link, but share a `kind` of thing.

    Where each is bought at all, it is bought independently, and more often in larger baskets.
    """
    days = baskets.context.time.dt.epoch("d").to_numpy()
    days, sizes, holders = days - days.min(), baskets.sets.sizes, []
    for _ in range(count):
        start = random.integers(days.max() - 60)
        if kind == "season":  # of one to eight weeks, which the months cut anywhere
            where = [(start <= days) & (days < start + random.integers(7, 57))] * 2
        elif kind == "months":  # one takes over from the other, at once or after a gap
            where = [days < start + 30, days >= start + 30 + random.choice([0, 20])]
        else:
            owners = baskets.customers
            if kind == "store":
                owners = baskets.context.column("store_id", {}).rank("dense").to_numpy()
            where = [(random.random(owners.max() + 1) < 0.1)[owners] & (owners >= 0)] * 2
        chances = 1 - (1 - random.uniform(0.1, 0.3)) ** (sizes / sizes.mean())
        holders += [np.flatnonzero(each & (random.random(len(days)) < chances)) for each in where]
    return with_lines(baskets, list(enumerate(holders, len(baskets.vocabulary))))


def falsely_speaks(baskets, random, kind, **options):
    """Whether any rule comes of pairs that only share a `kind` of thing."""
    planted = plant_lookalikes(baskets, random, kind)
    if kind == "months":
        return len(substitutes(planted, **options)) > 0
    new = [item for item in planted.items if item >= len(baskets.vocabulary)]
    sides = {"antecedent": new, "consequent": new}
    mined = bk.mine_rules(planted, min_count=5, min_confidence=0, max_size=2, **sides)
    return len(discover(planted, **options)) + len(significant(mined, planted, **options)) > 0


def halves_differ(baskets, random):
    """Whether `compare` finds anything between two random halves of the customers."""
    heads = random.random(len(baskets) + 1) < 0.5
    first = np.where(baskets.customers < 0, random.permutation(heads[1:]), heads[baskets.customers])
    return len(compare(*(baskets.take(np.flatnonzero(side)) for side in (first, ~first)))) > 0


def controls(baskets):
    """The checks that need dates and customers. Each counts runs, or planted rules."""
    has_stores = "store_id" in baskets.context.source.names
    hits, tries, noise = Counter(), Counter(), baskets
    for seed in range(RUNS):
        random = np.random.default_rng(seed)
        noise = shuffled(noise, seed, rounds=12 if seed else 36)
        outcomes = {
            "Shuffles with a rule or a substitute": [
                len(discover(noise)) + len(substitutes(noise))
            ],
            "Shuffles with a significant partner": [related(noise)["significant"].any()],
            "Random halves by customer that differ": [halves_differ(baskets, random)],
            "Runs with a rule from a shared season": [falsely_speaks(noise, random, "season")],
            "Runs with a rule from a shared taste": [falsely_speaks(noise, random, "taste")],
            "Runs with substitutes from different months": [
                falsely_speaks(noise, random, "months")
            ],
        }
        planted, truth = plant_in_new_items(noise, random, 1)
        outcomes["Planted A → C found"] = [
            *map(partial(is_found, findings=discover(planted)), truth)
        ]
        if has_stores:
            by_store = {"within": ["store_id"]}
            findings = discover(planted, **by_store)
            outcomes |= {
                "Runs with a rule from a shared store, `within` stores": [
                    falsely_speaks(noise, random, "store", **by_store)
                ],
                "Planted A → C found, `within` stores": [
                    is_found(each, findings) for each in truth
                ],
                "Shuffles within each customer with a rule": [
                    len(discover(shuffled_by_customer(baskets, seed)))
                ],
            }
        for check, each in outcomes.items():
            hits[check] += sum(map(bool, each))
            tries[check] += len(each)
    return {check: f"{hits[check]} of {tries[check]}" for check in tries}


def share_two_words(rule):
    left, right = (
        {word for item in side for word in re.findall(r"\w+", item.lower())}
        for side in (rule.antecedent, rule.consequent)
    )
    return len(left & right) >= 2


def usefulness(baskets):
    across = discover(baskets, same_range=False)
    common = baskets.item_table().filter(pl.col("count") >= 100)["item"]
    covered = common.is_in(related(baskets)["item"].implode())
    return {
        "Top 100 across ranges that share two words": sum(map(share_two_words, across)),
        "Items in 100 baskets that have a partner": f"{covered.mean():.1%} of {len(common):,}",
    }


def side_by_side(results):
    checks = dict.fromkeys(check for each in results.values() for check in each)
    return markdown_table(
        [
            {"Check": check, **{name: each.get(check, "–") for name, each in results.items()}}
            for check in checks
        ]
    )


def time_split(sales):
    """Whether rules keep their lift later on, and pass the same test, corrected for 100 rules."""
    sales = sales.take(np.flatnonzero(sales.sets.sizes))
    order = np.argsort(sales.lines["time"][sales.sets.offsets[:-1]], kind="stable")
    earlier, later = map(sales.take, np.array_split(order, 2))
    contenders = {
        "`discover`": discover(earlier),
        "`discover`, not diverse": discover(earlier, diverse=False),
        "`discover`, without customers": discover(
            replace(earlier, context=replace(earlier.context, customer=None))
        ),
        "`discover` by adjusted lift": discover(earlier, by="adjusted_lift"),
    }
    for support in ("0.3%", "0.5%", "1%"):
        mined = bk.mine_rules(earlier, min_support=support, max_size=3, max_consequent=1)
        contenders[f"Lift, at a support of {support}"] = mined.best(100)
    for name, rules in contenders.items():
        again = adjust(rules.recount(later), later, tests=len(rules))
        lifted = again.filter("adjusted_lift_low > 1.1")
        yield {
            "Top 100 by": name,
            "Keep a lift in the later half": f"{len(lifted)} of {len(rules)}",
            "Also pass the test there": f"{len(lifted.filter('p_value <= 0.05'))} of {len(rules)}",
        }


def main():
    folder = data_folder()
    sets = {name: bk.read(read_dat(folder / "baskets" / f"{name}.dat")) for name in DATA_SETS}
    shops = {name: read_shop(folder, name) for name in SHOPS}
    dated = {name: baskets for name, baskets in shops.items() if baskets.context.is_dated}
    for check, sources in ((calibration, sets), (controls, dated), (usefulness, shops)):
        results = {name: check(baskets) for name, baskets in sources.items()}
        print(side_by_side(results), end="\n\n", flush=True)
    print(markdown_table(list(time_split(shops["Online Retail"]))))


if __name__ == "__main__":
    main()
