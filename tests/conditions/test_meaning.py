"""What a condition means, which must be the same for every source and caller."""

import logging
from datetime import date, datetime, time
from decimal import Decimal
from math import inf, nan

import polars as pl
import pytest
from sqlglot import Tokenizer

import basketry as bk

TABLE = pl.DataFrame(
    {
        "qty": [9, 10, 100, None],
        "lift": [0.5, 1.5, 2.5, nan],
        "price": [1.1, 10.0, 2.675, 0.0],
        "code": ["007", "7", "C7", "1.10"],
        "name": ["oat milk", "Oats", "50% (off)", None],
        "gift": [True, False, None, True],
        "day": [date(2024, 1, 9), date(2024, 1, 10), date(2024, 11, 3), None],
        "at": [datetime(2024, 1, 9), datetime(2024, 1, 9, 9, 5), datetime(2024, 12, 1, 13), None],
        "opens": [time(9, 5), time(12), time(0, 30), None],
    }
)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        # NaN is an empty cell.
        ("lift > 2", [2]),
        ("lift != 1.5", [0, 2]),
        ("NOT lift < 2", [2]),
        ("lift NOT IN (1.5)", [0, 2]),
        ("lift NOT BETWEEN 1 AND 2", [0, 2]),
        ("lift = lift", [0, 1, 2]),
        ("lift IS NULL", [3]),
        ("coalesce(lift, 7) = 7", [3]),
        ("price / price > 0 OR price / price != 1", [0, 1, 2]),
        ("sqrt(lift - 1) >= 0", [1, 2]),
        ("qty % 0 IS NULL", [0, 1, 2, 3]),
        ("qty NOT IN (9, NULL)", []),
        # As in Python and pandas.
        ("1 < lift < 2", [1]),
        ("3 > lift >= 1.5 != qty", [1, 2]),
        ("lift > 1 & qty > 10", [2]),
        ("lift > 2 | qty == 9 && gift", [0, 2]),
        ("lift > 2 || qty == 9", [0, 2]),
        ("~(lift > 1) | !gift", [0, 1]),
        ("qty in [9, 100] and code not in['C7']", [0]),
        ("(lift > 1) = (qty > 10)", [0, 2]),
        ("qty IN  [9, 100]", [0, 2]),
        ("(qty > 9) IS TRUE", [1, 2]),
        ("(qty > 9) IS NOT TRUE AND lift > 0", [0]),
        ("CAST(qty * 0 + 19.99 * 100 AS INT) = 1999 AND CAST(-2.7 AS INT) = -2", [0, 1, 2]),
        # Quotes.
        ("qty > '10'", [2]),
        ("'9.5' < qty", [1, 2]),
        ("qty = '10'", [1]),
        ("price IN ('10', '0.0')", [1, 3]),
        ("code = '7'", [1]),
        ("code = '1.1'", []),
        ("code = 7 OR code = 'C7'", [0, 1, 2]),
        ("code NOT IN (7, 'C7')", [3]),
        ("code > '10'", [2]),
        ("name < 'a'", [1, 2]),
        ("gift = 'true'", [0, 3]),
        ("gift = 1", [0, 3]),
        ("gift IS NOT TRUE", [1, 2]),
        # Arithmetic.
        ("round(lift) = 3", [2]),
        ("round(-lift) = -1", [0]),
        ("round(price, 2) = 2.68", [2]),
        ("round(qty, -1) = 10", [0, 1]),
        ("qty / 2 = 4.5", [0]),
        ("price * 3 = 3.3", [0]),
        ("ceil(price * 100) = 110", [0]),
        ("-qty % 7 = -2", [0, 2]),
        ("-price = 0", [3]),
        ("1 / price > 1e300", [3]),
        ("CAST(qty AS FLOAT) / 2 = 4.5 OR (-lift)::int = -2", [0, 2]),
        ("log(qty, 10) = 2 AND log10(qty) = 2 AND ln(exp(lift)) = 2.5", [2]),
        ("pow(qty, 2) = 81 OR log2(qty - 2) = 3", [0, 1]),
        ("least(qty, price) = 0 OR greatest(qty, price, 5) = 9", [0, 3]),
        ("1 / nullif(price, 0) > 0.5", [0]),
        ("(lift > 1) + (qty > 10) = 1", [1]),
        ("qty IN (price, 9)", [0, 1]),
        # Text.
        ("name LIKE 'oat %'", [0]),
        ("name ILIKE 'OAT_'", [1]),
        ("name LIKE '%(off)'", [2]),
        ("name NOT LIKE 'O%'", [0, 2]),
        ("starts_with(name, 'oat ') OR ends_with(upper(name), 'TS')", [0, 1]),
        ("left(name, 4) = 'oat ' OR right(name, -1) = 'ats'", [0, 1]),
        ("substr(name, 2, 2) = 'at' AND substr(name, 0, 2) = 'O'", [1]),
        ("substr(code, 2) = 7", [0, 2]),
        ("length(code) = 2", [2]),
        ("coalesce(name, code) = '1.10'", [3]),
        # Dates and times.
        ("at <= '2024-01-09'", [0, 1]),
        ("at > '2024-01-09 09:00'", [1, 2]),
        ("at IN ('1 Dec 2024', '2024-01-09 09:05')", [1, 2]),
        ("at < '10:00'", [0, 1]),
        ("at = '0:00'", [0]),
        ("at > day", [2]),
        ("opens BETWEEN '9:00' AND '1:00 pm'", [0, 1]),
        ("opens = '9:05'", [0]),
        ("date_part('dow', day) = 0 AND date_part('quarter', at) = 4", [2]),
        ("date_part('hour', opens) = date_part('hour', at) + 9", [0]),
        ("left(day, 7) = '2024-01'", [0, 1]),
        ("coalesce(day, '2025-01-01') > '2024-06-01'", [2, 3]),
    ],
)
def test_the_rows_that_pass(condition, rows, everywhere):
    assert everywhere(TABLE, condition) == rows


