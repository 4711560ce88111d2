"""Conditions that are wrong, or very large."""

import operator
import subprocess
import sys
from functools import reduce

import polars as pl
import pytest

import basketry as bk

TABLE = pl.DataFrame(
    {
        "order": [1, 2],
        "item": ["a", "b"],
        "x": [1, 5000],
        "day": ["2024-01-01", "2024-01-02"],
        "items": [["a"], ["b"]],
    }
)


@pytest.fixture(params=["where", "filter"])
def passing(request):
    """The rows of TABLE that pass, for each caller."""

    def by_where(condition):
        return [ord(item) - ord("a") for item in bk.read(TABLE, item="item", where=condition).items]

    def by_filter(condition):
        itemsets = bk.mine_itemsets([["a"], ["b"]], min_count=1).sort()
        added = TABLE.drop("items").to_dict()
        return [row.order - 1 for row in itemsets.with_columns(**added).filter(condition)]

    return by_where if request.param == "where" else by_filter


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("x IN (SELECT x FROM read_csv('own.csv'))", "no column 'SELECT'"),
        ("x IN (read_csv('own.csv'))", "the functions are"),
        ("x > 1; x", "';' is unknown"),
        ("x.x > 1", "'.' is unknown"),
        ("x > 1 x", "out of place near 'x'"),
        ("x => 1", "out of place"),
        ("x << 1 > 1", "out of place"),
        ("x IS 1", "IS goes with|out of place"),
        ("(x, x) = (1, 1)", "out of place"),
        ("x IN ()", "out of place"),
        ("x BETWEEN 1", "out of place"),
        ("x IN (1,, 2", "out of place"),
        ("x > any(x)", "out of place"),
        ("x & 1 = 1", "not true or false"),
        ("x > 1 = false", "a number with true or false"),
        ("x IN x", "only a list"),
        ("abs(x, x) > 1", "abs takes at most 1"),
        ("left(item) = 'a'", "left takes at least 2"),
        ("x + 'a' > 1", "'a' is not a number"),
        ("item * 2 > 1", "'a' in data row 1, which is not a number"),
        ("day BETWEEN 2024-01-01 AND 2024-02-01", "needs quotes"),
        ("day IN ('2024-01-01', '2024-02-30')", "'2024-02-30' is not a date"),
        ("day < '10:00'", "not a time"),
        ("date_part('moon', day) = 1", "date_part takes one of 'year'"),
        ("x = '\ud800'", "not valid"),
        (" ", "out of place"),
    ],
    ids=ascii,
)
def test_a_mistake_gets_a_message(condition, cause, passing):
    with pytest.raises(bk.BasketryError, match=cause):
        passing(condition)


def test_a_list_is_no_text(filtered):
    with pytest.raises(bk.BasketryError, match="`containing=`"):
        filtered(TABLE, "items = 'a'")


@pytest.mark.parametrize(("where", "cause"), [("x > avg(x)", "got 'avg'"), ("1 = 1", "no column")])
def test_where_looks_at_one_row(where, cause):
    with pytest.raises(bk.BasketryError, match=cause):
        bk.read(TABLE, item="item", where=where)


LARGE = {
    "2,500 ORs": " OR ".join(f"x = {n}" for n in range(2501, 5001)),
    "20,000 numbers": f"x IN ({', '.join(map(str, range(2, 20_000)))})",
    "20,000 texts": f"x IN {tuple(map(str, range(2, 20_000)))}",
    "20 brackets": "(x > 1 AND " * 20 + "x > 1" + ")" * 20,
    "20 calls": "abs(" * 20 + "x" + ")" * 20 + " > 1",
    "a sum of 100": " + ".join("x" * 100) + " > 100",
}
TOO_LARGE = {
    "10,000 ORs": " OR ".join(f"x = {n}" for n in range(10_000)),
    "a long chain": " < ".join("x" * 10_000),
    "a long sum": " + ".join("x" * 10_000) + " > 1",
    "brackets": "(" * 10_000 + "x > 1" + ")" * 10_000,
    "NOTs": "NOT " * 10_000 + "x > 1",
    "signs": "-" * 10_000 + "x > 1",
    "an open quote": "x = '" + "a" * 100_000,
    "a name": "y" * 100_000 + " > 1",
    "a date": "day > '" + "a" * 100_000 + "'",
}


@pytest.mark.parametrize("name", LARGE)
def test_a_large_condition_is_answered(name, passing):
    assert passing(LARGE[name]) == [1]


@pytest.mark.parametrize("name", TOO_LARGE)
def test_one_too_large_gets_a_short_refusal(name, passing):
    with pytest.raises(bk.BasketryError) as refusal:
        passing(TOO_LARGE[name])
    assert len(str(refusal.value)) < 400


def test_a_long_polars_expression(filtered):
    tests = [pl.col("x") == n for n in range(5000, 15_000)]
    assert filtered(TABLE, reduce(operator.or_, tests[:300])) == [1]
    with pytest.raises(bk.BasketryError, match="more than 400 deep"):
        filtered(TABLE, reduce(operator.or_, tests))


def test_sqlglot_is_imported_only_for_text():
    code = (
        "import sys, polars, basketry as bk\n"
        "bk.mine_rules([[1, 2]], min_count=1).filter(polars.col('lift') > 1)\n"
        "sys.exit('sqlglot' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
