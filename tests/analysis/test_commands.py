import argparse
import json
from itertools import chain

import openpyxl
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
        (["discover", "--by", "margin"], "--cost"),
        (["discover", "--within", "Item"], "one value in each basket"),
        (["rules", "--min-count", "99", "--within", "Region"], "--within needs --significant"),
        (["trend", "--time", ""], "--by month needs dates"),
        (["trend", "--plot", "trend.png"], "must end in .html"),
        (["trend", "--antecedent", "Gin", "--consequent", "Gin"], "no item on both"),
    ],
)
def test_mistakes(command, shop_file, arguments, message):
    done = command(arguments[0], shop_file, *arguments[1:])
    assert (done.status, done.out) == (2, "")
    assert message in done.err


def test_related_gives_a_csv_of_plain_cells(command, shop_file, shop, tmp_path):
    done = command("related", shop_file, "--top", 2, "--no-same-range", "-o", tmp_path / "out.csv")
    assert "have a partner" in done.err
    assert pl.read_csv(tmp_path / "out.csv").equals(bk.related(shop, top=2, same_range=False))
    assert "significant" in command("related", shop_file).out


def test_trend_follows_one_rule_the_findings_or_a_file(command, shop_file, shop, tmp_path):
    one = "--antecedent", "Bacon", "--consequent", "Eggs", "--by", "Region"
    done = command("trend", shop_file, *one, "--plot", tmp_path / "trend.html")
    assert done.out.startswith("1 rule by Region")
    assert "Bacon" in (tmp_path / "trend.html").read_text(encoding="utf-8")
    discover(shop, top=2).write(tmp_path / "two.parquet")
    from_file = command("trend", shop_file, "--rules", tmp_path / "two.parquet", "--format", "csv")
    assert from_file.out == command("trend", shop_file, "--top", 2, "--format", "csv").out
    assert len(from_file.out.splitlines()) == 1 + 2 * 12


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["discover", "--within", "Region"], {"within": "month, Region", "diverse": "True"}),
        (["rules", "--min-count", 99, "--sort", "count"], {"min_count": "99", "sort": "count"}),
        (["itemsets", "--top", 3], {"top": "3"}),
        (["related"], {"top": "5", "within": "month"}),
        (["trend", "--top", 1], {"by": "month"}),
        (["baskets", "--containing", "Gin"], {"containing": "Gin"}),
        (["inspect"], {}),
        (["compare", *REGIONS], {"first": REGIONS[1], "second": REGIONS[3], "alpha": "0.05"}),
    ],
)
def test_every_workbook_says_how_it_was_made(command, shop_file, tmp_path, arguments, expected):
    flags = *arguments[1:], "--exclude", "Jam", "-o", tmp_path / "out.xlsx"
    assert command(arguments[0], shop_file, *flags).status == 0
    settings = dict(openpyxl.load_workbook(tmp_path / "out.xlsx")["Settings"].values)
    side = "second: " * (arguments[0] == "compare")
    read_as = {f"{side}source": "shop.csv", f"{side}item": "Item", f"{side}exclude": "Jam"}
    assert settings.items() >= (read_as | expected).items()
    assert "private-folder" not in str(settings)


def test_a_result_keeps_the_source_that_it_was_counted_in(shop_file, shop, tmp_path):
    north = bk.read(shop_file, where="Region = 'North'")
    bk.mine_itemsets(shop, min_count=150).rules().recount(north).write(tmp_path / "rules.parquet")
    bk.load(tmp_path / "rules.parquet").write(tmp_path / "rules.xlsx")
    settings = dict(openpyxl.load_workbook(tmp_path / "rules.xlsx")["Settings"].values)
    assert (settings["source"], settings["where"]) == ("shop.csv", "Region = 'North'")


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