LONG = 2**53


@pytest.mark.parametrize(
    ("cells", "dtype", "condition", "rows"),
    [
        ([200, 1], pl.Int16, "x * x > 100", [0]),
        ([3, 5], pl.UInt32, "x - 4 > 0", [1]),
        ([3, 5], pl.UInt8, "-x < -4 AND x < 1000", [1]),
        ([-128, 5], pl.Int8, "abs(x) = 128", [0]),
        ([2**63 - 1, 1], pl.Int64, "x + 1 = 9223372036854775808", [0]),
        ([2**63 - 1, 1], pl.Int64, "x * x * x * x > 1e70", [0]),
        ([2**64 - 1, 2**64 - 2], pl.UInt64, "x = 18446744073709551615", [0]),
        ([LONG, LONG + 1], pl.Int64, f"x = {LONG + 1}", [1]),
        ([LONG, LONG + 1, None], pl.Int64, f"x > '{LONG}'", [1]),
        ([LONG, LONG + 1, 2], pl.Int64, f"x IN (0.5, 2, {LONG + 1})", [1, 2]),
        ([LONG, LONG + 1], pl.Int64, "x % 2 = 1", [1]),
        ([LONG, LONG + 1, None], pl.Int64, f"coalesce(x, 0.5) IN (0.5, {LONG})", [0, 2]),
        ([94906267, 1], pl.Int64, f"x * x - {94906267**2 - 1} = 1", [0]),
        ([str(LONG), str(LONG + 1), "1.5", "C7"], pl.String, f"x != {LONG}", [1, 2, 3]),
        ([4.1, 4.0], pl.Float32, "x >= 4.1", [0]),
        ([4.1, 4.0], pl.Float32, "x IN (4.1)", [0]),
        ([inf, -inf, 1, nan], pl.Float64, "x > 1", [0]),
        ([inf, -inf, 1, nan], pl.Float64, "x - x != 1", [2]),
        ([Decimal("1.10"), Decimal("0.30")], pl.Decimal(9, 2), "x * 3 <= 3.3 AND x >= 1.1", [0]),
        ([Decimal(LONG), Decimal(LONG + 1)], pl.Decimal(30, 2), f"x > {LONG}", [1]),
        (["a", "b"], pl.Categorical, "x > 'a'", [1]),
        ([None, None], pl.String, "x > 1 OR x = 'a' OR x < '2024-01-01' OR x OR x < '9:00'", []),
    ],
)
def test_a_type_changes_nothing(cells, dtype, condition, rows, everywhere):
    frame = pl.DataFrame({"x": pl.Series(cells, dtype=dtype)})
    assert everywhere(frame, condition, workbook=False) == rows


