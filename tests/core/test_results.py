import datetime

import polars as pl
import pytest

import basketry as bk
from tests.oracle import spelled

BASKETS = spelled("abc x3, ab x2, bc, d, ad")


@pytest.fixture
def rules():
    return bk.mine_rules(BASKETS, min_count=1, min_confidence=0)


def test_every_view_has_the_same_rows(rules):
    rows = rules.to_polars().to_dicts()
    assert list(rows[0]) == ["antecedent", "consequent", "count", "support", "confidence", "lift"]
    assert [dict(rule) for rule in rules] == rows == rules.to_pandas().to_dict("records")
    assert rules.head(3).to_polars().to_dicts() == rows[:3]
    assert all(row["support"] == row["count"] / 8 for row in rows)


def test_results_remember_their_making(rules):
    kept = rules.filter("lift > 1").sort().head(2)
    assert (kept.basket_count, kept.options["min_count"], kept.options["min_confidence"]) == (
        8,
        1,
        0,
    )


def test_filter(rules):
    expected = [rule for rule in rules.with_measures("jaccard") if rule.jaccard >= 0.6]
    for condition in ("jaccard >= 0.6", pl.col("jaccard") >= 0.6, rules["jaccard"] >= 0.6):
        assert list(rules.filter(condition).with_measures("jaccard")) == expected
    assert len(rules.filter(pl.col("consequent").list.contains("d"))) == 1
    assert len(rules.filter(containing=["a", "c"])) == 2 + 6


@pytest.mark.parametrize("condition", ["lyft > 1", "lift >", "lift", [True], len])
def test_bad_filter(rules, condition):
    with pytest.raises(bk.BasketryError):
        rules.filter(condition)


def test_sort_breaks_ties_by_names(rules):
    def key(rule):
        return -rule.lift, -rule.confidence, -rule.count, rule.antecedent, rule.consequent

    assert list(rules.sort()) == sorted(rules, key=key)
    assert list(rules.sort("count", descending=False)) == sorted(
        rules, key=lambda r: (r.count, key(r))
    )
    assert all(rules.best(n) == rules.sort().head(n) for n in range(len(rules) + 2))
    assert rules.sort("fisher_p")["fisher_p"].is_sorted()


@pytest.mark.parametrize(
    "labels",
    [
        (1, 2),
        (2**40, -1),
        (0.5, 1.5),
        ("tea", "a name too long to be stored inline"),
        (datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)),
    ],
)
def test_labels_keep_their_type(labels):
    found = bk.mine_itemsets([labels], min_count=1, min_size=2)
    for items in (found["items"].to_list()[0], next(iter(found)).items):
        assert items == sorted(labels)
        assert type(items[0]) is type(labels[0])


def test_views_keep_items_as_text():
    found = bk.mine_itemsets([["<b>x</b>", "[red]y[/red]", "z\x1b[2J", "w"]], min_count=1)
    assert "[red]y[/red]" in repr(found)
    assert "\x1b" not in repr(found)
    assert "5 more rows not shown" in repr(found)
    assert "&lt;b&gt;x" in found._repr_html_()
    assert "<b>x" not in found._repr_html_()


def test_rows_by_position(rules):
    assert (rules[0], rules[-1]) == (list(rules)[0], list(rules)[-1])  # noqa: RUF015
    assert list(rules[1:5:2]) == list(rules)[1:5:2]
    with pytest.raises(bk.BasketryError, match="filter"):
        rules[rules["lift"] > 1]


def test_a_narrow_view_names_the_columns_that_it_leaves_out(rules):
    assert "No room for" in repr(rules.with_measures())
    assert "No room for" not in repr(rules)
