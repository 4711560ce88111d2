"""Does `follows` stay quiet on shuffled histories and regular habits, and find planted orders?"""

from dataclasses import replace

import numpy as np

import basketry as bk
from basketry.core.histories import Histories, Purchases
from basketry.core.recoding import Recoding
from basketry.core.sets import Sets
from basketry.core.windows import Window
from benchmarks.harness import data_folder, markdown_table
from benchmarks.reordering import shops

RUNS = 20
PLANTING_RUNS, PLANTED_PER_RUN = 10, 10
PLANTED_SHARE, WEAK_SHARE, FEWEST_CUSTOMERS = 0.3, 0.1, 167
HABIT_PERIODS = (3, 4, 5, 6, 8)


def shuffled(histories, seed):
    """Each customer's baskets in random order, on the same dates."""
    lot = np.random.default_rng(seed).random(len(histories.steps))
    return replace(histories, steps=histories.steps.take(np.lexsort((lot, histories.owners))))


def planted(histories, window, seed, share):
    """Histories in which B was added after A for a `share` of A's customers, and those pairs.

    Both items are real ones. Each such customer gets B once, in a random step of a window after A.
    """
    chance, purchases = np.random.default_rng(seed), Purchases.of(histories)
    clock = np.arange(len(histories.steps)) if window.in_steps else histories.clock
    ends = histories.offsets[histories.owners + 1]
    common = iter(chance.permutation(np.flatnonzero(purchases.buyers.sizes >= FEWEST_CUSTOMERS)))
    pairs, steps, items = [], [], []
    for first, later in zip(common, common, strict=False):
        choices = {}
        for step in purchases.steps_with(first):
            ahead = np.arange(step + 1, ends[step])
            choices.setdefault(ends[step], []).extend(
                ahead[clock[ahead] - clock[step] <= window.length]
            )
        added = [chance.choice(each) for each in choices.values() if each]
        wanted = round(share * len(choices))
        if len(added) >= wanted:
            steps.append(chance.choice(added, wanted, replace=False))
            items.append(np.full(wanted, later))
            pairs.append((first, later))
        if len(pairs) == PLANTED_PER_RUN:
            break
    return with_lines(histories, steps, items), set(pairs)


def with_habits(histories, seed):
    """Shuffled, but all have one item in their first step, and others in every so many steps."""
    chance, places = np.random.default_rng(seed), histories.places
    steps = [np.flatnonzero(places == 0)]
    for period in HABIT_PERIODS:
        phases = chance.integers(period, size=len(histories))
        steps.append(np.flatnonzero(places % period == phases[histories.owners]))
    rarest = np.argsort(np.bincount(histories.steps.codes), kind="stable")
    items = [np.full(len(each), item) for each, item in zip(steps, rarest, strict=False)]
    return with_lines(shuffled(histories, seed), steps, items)


def with_lines(histories, steps, items):
    steps = np.concatenate([histories.steps.owners, *steps])
    items = np.concatenate([histories.steps.codes, *items])
    order = np.argsort(steps, kind="stable")
    lines = Sets(np.searchsorted(steps[order], np.arange(len(histories.steps) + 1)), items[order])
    merged = Histories.from_steps(
        histories.offsets, lines.rows, Recoding.unchanged(histories.vocabulary)
    )
    return replace(histories, steps=merged.steps)


def pairs_of(rules):
    return set(zip(rules.antecedents.codes, rules.consequents.codes, strict=True))


def measure(histories):
    rules = bk.follows(histories, top=10**6)
    window = Window.of(rules.options["within"], "within")
    row = {"Window": str(window), "Rules as it is": len(rules)}
    for title, null in (("Shuffles with any rule", shuffled), ("With habits", with_habits)):
        noisy = sum(len(bk.follows(null(histories, seed))) > 0 for seed in range(RUNS))
        row[title] = f"{noisy} of {RUNS}"
    turned = 0
    for title, share in (("Planted orders found", PLANTED_SHARE), ("Weak ones", WEAK_SHARE)):
        total = found = 0
        for seed in range(PLANTING_RUNS):
            with_orders, pairs = planted(histories, window, seed, share)
            reported = pairs_of(bk.follows(with_orders, within=window.as_option, top=10**6))
            total, found = total + len(pairs), found + len(pairs & reported)
            turned += len({pair[::-1] for pair in pairs} & reported - pairs_of(rules))
        row[title] = f"{found} of {total}"
    return row | {"Found reversed": turned}


def main():
    data = data_folder()
    sets = shops(data) | {"MovieLens": bk.read(data / "movielens" / "ratings.csv", basket="userId")}
    rows = [{"Data": name} | measure(Histories.of(each, name)) for name, each in sets.items()]
    print(markdown_table(rows))


if __name__ == "__main__":
    main()
