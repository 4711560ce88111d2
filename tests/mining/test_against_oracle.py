"""Property tests: every miner gives what the definitions give."""

import random
import threading
from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basketry as bk
from basketry.kernels.itemsets import counting, database, depth_first, levelwise
from basketry.kernels.rules import splitting
from basketry.mining.query import KINDS
from tests import oracle
from tests.platforms import compiled
from tests.strategies import (
    baskets_and_count,
    few_baskets,
    long_baskets,
    many_baskets,
    rule_options,
    short_baskets,
)

ALGORITHMS = ("eclat", "apriori")
each_kind = pytest.mark.parametrize("kind", KINDS)


@contextmanager
def pieces(small):
    """If `small`, make small data go through splitting, growing, many blocks and three threads."""
    with pytest.MonkeyPatch.context() as patch:
        if small:
            patch.setenv("BASKETRY_THREADS", "3")
            patch.setattr(depth_first, "_WORK_PER_SLICE", 300)
            patch.setattr(depth_first, "_FIRST_CAPACITY", 8)
            patch.setattr(database, "_LEAST_LINES_PER_BLOCK", 900)
            patch.setattr(splitting, "_CODES_PER_TASK", 500)
            patch.setattr(counting, "WORK_PER_TASK", 50_000)
            patch.setattr(levelwise, "WORK_PER_TASK", 15_000)
        yield


@contextmanager
def workers_in(owner, name):
    """Gives a list that gains the arguments of each call to a function from another thread."""
    calls, function, caller = [], getattr(owner, name), threading.current_thread()

    def spy(*arguments):
        if threading.current_thread() is not caller:
            calls.append(arguments)
        return function(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, spy)
        yield calls


def check_itemsets(baskets, count, small, kind="all", algorithms=ALGORITHMS, **sizes):
    expected = oracle.itemsets(baskets, count, kind, **sizes)
    for algorithm in algorithms if kind == "all" else ["auto"]:
        with pieces(small):
            found = bk.mine_itemsets(
                baskets, min_count=count, kind=kind, algorithm=algorithm, **sizes
            )
        assert oracle.itemsets_as_dict(found) == expected


@each_kind
@given(few_baskets(), st.integers(1, 4))
def test_the_oracle_against_all_subsets(kind, baskets, count):
    counts = {
        each: sum(each <= set(b) for b in baskets) for each in oracle.subsets(range(9), range(10))
    }
    frequent = {each: n for each, n in counts.items() if n >= count}
    excluded = {
        "all": lambda each, other: False,
        "closed": lambda each, other: other > each and counts[other] == counts[each],
        "maximal": lambda each, other: other > each,
        "generators": lambda each, other: other < each and counts[other] == counts[each],
    }[kind]
    assert oracle.itemsets(baskets, count, kind) == {
        each: n
        for each, n in frequent.items()
        if each and not any(excluded(each, other) for other in frequent)
    }


@each_kind
@given(baskets_and_count(), st.booleans())
def test_itemsets(kind, case, small):
    check_itemsets(*case, small, kind)


@each_kind
@given(baskets_and_count(), st.booleans(), st.integers(1, 4), st.sampled_from([None, 0, 1]))
def test_sizes(kind, case, small, smallest, more):
    largest = None if more is None else smallest + more
    check_itemsets(*case, small, kind, min_size=smallest, max_size=largest)


@pytest.mark.parametrize("kind", ["closed", "maximal", "generators"])
@given(long_baskets(), few_baskets(), st.integers(1, 3), st.booleans(), st.sampled_from([1, 2, 14]))
def test_condensed_itemsets_of_long_baskets(kind, long, short, count, small, smallest):
    check_itemsets(long + short, count, small, kind, min_size=smallest)


@given(long_baskets(), few_baskets(), st.integers(1, 3), st.booleans())
def test_the_shortest_and_longest_itemsets_of_long_baskets(long, short, count, small):
    check_itemsets(long + short, count, small, max_size=2)
    smallest = max(map(len, long)) - 1
    check_itemsets(long + short, count, small, algorithms=["eclat"], min_size=smallest)


def check_top(baskets, top, kind, **sizes):
    every = oracle.itemsets(baskets, 1, kind, **sizes)
    ranked = sorted(every, key=lambda each: (-every[each], len(each), sorted(each)))
    found = bk.mine_itemsets(baskets, top=top, kind=kind, **sizes)
    assert oracle.itemsets_as_dict(found) == {each: every[each] for each in ranked[:top]}


@given(
    short_baskets,
    st.sampled_from([1, 7, 300]),
    st.sampled_from(["all", "closed", "generators"]),
    st.integers(1, 3),
    st.booleans(),
)
def test_top(baskets, top, kind, smallest, small):
    with pieces(small):
        check_top(baskets, top, kind, min_size=smallest)


@given(long_baskets(), few_baskets(), st.integers(1, 20), st.integers(1, 9), st.integers(-1, 1))
def test_top_of_long_itemsets(long, short, copies, top, fewer):
    baskets, longest = long + long[1:] * copies + short, max(map(len, long))
    check_top(baskets, top, "closed", min_size=12)
    for kind in ("all", "generators"):
        check_top(baskets, top, kind, min_size=longest - fewer)


