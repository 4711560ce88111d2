"""Whatever is positional follows the printed order."""

import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import basketry as bk
from basketry.core.result_rows import RecordedItemsets
from basketry.core.sets import Sets
from basketry.kernels.itemsets import best_first
from basketry.kernels.support import ordering
from tests import strategies
from tests.oracle import spelled

NUMBERS = st.sampled_from([0.0, -0.0, 1.5, np.inf, -np.inf, np.nan]) | st.floats()
CODES = st.sampled_from([3, 70, 2**31 - 2]).flatmap(
    lambda most: st.lists(st.sampled_from([0, 1, 2, most]), max_size=40)
)


@given(
    rows=st.lists(st.tuples(st.integers(-2, 2) | st.integers(-(2**63), 2**63 - 1), NUMBERS, CODES)),
    columns=st.permutations(range(3)),
    descending=st.tuples(*[st.booleans()] * 3),
)
def test_rows_sort_as_in_python(rows, columns, descending):
    rows += [(a, rows[0][1], [*c, 1]) for a, _, c in rows] + rows
    wholes, floats, sets = ([row[column] for row in rows] for column in range(3))
    arrays = np.array(wholes, np.int64), np.array(floats), Sets.from_lists(sets).rows
    expected = list(range(len(rows)))
    for column in reversed(columns):
        known = [i for i in expected if rows[i][column] == rows[i][column]]
        unknown = [i for i in expected if i not in known]
        expected = (
            sorted(known, key=lambda i: rows[i][column], reverse=descending[column]) + unknown
        )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ordering, "_ROWS_PER_TASK", 4)
        keys = [lambda c=column: (arrays[c], descending[c]) for column in columns]
        assert ordering.sorted_order(keys, len(rows), 3).tolist() == expected


def by_count_and_name(result):
    return sorted(result.to_polars(sort=False).rows(), key=lambda row: (-row[1], row[0]))


@given(
    seed=st.integers(0, 999),
    items=st.sampled_from([9, 30, 200]),
    wanted=st.integers(0, 300),
)
def test_recorded_itemsets_are_listed_best_first(seed, items, wanted):
    chance = random.Random(seed)
    baskets = [chance.sample(range(items), 8) for _ in range(2 + items // 12)]
    baskets += chance.choices(baskets, k=3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(best_first, "_CODES_PER_TASK", 300)
        head, whole = (bk.mine_itemsets(baskets, min_count=1, threads=3) for _ in range(2))
        assert isinstance(whole.rows, RecordedItemsets)
        assert whole.to_polars().rows() == by_count_and_name(whole)
        assert head.head(wanted).to_polars().rows() == by_count_and_name(whole)[:wanted]


def test_more_groups_than_one_sort_can_tell_apart():
    """Each count has 50 items, so its keys take up a sixty-fourth of all that there are."""
    baskets = [
        [50 * count + 5 * part + place for place in range(5)]
        for count in range(1, 70)
        for part in range(10)
        for _ in range(count)
    ]
    itemsets = bk.mine_itemsets(baskets, min_count=1)
    assert isinstance(itemsets.rows, RecordedItemsets)
    assert itemsets.to_polars().rows() == by_count_and_name(itemsets)


@given(strategies.baskets_and_count(), st.integers(0, 120))
def test_a_head_is_the_start_of_the_whole(case, wanted):
    baskets, count = case
    mine = lambda: bk.mine_rules(baskets, min_count=count, max_size=3)  # noqa: E731
    rows = mine().to_polars(sort=False).rows()
    rows.sort(key=lambda row: (-row[5], -row[4], -row[2], row[0], row[1]))
    assert mine().head(wanted).to_polars().rows() == rows[:wanted]
    assert mine().to_polars().rows() == rows


@given(strategies.baskets_and_count(), st.sampled_from(["all", "closed", "maximal", "generators"]))
def test_the_quickest_order_does_not_depend_on_threads(case, kind):
    baskets, count = case
    for mine, options in ((bk.mine_itemsets, {"kind": kind}), (bk.mine_rules, {})):
        one, many = (
            mine(baskets, min_count=count, max_size=3, threads=n, **options) for n in (1, 5)
        )
        assert one.to_polars(sort=False).equals(many.to_polars(sort=False))


def test_every_view_starts_with_the_best(shop, tmp_path):
    rules = bk.mine_rules(shop, min_count=30)
    quick = rules.to_polars(sort=False)
    best = quick.row(quick["lift"].arg_max(), named=True)
    assert quick.row(0, named=True) != best
    rules.write(tmp_path / "rules.jsonl")
    rules.write(tmp_path / "rules.parquet")
    assert [best] * 7 == [
        dict(rules[0]),
        dict(next(iter(rules))),
        dict(rules[:3][0]),
        rules.to_pandas().iloc[0].to_dict(),
        rules.view().table.row(0, named=True),
        pl.read_ndjson(tmp_path / "rules.jsonl").row(0, named=True),
        pl.read_parquet(tmp_path / "rules.parquet").select(rules.columns).row(0, named=True),
    ]
    assert all(item in bk.sentences(rules)[0] for item in best["antecedent"])
    assert dict(rules.filter([True] + [False] * (len(rules) - 1))[0]) == best
    assert rules.with_columns(place=range(len(rules)))["place"].is_sorted()
    assert rules.to_pandas(sort=False)["count"].tolist() == quick["count"].to_list()


def test_the_best_of_a_recount_is_by_the_new_counts():
    rules = bk.mine_rules(spelled("ab x2, cd x3, c, e x4"), min_count=2).sort("confidence")
    later = rules.recount(spelled("cd x2, ab, a x3, b x3"))
    assert later["antecedent"].equals(rules["antecedent"])
    assert (later[0].antecedent, later.best(1)[0].antecedent) == (["a"], ["c"])


def test_a_side_that_has_vanished_passes_no_condition():
    later = bk.mine_rules(spelled("ab, cd"), min_count=1).recount(spelled("ab, e x2"))
    assert later.note == "These baskets lack 2 items, such as c, d."
    assert [rule.antecedent for rule in later.filter("lift > 2")] == [["a"], ["b"]]


@pytest.mark.parametrize("values", [[1], 1, "ab", range(3)])
def test_a_new_column_needs_a_value_for_each_row(values):
    with pytest.raises(bk.BasketryError, match="each of the 2 rows"):
        bk.mine_rules([["a", "b"]], min_count=1).with_columns(note=values)


@pytest.mark.parametrize("positions", [[3], [-4], [True, False, True], [0.5], [[0]], 1])
def test_positions_are_checked(positions):
    baskets = bk.read([["a"], ["b"], ["c"]])
    for rows in (baskets, bk.mine_itemsets(baskets, min_count=1)):
        assert list(rows.take([-1, 0])) == [list(rows)[-1], next(iter(rows))]
        with pytest.raises(bk.BasketryError, match="positions"):
            rows.take(positions)


def test_the_best_keep_their_places_in_a_recount(shop):
    best = bk.mine_rules(shop, min_count=30).best(20)
    assert best.recount(shop.filter("Region = 'North'"))["antecedent"].equals(best["antecedent"])
