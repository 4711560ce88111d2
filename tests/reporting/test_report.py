"""What `write_report` and the command take, refuse and write. No browser is needed."""

import re

import polars as pl
import pytest

import basketry as bk
from basketry.analysis import substitutes
from basketry.core.column_specs import spec_of
from basketry.core.measures import MEASURES
from basketry.web.report import write_report


def words(path):
    """The text of a report, without its style, scripts and tags."""
    body = path.read_text("utf-8").split("<body>")[1].split("<script")[0]
    return " ".join(re.sub("<[^>]*>", " ", re.sub("</?(b|bdi)>", "", body)).split())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


def test_thresholds_report_those_rules_with_money_and_settings(shop, path):
    write_report(shop, path, min_support=0.03, min_confidence="60%")
    rules = bk.mine_rules(shop, min_support=0.03, min_confidence=0.6)
    assert f"{len(rules)} rules from {len(shop):,} baskets" in words(path)
    assert "Least support 3%" in words(path)
    assert "Least confidence 60%" in words(path)
    assert "in sales" in words(path)
    assert "not tested" in words(path)


def test_rules_alone_and_from_a_file(shop, path, tmp_path):
    rules = bk.mine_rules(shop, min_count=100)
    rules.write(tmp_path / "rules.parquet")
    loaded = bk.load(tmp_path / "rules.parquet")
    write_report(loaded, path)
    assert f"{len(rules)} rules from {len(shop):,} baskets." in words(path)
    write_report(shop, path, rules=loaded)
    assert "Source shop.csv" in words(path)


def test_the_lines_left_out_add_up_and_folders_stay_private(shop_file, path):
    baskets = bk.read(shop_file, where="Region = 'South'", exclude="Carrier bag")
    write_report(baskets, path)
    lines = pl.read_csv(shop_file)
    used = len(lines.filter(pl.col("Region") == "South", pl.col("Item") != "Carrier bag"))
    assert f"Read {len(lines):,} Used {used:,} Left out {len(lines) - used:,}" in words(path)
    for reason, count in baskets.origin.left_out.items():
        assert f"{reason} {count:,}" in words(path)
    assert "Period 2025-01-01 to 2025-12-31" in words(path)
    assert "private-folder" not in path.read_text("utf-8")


@pytest.mark.parametrize(
    "baskets", [[["a", "b"]], [[1, 2], [1, 2], [3]], [[("x", 1), 2.5, "漢字" * 200]] * 2]
)
def test_tiny_and_odd_baskets(baskets, path):
    write_report(baskets, path, min_count=1)
    assert "Main findings" in words(path)
    write_report(baskets, path)
    assert "No findings No rule stands out" in words(path)


def test_rules_that_avoid_or_no_longer_occur(shop, path):
    write_report(shop, path, rules=substitutes(shop))
    assert "Oat milk" in words(path)
    later = [["Gin"], ["Soap"]]
    write_report(later, path, rules=bk.mine_rules(shop, min_count=150).recount(later))
    assert "None of the leading rules occurs" in words(path)
    later.append(["Basil", "Parmesan"])
    write_report(later, path, rules=bk.mine_rules(shop, min_count=100).recount(later))
    assert "Of 1 basket with Basil, 1 (100%) also has Parmesan" in words(path)


def test_the_same_data_gives_the_same_file(shop, path, tmp_path):
    write_report(shop, path)
    write_report(shop, tmp_path / "again.html")
    assert path.read_bytes() == (tmp_path / "again.html").read_bytes()


def test_every_measure_has_a_meaning():
    assert [name for name in MEASURES if not spec_of(name).meaning] == []


def test_mistakes_are_named_and_nothing_is_written(shop, path):
    rules = bk.mine_rules(shop, min_count=100)
    mistakes = {
        "must end in .html": lambda: write_report(shop, path.with_suffix(".csv")),
        "basketry.read": lambda: write_report(shop, path, basket="Invoice"),
        "Leave out one": lambda: write_report(shop, path, top=5, min_count=5),
        "Give `min_support=`": lambda: write_report(shop, path, min_lift=2),
        "found already": lambda: write_report(rules, path, min_lift=2),
        "recount": lambda: write_report([["Gin"]], path, rules=rules),
        "itemsets.rules": lambda: write_report(bk.mine_itemsets(shop, top=3), path),
    }
    for fix, mistake in mistakes.items():
        with pytest.raises(bk.BasketryError, match=re.escape(fix)):
            mistake()
    assert list(path.parent.iterdir()) == []


def test_the_command(command, shop_file, path):
    done = command("report", shop_file, "--output", path, "--top", 5, "--title", "Spring review")
    assert (done.status, done.out) == (0, "")
    assert "Wrote a report of 5 rules" in done.err
    assert "Spring review 5 rules" in words(path)

    assert command("report", shop_file, "-o", path, "--min-support", "4%").status == 0
    assert "Least support 4%" in words(path)

    refused = command("report", shop_file, "-o", path, "--top", 5, "--min-count", 9)
    assert refused.status == 2
    assert "--min-count mines by thresholds, and --top" in refused.err
