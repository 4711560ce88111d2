"""`mine_sequences` against brute force and the published counts, and its refusals."""

import json
import random
from contextlib import contextmanager
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basketry as bk
import tests.strategies  # noqa: F401  (the profile)
from basketry.kernels.sequences import patterns
from basketry.mining import query
from basketry.mining import sequences as mining
from tests.platforms import compiled
from tests.sequences import by_hand
from tests.sequences.by_hand import as_baskets, as_dict, dates_for, long_histories, short_histories

steps = st.none() | st.integers(1, 4)
reaches = steps | st.integers(1, 8).map("{}d".format)
layouts = st.sampled_from([0.0, 4.0, 1e9])


@st.composite
def sizes(draw):
    least = draw(st.sampled_from([1, 1, 2, 3, 5, 9]))
    fewest_steps = draw(st.sampled_from([1, 1, 2, 3]))
    most = draw(st.none() | st.integers(0, 3).map(max(least, fewest_steps).__add__))
    return {"min_size": least, "max_size": most, "min_steps": fewest_steps}


@contextmanager
def in_pieces(vectors_per_cell):
    """Make small data grow every array and share its work; and favour one layout or the other."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BASKETRY_THREADS", "3")
        patch.setattr(patterns, "_WORK_PER_SLICE", 1000)
        patch.setattr(patterns, "_FIRST_CAPACITY", 4)
        patch.setattr(patterns, "_VECTORS_PER_CELL", vectors_per_cell)
        yield


@given(short_histories(), st.integers(1, 3), sizes(), layouts)
def test_with_no_gap_or_window(histories, min_count, sizes, layout):
    with in_pieces(layout):
        found = bk.mine_sequences(histories, min_count=min_count, **sizes)
    assert as_dict(found) == by_hand.sequences(histories, min_count=min_count, **sizes)
    assert found.basket_count == len(histories)


@given(short_histories(), st.integers(1, 3), sizes(), steps, steps)
def test_gaps_and_windows_in_steps(histories, min_count, sizes, max_gap, within):
    options = {"min_count": min_count, "max_gap": max_gap, "within": within, **sizes}
    assert as_dict(bk.mine_sequences(histories, **options)) == by_hand.sequences(
        histories, **options
    )


@given(short_histories(least=1), st.integers(1, 2), sizes(), reaches, reaches, st.data())
def test_gaps_and_windows_in_time(histories, min_count, sizes, max_gap, within, data):
    days = data.draw(dates_for(histories))
    options = {"min_count": min_count, "max_gap": max_gap, "within": within, **sizes}
    with in_pieces(4.0):
        found = bk.mine_sequences(as_baskets(histories, days), **options)
    assert as_dict(found) == by_hand.sequences(histories, days, **options)


@settings(max_examples=settings().max_examples // 5)
@given(long_histories(), st.sampled_from([(None, None), (None, None), (2, None), (2, 3)]))
def test_long_histories_in_both_layouts(histories, reach):
    options = {"min_count": 2, "max_size": 3, "max_gap": reach[0], "within": reach[1]}
    expected = by_hand.sequences(histories, **options)
    for layout in (0.0, 1e9):
        with in_pieces(layout):
            assert as_dict(bk.mine_sequences(histories, **options)) == expected


@pytest.mark.parametrize("widest", [1, 2])
def test_bitsets_that_are_packed_again(widest):
    """Every history starts alike, so that the first bitsets are long and soon mostly unused."""
    histories = [[[9], *each] for each in random_histories(300, 5, 6, widest)]
    options = {"min_count": 12, "max_size": 4}
    with in_pieces(1e9):
        found = bk.mine_sequences(histories, **options)
    assert as_dict(found) == by_hand.sequences(histories, **options)


@given(short_histories(), st.integers(1, 30), st.none() | st.integers(1, 3), sizes(), steps)
def test_top_takes_the_commonest_and_then_the_shortest(histories, top, min_count, sizes, max_gap):
    options = {"max_gap": max_gap, **sizes}
    every = by_hand.sequences(histories, min_count=min_count or 1, **options)
    found = as_dict(bk.mine_sequences(histories, top=top, min_count=min_count, **options))

    def ranks(counts):
        return sorted((-count, sum(map(len, pattern))) for pattern, count in counts.items())

    assert found.items() <= every.items()
    assert ranks(found) == ranks(every)[:top]


def test_top_among_countless_ties():
    found = bk.mine_sequences([[[item] for item in range(40)]] * 2, top=45)
    assert sorted(found["size"]) == [1] * 40 + [2] * 5


def test_under_a_gap_a_later_match_extends():
    history = [["a"], ["x"], ["x"], ["a"], ["b"]]
    assert as_dict(bk.mine_sequences([history], min_count=1, max_gap=1))[("a",), ("b",)] == 1


def test_a_share_is_of_customers_and_inclusive():
    histories = [[["a"], ["b"]]] * 7 + [[["b"]]] * 93
    assert len(bk.mine_sequences(histories, min_support="7%")) == 3
    assert len(bk.mine_sequences(histories, min_support=0.071)) == 1


def test_durations_in_every_spelling():
    baskets = as_baskets([[["a"], ["b"], ["c"]]], [[0, 7, 15]])
    for week in ("7d", "1w", "168h", "7 days", timedelta(days=7)):
        found = bk.mine_sequences(baskets, min_count=1, min_size=2, max_gap=week)
        assert (as_dict(found), found.options["max_gap"]) == ({(("a",), ("b",)): 1}, "7d")


@pytest.mark.parametrize("bad", ["3m", "1mo", "soon", 0, -1, 1.5, True, "0d", timedelta(0)])
def test_a_gap_that_makes_no_sense(bad):
    with pytest.raises(bk.BasketryError, match="`max_gap=` must be"):
        bk.mine_sequences([[["a"]]], min_count=1, max_gap=bad)


def random_histories(count, length, items, widest=2):
    chance = random.Random(0)
    return [
        [chance.sample(range(items), chance.randint(1, widest)) for _ in range(length)]
        for _ in range(count)
    ]


@pytest.mark.parametrize("max_gap", [None, 3])
def test_threads_share_the_search_and_change_nothing(max_gap, monkeypatch):
    histories, tasks, advance = random_histories(20, 8, 6), set(), patterns._Task.advance
    monkeypatch.setattr(patterns._Task, "advance", lambda task: tasks.add(task) or advance(task))
    with in_pieces(4.0):
        one = bk.mine_sequences(histories, min_count=3, max_gap=max_gap, threads=1)
        assert len(tasks) == 1
        many = bk.mine_sequences(histories, min_count=3, max_gap=max_gap, threads=4)
    assert len(tasks) > 2
    assert one.to_polars(sort=False).equals(many.to_polars(sort=False))


def test_a_refusal_names_options_that_fit():
    histories = random_histories(30, 10, 8)
    with pytest.raises(bk.TooManyResultsError, match="more than 500 sequences") as refusal:
        bk.mine_sequences(histories, min_count=2, max_results=500)
    fits = str(refusal.value).partition("These would fit: ")[2].split("; ")
    for fit, others in zip(fits, ({}, {"min_count": 2}), strict=True):
        name, value = fit.split("`")[1].split("=")
        found = bk.mine_sequences(histories, **{name: json.loads(value)}, **others)
        assert f"gives {len(found):,} sequences" in fit


def test_min_size_prunes():
    """Without pruning, the search would visit 2**60 shorter patterns."""
    found = bk.mine_sequences([[[item] for item in range(60)]] * 2, min_count=2, min_size=59)
    assert len(found) == 61


def test_a_search_for_long_sequences_that_finds_none_is_refused(monkeypatch):
    monkeypatch.setattr(query, "_WORK_PER_SET", 0)
    monkeypatch.setattr(query, "_WORK_PER_LINE", 10)
    with pytest.raises(bk.TooManyResultsError, match="60 items or more"):
        bk.mine_sequences(random_histories(9, 80, 9), min_count=5, min_size=60)


def test_few_sequences_with_too_many_items_are_refused(monkeypatch):
    monkeypatch.setattr(mining, "_ITEMS_PER_RESULT", 1e-4)
    with pytest.raises(bk.TooManyResultsError, match="820 sequences have 11,480 items"):
        bk.mine_sequences([[[item] for item in range(40)]], min_count=1, max_gap=1)


def test_an_empty_result_says_why():
    histories = [[["a"], ["b"]], [["b"], ["a"]], [["c"]]]
    assert "best support is 2/3" in bk.mine_sequences(histories, min_count=3).note
    assert "2 items or more" in bk.mine_sequences(histories, min_count=2, min_size=2).note
    with pytest.raises(bk.BasketryError, match="share of the customers"):
        bk.mine_sequences(histories)


@compiled
@pytest.mark.parametrize("name", ["sign", "leviathan", "bible", "fifa", "online-retail", "tafeng"])
def test_public_sets(data, name):
    expected = json.loads((data / "sequences" / "expected.json").read_text())[name]
    file = data / "sequences" / f"{name}.txt.gz"
    found = bk.mine_sequences(file, min_count=expected["min_count"]).unsorted()
    assert expected == {
        "sequences": found.basket_count,
        "min_count": expected["min_count"],
        "patterns": len(found),
        "sum_of_counts": found["count"].sum(),
        "sum_of_sizes": found["size"].sum(),
    }


@compiled
def test_a_table_with_order_numbers_gives_what_its_spmf_file_does(data):
    key = ["customer_id", "order_number"]
    baskets = bk.read(data / "tafeng.parquet", basket=key, time="order_number")
    found = bk.mine_sequences(baskets, min_count=12).unsorted()
    assert (len(found), found["count"].sum()) == (88_842, 2_141_136)


@compiled
def test_top_looks_no_deeper_than_it_can_need():
    found = bk.mine_sequences([[[0]] * 20_000] * 2, top=3, max_gap=1)
    assert found["size"].to_list() == [1, 2, 3]


@compiled
def test_top_among_more_ties_than_could_be_listed():
    chance = random.Random(0)
    histories = [[[chance.randrange(10)] for _ in range(200)] for _ in range(20)]
    found = bk.mine_sequences(histories, top=5, min_steps=8)
    assert (found["count"].to_list(), found["size"].to_list()) == ([20] * 5, [8] * 5)
    assert found == bk.mine_sequences(histories, top=5, min_steps=8, threads=1)
    for each in found:
        assert all(all(step in rest for step in each.steps) for rest in map(iter, histories))


def test_a_vast_top_is_everything():
    assert len(bk.mine_sequences([[[1], [2]]], top=10**30)) == 3
    assert len(bk.mine_itemsets([[1, 2]], top=10**30)) == 3
