import argparse
import json
from itertools import chain

import polars as pl
import pytest

import basketry as bk
from basketry.analysis import discover
from basketry.cli import analysis

REGIONS = "--first", "Region = 'North'", "--second", "Region = 'South'"


def test_discover_prints_a_table_and_says_that_few_are_real(command, shop_file):
    done = command("discover", shop_file, "--show", 3)
    assert done.status == 0
    assert "adjusted_lift" in done.out
    assert "more rows not shown" in done.out
    assert "rules stand out" in done.err


def test_discover_writes_what_the_library_gives(command, shop_file, shop, tmp_path):
    flags = "--top", 4, "--by", "money", "--consequent", "Gin", "--alpha", "1%"
    assert command("discover", shop_file, *flags, "-o", tmp_path / "out.parquet").status == 0
    expected = discover(shop, top=4, by="money", consequent="Gin", alpha=0.01)
    assert bk.load(tmp_path / "out.parquet") == expected


def test_sentences_are_printed_or_become_a_column(command, shop_file):
    flags = "discover", shop_file, "--substitutes", "--sentences"
    assert "only 46 (5.8%) also have Tea" in command(*flags).out
    first = json.loads(command(*flags, "--format", "jsonl").out.splitlines()[0])
    assert (first["count"], first["sentence"][:14]) == (46, "Of 797 baskets")


def test_compare_takes_conditions_or_two_files(command, shop_file, tmp_path):
    for region in ("North", "South"):
        pl.read_csv(shop_file).filter(Region=region).write_csv(tmp_path / f"{region}.csv")
    flags = "--format", "csv", "--where", "Item != 'Jam'", "--sentences"
    by_condition = command("compare", shop_file, *REGIONS, *flags).out
    assert (
        by_condition
        == command("compare", tmp_path / "North.csv", tmp_path / "South.csv", *flags).out
    )
    assert "Bacon" in by_condition.splitlines()[1]
    assert "Jam" not in by_condition
    assert "rules that differ between the first" in command("compare", shop_file, *REGIONS).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "--first", "Region = 'North'"], "--first and --second"),
        (["discover", "--substitutes", "--by", "money"], "--by does not apply with --substitutes"),
        (["discover", "--by", "money", "--price", ""], "--price"),
    ],
)
def test_mistakes(command, shop_file, arguments, message):
    done = command(arguments[0], shop_file, *arguments[1:])
    assert (done.status, done.out) == (2, "")
    assert message in done.err


def test_refinements(shop_file, shop):
    parser = argparse.ArgumentParser()
    analysis.add_refinements(parser)
    rules = bk.mine_rules(shop, min_count=50)

    def refined(*flags):
        return analysis.refine(rules, shop, parser.parse_args(flags))

    assert refined() == rules
    assert refined("--adjust") == bk.adjust(rules, shop)
    steps = [
        ["--significant", "--method=bh"],
        ["--non-redundant"],
        [f"--cross-category={shop_file}"],
    ]
    counts = [len(refined(*chain(*steps[:taken]))) for taken in range(4)]
    assert counts == sorted(set(counts), reverse=True)
    assert "family" in refined("--families").columns
    with pytest.raises(bk.BasketryError, match="needs `significant=True`"):
        refined("--method=bh")
