"""Random conditions on random tables, against plain Python with three-valued logic.

A strategy gives a piece of a condition as its text, and a function from a row to its value.
"""

import operator
from datetime import date, timedelta
from fractions import Fraction
from math import floor, nan

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

SIGNS = {
    "=": operator.eq, "==": operator.eq, "!=": operator.ne, "<>": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
UNARY = {
    "abs": abs,
    "floor": floor,
    "-": operator.neg,
    "round": lambda x: floor(abs(x) + Fraction(1, 2)) * (1 if x > 0 else -1),
}

wholes = st.integers(-3, 12) | st.just(200)
quarters = st.integers(-10, 10).map(lambda n: n / 4)
words = st.sampled_from(["a", "B", "ab", "O'Hara", "é", "a b", "50%x"])
days = st.integers(0, 3).map(lambda n: date(2023, 12, 30) + timedelta(n))
rows = st.fixed_dictionaries(
    {
        "count": st.none() | wholes,
        "size": st.none() | st.just(nan) | quarters,
        "group": st.none() | words,
        "date": st.none() | days,
        "key": st.none() | st.booleans(),
    }
)


def column(name):
    def value(row):
        cell = row[name]
        return None if cell != cell else Fraction(cell) if isinstance(cell, float) else cell

    return name, value


def constant(value):
    if isinstance(value, int | float):
        return str(value), lambda _: Fraction(value)
    return "'" + str(value).replace("'", "''") + "'", lambda _: value


def strict(form, function, *parts):
    """An operation whose value is unknown if that of any part is."""

    def value(row):
        values = [part(row) for _, part in parts]
        return None if None in values else function(*values)

    return form.format(*(text for text, _ in parts)), value


def joined(text, deciding, parts):
    """OR if `deciding` is true, and AND if it is false."""

    def value(row):
        values = [part(row) for _, part in parts]
        return deciding if deciding in values else None if None in values else not deciding

    return text, value


def compared(left, sign, right):
    return strict(f"{{}} {sign} {{}}", SIGNS[sign], left, right)


def chained(first, sign, middle, other, last):
    links = [compared(first, sign, middle), compared(middle, other, last)]
    return joined(f"{links[0][0]} {other} {last[0]}", False, links)


def between(middle, low, high):
    return f"{middle[0]} BETWEEN {low[0]} AND {high[0]}", chained(low, "<=", middle, "<=", high)[1]


def among(left, options):
    text = f"{left[0]} IN ({', '.join(text for text, _ in options)})"
    return joined(text, True, [compared(left, "=", option) for option in options])


def logical(sign, parts):
    return joined(f"({f' {sign} '.join(text for text, _ in parts)})", sign in ("OR", "|"), parts)


def comparisons(lefts, rights):
    signs = st.sampled_from(list(SIGNS))
    return st.one_of(
        st.builds(compared, lefts, signs, rights),
        st.builds(chained, rights, signs, lefts, signs, rights),
        st.builds(between, lefts, rights, rights),
        st.builds(among, lefts, st.lists(rights, min_size=1, max_size=3)),
        lefts.map(lambda part: (f"{part[0]} IS NULL", lambda row: part[1](row) is None)),
    )


def calculated(parts):
    return st.builds(
        lambda a, sign, b: strict(f"({{}} {sign} {{}})", ARITHMETIC[sign], a, b),
        parts, st.sampled_from(list(ARITHMETIC)), parts,
    ) | st.builds(
        lambda name, a: strict(f"{name}({{}})", UNARY[name], a), st.sampled_from(list(UNARY)), parts
    )  # fmt: skip


def combined(parts):
    negated = st.builds(
        strict, st.sampled_from(["NOT ({})", "~({})"]), st.just(operator.not_), parts
    )
    signs = st.sampled_from(["AND", "OR", "&", "|"])
    return negated | st.builds(logical, signs, st.lists(parts, min_size=2, max_size=3))


number_columns = st.sampled_from(["count", "size"]).map(column)
numbers = (wholes | quarters).map(constant)
quoted_numbers = numbers.map(lambda part: (f"'{part[0]}'", part[1]))
sums = st.recursive(number_columns, lambda parts: calculated(parts | numbers), max_leaves=3)
conditions = st.recursive(
    comparisons(sums, numbers | sums)
    | comparisons(number_columns, quoted_numbers)
    | comparisons(st.just(column("group")), words.map(constant))
    | comparisons(st.just(column("date")), days.map(constant))
    | st.just(column("key")),
    combined,
    max_leaves=4,
).filter(lambda part: any(name in part[0] for name in ("count", "size", "group", "date", "key")))


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.lists(rows, min_size=1, max_size=8), conditions, st.booleans())
def test_every_source_agrees_with_python(everywhere, table, condition, narrow):
    types = (pl.Int16, pl.Float32) if narrow else (pl.Int64, pl.Float64)
    schema = {"count": types[0], "size": types[1], "group": str, "date": date, "key": bool}
    text, value = condition
    expected = [place for place, row in enumerate(table) if value(row)]
    assert everywhere(pl.DataFrame(table, schema), text) == expected