@pytest.mark.parametrize(
    "condition",
    ["x = 7", "x != 7", "x > '10'", "x = '7'", "x > y", "x = y", "x = '2024-01-31'", "x = '9:05'"],
)
def test_a_row_passes_whatever_rows_are_read_with_it(condition, filtered):
    """Spark reads a block of rows at a time."""
    cells = ["9", "007", "7.0", "C7", "NA", None, "b", "31 Jan 2024", "09:05"]
    frame = pl.DataFrame({"x": cells, "y": ["10", "7", "7", "C7", "1", "1", "a", None, "10:00"]})
    alone = [row for row in range(len(frame)) if 0 in filtered(frame[[row, 6]], condition)]
    assert filtered(frame, condition) == alone != []


def test_a_column_may_be_named_like_a_word_of_sql(filtered):
    ours = {"and", "or", "not", "in", "between", "like", "ilike", "is", "null", "true", "false"}
    words = {word.lower() for word in Tokenizer.KEYWORDS if word.isidentifier()} - ours
    for name in [*words, "count", "size", "length", "if", "cast", "1st", "größe"]:
        condition = f"{name} IS NOT NULL AND 1 < {name} AND abs({name}) IN ({name})"
        assert filtered(pl.DataFrame({name: [1, 2]}), condition) == [1], name


def test_names_in_quotes(filtered):
    frame = pl.DataFrame({"in": [1, 2], 'a "b"': [1, 2], "^.*$": [1, 2]})
    assert filtered(frame, '`in` + [in] + "a ""b""" + "^.*$" = 8') == [1]


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("array_length(items) = 2 AND length(items) = 2", [1]),
        ("array_contains(items, 'b')", [1]),
        ("'a' IN items AND NOT 'b' = ANY(items)", [0]),
        ("array_contains(ids, 2) AND '2' in ids", [1]),
        ("lift > avg(lift) AND lift = max(lift)", [1]),
        ("array_to_string(ids, '+') LIKE '1+%'", [1]),
        ("lift > 2 -- n\n OR n = 0", [0, 1]),
        ("TRUE", [0, 1, 2]),
        (pl.col("lift") > 1, [1]),
        (~(pl.col("lift") < 2), [1]),
        (pl.col("lift") != 1, [1]),
        (pl.col("lift").is_nan(), [2]),
        (pl.col("lift").is_not_null(), [0, 1]),
        (pl.col("n") / pl.col("n") > 0, [1, 2]),
        (~(pl.col("n") / pl.col("n")).is_between(5, 6), [1, 2]),
        ((pl.col("n") / pl.col("n") > 5) | (pl.col("n") == 2), [2]),
        ((pl.col("n") / pl.col("n") > 5) | (pl.col("n") == 0), [0]),
        (pl.any_horizontal(pl.col("n") / pl.col("n") > 5, pl.col("n") == 1), [1]),
        (pl.col("ids").list.eval(pl.element() > 1).list.any(), [1]),
        (~((pl.col("n") / pl.col("n") > 5) & (pl.col("n") > 0)), [0, 1, 2]),
        (~((pl.col("n") / pl.col("n") < 5) & (pl.col("n") < 2)), [2]),
        (pl.when(pl.col("n") > 1).then(pl.col("n") / pl.col("n")).otherwise(0.0) < 1, [0, 1]),
        (pl.col("lift") >= pl.col("lift").mean(), [1]),
        (pl.col("n").cast(float).is_in([1.0, 2.0, 7.0, 8.0]), [1, 2]),
        (pl.col("lift").is_in([3.0, 4.0]).alias("wanted"), [1]),
        (pl.Series([True, None, False]), [0]),
    ],
    ids=str,
)
def test_what_only_a_filter_takes(condition, rows, filtered):
    lists = {"items": [["a"], ["a", "b"], []], "ids": [[1], [1, 2], []]}
    frame = pl.DataFrame({**lists, "lift": [1, 3, nan], "n": [0, 1, 2]}, strict=False)
    assert filtered(frame, condition) == rows
    assert (
        filtered(frame.clear(), condition[:0] if type(condition) is pl.Series else condition) == []
    )


def test_a_rule_whose_side_has_vanished_passes_nothing():
    rules = bk.mine_rules([["a", "b"], ["c"]], min_count=1).recount([["b"], ["c"]])
    assert len(rules.filter("lift IS NULL")) == len(rules) == 2
    for condition in ("lift > 2", "lift != 2", "NOT lift < 2", pl.col("lift") > 2):
        assert len(rules.filter(condition)) == 0


def test_a_filter_points_out_a_near_miss_once(filtered, caplog):
    caplog.set_level(logging.INFO, "basketry")
    assert filtered(TABLE, "name = 'Oat-Milk' OR name = 'OATS'") == []
    assert ["has oat milk, Oats" in message for message in caplog.messages] == [True]
