"""Every public call on tiny, usual and tenfold generated input, beside the obvious pandas code."""

import argparse
import gzip
import secrets
import sys
import tempfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import basketry as bk
from basketry.cli.main import run
from benchmarks import generate
from benchmarks.harness import best_time, isolated, markdown_table, peak_memory

SIZES = {"Tiny": 50, "Usual": 20_000, "Tenfold": 200_000}
ITEMS_IN_A_WIDE_TABLE = 150


class Shop:
    """One generated shop in every form, each made when it is first asked for."""

    def __init__(self, size, text, seed, folder):
        self.size, self.text, self.seed, self.folder = size, text, seed, folder
        self.generated = generate.shop(size, max(30, size // 5), 8, seed)
        self.lists = generate.as_lists(self.generated, text)
        self.count = 3 if size < 1000 else 8  # the number of rules grows with the data

    @cached_property
    def long(self):
        frame = pl.DataFrame({"basket": range(self.size), "item": self.lists})
        return frame.explode("item", empty_as_null=False)

    @cached_property
    def one_hot(self):
        flags = np.zeros((self.size, ITEMS_IN_A_WIDE_TABLE), bool)
        flags[self.long["basket"], self.generated[1] % ITEMS_IN_A_WIDE_TABLE] = True
        return pd.DataFrame(flags).rename(columns="item {}".format if self.text else int)

    @cached_property
    def survey(self):
        answers = generate.survey(self.size, 12, self.seed)[1].reshape(self.size, -1) % 4
        return pd.DataFrame(np.array(list("abcd"))[answers] if self.text else answers).add_prefix(
            "q"
        )

    @cached_property
    def baskets(self):
        return bk.read(self.lists)

    @cached_property
    def rules(self):
        return bk.mine_rules(self.baskets, min_count=self.count, max_consequent=1, max_size=5)

    def saved(self, name, write):
        write(self.folder / name)
        return self.folder / name


def grouped(frame):
    return frame.groupby("basket")["item"].agg(list)


def readers(shop):
    long, frame = shop.long, shop.long.to_pandas()
    csv = shop.saved("long.csv", long.write_csv)
    packed = shop.saved(
        "long.csv.gz", lambda path: path.write_bytes(gzip.compress(csv.read_bytes(), 1))
    )
    parquet = shop.saved("long.parquet", long.write_parquet)
    yield "read long CSV", lambda: bk.read(csv), lambda: grouped(pd.read_csv(csv))
    yield "read gzipped CSV", lambda: bk.read(packed), lambda: grouped(pd.read_csv(packed))
    yield "read Parquet", lambda: bk.read(parquet), lambda: grouped(pd.read_parquet(parquet))
    book = shop.saved("long.xlsx", lambda path: long.head(shop.size // 2).write_excel(path))
    yield "read XLSX (a 16th)", lambda: bk.read(book), lambda: grouped(pd.read_excel(book))
    yield "read long pandas", lambda: bk.read(frame), lambda: grouped(frame)
    sales = long.with_columns(store=pl.col("basket") % 10)
    yield (
        "read, then filter by a column",
        lambda: bk.read(sales).filter("store = 3"),
        None,
    )
    yield "read long Polars", lambda: bk.read(long), None
    yield (
        "read with where",
        lambda: bk.read(csv, where="basket >= 10"),
        lambda: grouped(pd.read_csv(csv).query("basket >= 10")),
    )
    yield (
        "read lists",
        lambda: bk.read(shop.lists),
        lambda: pd.Series(shop.lists).explode().factorize(),
    )

    text = "".join(",".join(map(str, basket)) + "\n" for basket in shop.lists)
    lines = shop.saved("baskets.csv", lambda path: path.write_text(text))

    def split_lines():
        return pd.Series(lines.read_text().splitlines()).str.split(",").explode().factorize()

    yield "read baskets CSV", lambda: bk.read(lines, layout="baskets", header=False), split_lines
    flags, survey = shop.one_hot, shop.survey
    wide = shop.saved(
        "wide.csv", lambda path: pl.from_pandas(flags.astype("i1").add_prefix("i")).write_csv(path)
    )
    yield (
        "read one-hot CSV",
        lambda: bk.read(wide, layout="onehot"),
        lambda: pd.read_csv(wide).gt(0),
    )
    yield "read one-hot pandas", lambda: bk.read(flags), lambda: flags.stack()[lambda held: held]
    matrix = sparse.csr_array(flags.to_numpy())
    yield "read SciPy", lambda: bk.read(matrix), None
    table = shop.saved("table.csv", lambda path: survey.to_csv(path, index=False))
    yield (
        "read table CSV",
        lambda: bk.read(table, layout="table"),
        lambda: pd.get_dummies(pd.read_csv(table, dtype=str)),
    )


def mining(shop):
    baskets, count = shop.baskets, shop.count
    for kind in ("all", "closed", "maximal", "generators"):
        yield (
            f"itemsets, {kind}",
            lambda kind=kind: bk.mine_itemsets(baskets, min_count=count, kind=kind).unsorted(),
            None,
        )
    yield "itemsets, top 100", lambda: bk.mine_itemsets(baskets, top=100, min_size=2), None
    yield "rules", lambda: bk.mine_rules(baskets, min_count=count, max_size=5), None
    target = baskets.items[baskets.item_counts.argsort()[-20]]
    yield "rules to one item", lambda: bk.mine_rules(baskets, min_count=5, consequent=target), None
    closed = bk.mine_itemsets(baskets, min_count=count, kind="closed", max_size=5)
    yield "rules from closed sets", closed.rules, None
    yield "recount", lambda: shop.rules.recount(baskets), None
    yield "explain", lambda: bk.explain(baskets, min_count=3 * count), None
    yield "summary", baskets.summary, None
    groups = {item: code % 20 for code, item in enumerate(baskets.items)}
    frame = shop.long.to_pandas()
    yield (
        "group_items",
        lambda: baskets.group_items(groups),
        lambda: frame.assign(item=frame["item"].map(groups)).drop_duplicates(),
    )


def results(shop):
    rules, frame, out = shop.rules, shop.rules.to_pandas(), shop.folder / "out"
    item = next(iter(rules)).antecedent[0]

    def fresh():  # a result remembers its order, and each call must pay for that
        return replace(rules)

    yield "to_polars", lambda: fresh().to_polars(), None
    yield "to_polars, unsorted", lambda: rules.to_polars(sort=False), None
    yield "to_pandas", lambda: fresh().to_pandas(), None
    yield (
        "iterate",
        lambda: sum(rule.lift for rule in fresh()),
        lambda: sum(row["lift"] for row in frame.to_dict("records")),
    )
    yield "filter by lift", lambda: rules.filter("lift > 20"), lambda: frame.query("lift > 20")
    yield (
        "filter by item",
        lambda: rules.filter(containing=item),
        lambda: frame[(frame["antecedent"] + frame["consequent"]).map(lambda items: item in items)],
    )

    def sort_with_names():
        names = {side: frame[side].map(tuple) for side in ("antecedent", "consequent")}
        return frame.assign(**names).sort_values(["lift", "confidence", "count", *names])

    yield "sort", lambda: fresh().sort(), sort_with_names
    yield "print", lambda: repr(fresh()), lambda: repr(frame.nlargest(10, "lift"))
    yield "all measures", rules.with_measures, None
    yield "write CSV", lambda: fresh().write(f"{out}.csv"), lambda: frame.to_csv(f"{out}.csv")
    yield (
        "write JSON Lines",
        lambda: fresh().write(f"{out}.jsonl"),
        lambda: frame.to_json(f"{out}.jsonl", orient="records", lines=True),
    )
    yield (
        "write Parquet",
        lambda: fresh().write(f"{out}.parquet"),
        lambda: frame.to_parquet(f"{out}2.parquet"),
    )
    yield (
        "load Parquet",
        lambda: bk.load(f"{out}.parquet"),
        lambda: pd.read_parquet(f"{out}2.parquet"),
    )
    some = len(rules) // 16 + 1
    yield (
        "write XLSX (a 16th)",
        lambda: rules.head(some).write(f"{out}.xlsx"),
        lambda: frame.head(some).to_excel(f"{out}.xlsx"),
    )


def analysis(shop):
    baskets, rules = shop.baskets, shop.rules
    halves = [baskets.take(np.arange(start, shop.size, 2)) for start in (0, 1)]
    yield "discover", lambda: bk.discover(baskets), None
    yield "substitutes", lambda: bk.substitutes(baskets), None
    yield "compare", lambda: bk.compare(*halves), None
    yield "significant", lambda: bk.significant(rules, baskets), None
    yield "non_redundant", lambda: bk.non_redundant(rules), None
    yield "families", lambda: bk.families(rules), None
    yield "plot", lambda: bk.plot(rules, kind="network"), None
    yield "write_report", lambda: bk.write_report(baskets, shop.folder / "report.html"), None


def recommending(shop):
    baskets, path, models = shop.baskets, shop.folder / "model.basketry", []
    yield "train, with tuning", lambda: models.append(bk.Recommender().fit(baskets)), None
    model, cart = models[0], max(shop.lists[:5], key=len)
    yield "recommend", lambda: model.recommend(cart), None
    yield "recommend_many", lambda: model.recommend_many(baskets), None
    yield "save a model", lambda: model.save(path), None
    yield "load a model", lambda: bk.load(path), None
    yield "evaluate", lambda: bk.evaluate(baskets), None


def commands(shop):
    """In this process, so that start-up, which `processes` times, does not hide the rest."""
    csv, out = shop.saved("long.csv", shop.long.write_csv), shop.folder / "out"
    for line in (
        "inspect",
        f"itemsets --min-count {shop.count} --output {out}.csv",
        f"rules --min-count {shop.count} --max-size 5",
        f"rules --min-count {shop.count} --max-size 5 --output {out}.parquet",
        "discover",
    ):
        name, *flags = line.split()
        title = f"`basketry {name}`" + (" to a file" if "--output" in flags else "")
        yield (
            title,
            lambda name=name, flags=flags: run([name, str(csv), *flags]) and sys.exit(1),
            None,
        )


GROUPS = {
    group.__name__: group for group in (readers, mining, results, analysis, recommending, commands)
}


def measure(group, size, text, seed):
    """{call: (seconds, megabytes, pandas' seconds)}, after a small run has loaded everything."""
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "printed"), "w") as printed:
        sys.stdout = sys.stderr = printed
        for _, call, _ in GROUPS[group](Shop(300, text, 0, Path(folder))):
            call()
        measured = {}
        for name, call, with_pandas in GROUPS[group](Shop(size, text, seed, Path(folder))):
            peak, (seconds, _) = peak_memory(lambda call=call: best_time(call, repeats=1))
            if seconds < 0.5:
                seconds = min(seconds, best_time(call, 3, budget=0.3)[0])
            theirs = with_pandas and best_time(with_pandas, 3, budget=0.3)[0]
            measured[name] = seconds, peak / 1e6, theirs
    return measured


def rows_for(group, seed):
    runs = {
        (size, text): isolated(measure, group, SIZES[size], text, seed, seconds=900)
        for size, text in [("Tiny", True), ("Usual", False), ("Usual", True), ("Tenfold", True)]
    }
    if failures := [outcome.failure for outcome in runs.values() if outcome.failure]:
        sys.exit(f"{group}: {failures}")
    for name in runs["Tiny", True].value:
        tiny, numbers, usual, tenfold = (outcome.value[name] for outcome in runs.values())
        ratios = [f"{each[2] / each[0]:.1f}" for each in (tiny, usual, tenfold) if each[2]]
        yield {
            "Call": name,
            "Tiny, ms": 1000 * tiny[0],
            "Usual, ms": 1000 * usual[0],
            "With numbers, ms": 1000 * numbers[0],
            "Tenfold, ms": 1000 * tenfold[0],
            "Tenfold, MB": round(tenfold[1]),
            "Times as fast as pandas": " / ".join(ratios),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="not used: all the input is generated")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    options, seed = parser.parse_args(), secrets.randbelow(10**6)
    rows = [row for group in options.groups for row in rows_for(group, seed)]
    usual, tenfold = (
        len(Shop(SIZES[size], False, seed, None).rules) for size in ("Usual", "Tenfold")
    )
    note = f"Seed {seed}. Calls on rules take {usual:,} of them (usual) and {tenfold:,} (tenfold)."
    print(f"{note}\n\n{markdown_table(rows)}")


if __name__ == "__main__":
    main()
