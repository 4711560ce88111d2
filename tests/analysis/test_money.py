"""Returns, values and margins, and what `inspect` says of them."""

import numpy as np
import polars as pl
import pytest
from scipy.stats.mstats import winsorize

import basketry as bk
from basketry.core.revenue import fee_items, share_kept
from tests.analysis.made_up import adding, itemsets, noise

COLUMNS = ["order", "customer", "day", "item", "quantity", "price", "cost"]


def read(lines):
    table = pl.DataFrame(lines, COLUMNS, orient="row")
    table = table.with_columns(day=pl.date(2025, 1, 1) + pl.duration(days="day"))
    roles = {name: name for name in ("item", "customer", "quantity", "price", "cost")}
    return bk.read(table, basket="order", time="day", **roles)


@pytest.fixture(scope="module")
def lines():
    """a → b, where b is bought in larger numbers with a; and c → d, which has the better margin."""
    random = np.random.default_rng(0)
    a, c = random.random((2, 3000)) < 0.06
    b, d = (random.random(3000) < np.where(left, 0.5, 0.1) for left in (a, c))
    prices = {"a": (0.1, 0.05), "b": (10.0, 9.5), "c": (0.1, 0.05), "d": (4.0, 1.0)}
    return [
        (
            order,
            order,
            0,
            item,
            int(random.integers(3, 9)) if item == "b" and a[order] else 1,
            *prices.get(item, (1.0, 0.5)),
        )
        for order, basket in enumerate(adding(noise(3000, 0), a=a, b=b, c=c, d=d))
        for item in basket
    ]


def test_a_rule_is_valued_from_its_own_baskets(lines):
    rule = bk.discover(read(lines), by="money")[0]
    with_a = {line[0] for line in lines if line[3] == "a"}
    spent = np.array([line[4] * line[5] for line in lines if line[3] == "b" and line[0] in with_a])
    assert (rule.antecedent, rule.missed) == (["a"], len(with_a) - len(spent))
    assert rule.money == pytest.approx(
        rule.excess * winsorize(spent, [2.5 / len(spent)] * 2).mean()
    )
    assert 0.7 * rule.money < rule.money_low < rule.money < rule.money_high < 1.3 * rule.money
    assert rule.margin == pytest.approx(0.05 * rule.money)


def test_margin_ranks_otherwise_than_money(lines):
    assert itemsets(bk.discover(read(lines), by="money")) == ["ab", "cd"]
    assert itemsets(bk.discover(read(lines), by="margin")) == ["cd", "ab"]


def test_no_single_line_decides_a_value_and_inspect_points_it_out(lines):
    huge = [(9000, 9000, 0, "a", 1, 0.1, 0.05), (9000, 9000, 0, "b", 70_000, 10.0, 9.5)]
    baskets = read(lines + huge)
    usual, skewed = (bk.discover(each, by="money")[0].money for each in (read(lines), baskets))
    assert skewed == pytest.approx(usual, rel=0.05)
    assert baskets.summary().dominant_lines.drop("share_of_item").rows() == [
        (9000, "b", 700_000, 0)
    ]
    assert "most of an item's revenue" in repr(baskets.summary())
    assert "most of an item's revenue" not in repr(read(lines).summary())


def test_what_customers_sent_back_is_worth_nothing(lines):
    back = [
        (-1 - n, who, 5, "b", -count, 10.0, 9.5)
        for n, who, _, item, count, *_ in lines
        if item == "b"
    ]
    rules = bk.discover(read(lines + back), antecedent="a", consequent="b")
    assert (rules[0].money, rules[0].money_high, rules[0].margin) == (0, 0, 0)


def test_a_return_comes_off_the_same_customers_earlier_purchase():
    bought = [("ann", 1, 5), ("ann", 2, 4), ("ann", 9, 5), ("bob", 1, 4), ("bob", 2, 2)]
    bought += [("cat", 1, 5), (None, 1, 7), (None, 2, 8)]
    returned = [("ann", 3, -5), ("bob", 3, -3), ("dan", 3, -5), (None, 3, -7), (None, 3, -1)]
    baskets = read(
        [
            (n, who, day, "jar", count, 1.0, 1.0)
            for n, (who, day, count) in enumerate(bought + returned)
        ]
    )
    assert share_kept(baskets, np.arange(8)).tolist() == [0, 1, 1, 0.75, 0, 1, 0, 1]


def test_no_figure_is_above_what_the_item_sold():
    rows = [(n, n, 0, item, 1, 2.0, 1.0) for n in range(400) for item in ("ab", "cd")[n >= 6]]
    rule = bk.discover(read(rows), consequent="b")[0]
    assert 0 < rule.money <= rule.money_high <= 12


def test_fees_are_told_from_products_and_left_out_unless_named():
    fees = [
        "DOTCOM POSTAGE",
        "Next Day Carriage",
        "AMAZON FEE",
        "Bank Charges",
        "Shipping",
        "Manual",
    ]
    goods = [
        "CARRIAGE CLOCK",
        "Baby Carriage",
        "COFFEE",
        "Postage Stamps Book",
        "Cherry Charge",
        "Bag",
    ]
    vocabulary = bk.read([fees + goods]).vocabulary
    assert vocabulary.names.filter(fee_items(vocabulary)).to_list() == sorted(fees)

    marks = np.arange(2000) % 10 == 0
    baskets = bk.read(adding(noise(2000, 1), a=marks, Postage=marks))
    assert len(bk.discover(baskets)) == 0
    assert "Left out as postage or fees: Postage." in bk.discover(baskets).note
    assert "Postage" not in bk.related(baskets)["related"]
    assert itemsets(bk.discover(baskets, consequent="Postage")) == ["Postagea"]
    assert baskets.summary().fees.rows() == [("Postage", 200, 0.1)]


def test_the_cancelled_order_of_storage_jars(shops):
    retail, jar = shops["Online Retail"], "MEDIUM CERAMIC TOP STORAGE JAR"
    assert 2000 < bk.discover(retail, by="money", consequent=jar, diverse=False)[0].money < 3000
    assert retail.summary().dominant_lines.filter(item=jar)["returned"].to_list() == [1]