@given(baskets_and_count(), st.sampled_from([None, 2, 3]), st.booleans(), st.data())
def test_rules(case, largest, small, data):
    baskets, count = case
    options = data.draw(rule_options(baskets))
    expected = oracle.rules(baskets, oracle.itemsets(baskets, count, max_size=largest), **options)
    for algorithm in ALGORITHMS:
        with pieces(small):
            found = bk.mine_rules(
                baskets, min_count=count, max_size=largest, algorithm=algorithm, **options
            )
        assert oracle.rules_as_dict(found) == expected


def check_rules(itemsets, baskets, options, small):
    """Also with a limit that the rules just meet, so that no early refusal is too eager."""
    expected = oracle.rules(baskets, oracle.itemsets_as_dict(itemsets), **options)
    with pieces(small):
        found = itemsets.rules(max_results=max(1, len(expected)), **options)
    assert oracle.rules_as_dict(found) == expected


@given(baskets_and_count(), st.sampled_from(KINDS[:3]), st.booleans(), st.data())
def test_rules_from_some_itemsets(case, kind, small, data):
    baskets, count = case
    itemsets = bk.mine_itemsets(baskets, min_count=count, kind=kind)
    chance = random.Random(data.draw(st.integers(0, 99)))
    kept = itemsets.sort().filter(
        [chance.random() < 0.7 for _ in range(len(itemsets))] or "count > 0"
    )
    check_rules(kept, baskets, data.draw(rule_options(baskets)), small)


@given(long_baskets(), few_baskets(), st.booleans(), st.data())
def test_rules_from_long_itemsets(long, short, small, data):
    itemsets = bk.mine_itemsets(long + short, min_count=1, kind="maximal")
    check_rules(itemsets, long + short, data.draw(rule_options(long + short, [1])), small)


@given(baskets_and_count(), short_baskets, long_baskets(), st.booleans())
def test_recount(case, short, long, small):
    baskets, count = case
    later = [*short, *long, *baskets[:1], [0]]
    with pieces(small):
        found = bk.mine_rules([*baskets, [0]], min_count=count, max_size=3).recount(later)
        longest = bk.mine_itemsets([*long, [0]], min_count=1, kind="closed").recount(later)
    count_of = oracle.Index(later).count
    sides = [(rule.antecedent, rule.consequent) for rule in found]
    assert found.basket_count == len(later)
    assert found["count"].to_list() == [count_of(left + right) for left, right in sides]
    assert found["antecedent_count"].to_list() == [count_of(left) for left, _ in sides]
    assert found["consequent_count"].to_list() == [count_of(right) for _, right in sides]
    assert [each.count for each in longest] == [count_of(each.items) for each in longest]


def gaps(width):
    """Baskets that each lack one item, so that no shortcut shrinks the search."""
    return [[item for item in range(width) if item != gap] for gap in range(width)]


@each_kind
@settings(max_examples=settings().max_examples // 5)
@given(few_baskets() | many_baskets(), st.integers(2, 5))
def test_threads_share_the_search(kind, baskets, threads):
    baskets = baskets + [[1000 + item for item in basket] for basket in gaps(11)]
    step = (
        (levelwise, "_join_and_prune") if kind == "generators" else (depth_first._Task, "advance")
    )
    with pieces(small=True), workers_in(*step) as calls:
        many = bk.mine_itemsets(baskets, min_count=3, kind=kind, threads=threads)
    assert len(calls) > 1
    assert kind == "generators" or len({task for (task,) in calls}) > 1
    assert oracle.itemsets_as_dict(many) == oracle.itemsets(baskets, 3, kind)
    with pieces(small=True):
        assert many == bk.mine_itemsets(baskets, min_count=3, kind=kind, threads=1)


@settings(max_examples=settings().max_examples // 5)
@given(short_baskets, st.integers(2, 5), st.sampled_from(ALGORITHMS))
def test_threads_share_the_rules(baskets, threads, algorithm):
    baskets = baskets + [[1000 + item for item in basket] for basket in gaps(9)]
    options = {"min_count": 3, "algorithm": algorithm}
    with pieces(small=True), workers_in(splitting, "_walk_splits") as calls:
        many = bk.mine_rules(baskets, threads=threads, **options)
    assert len(calls) > 1
    assert oracle.rules_as_dict(many) == oracle.rules(baskets, oracle.itemsets(baskets, 3))
    with pieces(small=True):
        assert many == bk.mine_rules(baskets, threads=1, **options)


@compiled
def test_threads_start_at_the_usual_sizes():
    with workers_in(depth_first._Task, "advance") as calls:
        found = bk.mine_itemsets(gaps(18), min_count=1, threads=3)
    assert len({task for (task,) in calls}) > 1
    assert found.to_polars()["items"].n_unique() == len(found) == 2**18 - 2
    assert (found["count"] == 18 - found["size"]).all()
