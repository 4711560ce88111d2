"""Jobs with no end in sight are refused after little work. Work is counted here, never timed."""

import random

import pytest

import basketry as bk
from basketry.core import rule_options
from basketry.kernels.itemsets import depth_first, levelwise
from basketry.mining import advice, query
from tests import oracle
from tests.platforms import compiled

FORTY = [list(range(40))] * 10


@pytest.fixture
def work(monkeypatch):
    """Gains the work of each slice of a depth-first search, in rough nanoseconds."""
    slices, advance = [], depth_first._Task.advance

    def spy(task):
        outcome = advance(task)
        slices.append(outcome[0])
        return outcome

    monkeypatch.setattr(depth_first._Task, "advance", spy)
    return slices


@pytest.fixture
def sides_counted(monkeypatch):
    """Gains the number of rules' sides in each round of counting, and stops a runaway."""
    rounds, count = [], rule_options._count_missing

    def spy(baskets, threads, sets):
        rounds.append(len(sets.offsets) - 1)
        assert sum(rounds) < 20_000
        return count(baskets, threads, sets)

    monkeypatch.setattr(rule_options, "_count_missing", spy)
    return rounds


def one_long_basket():
    chance = random.Random(0)
    return [chance.sample(range(3000), 8) for _ in range(20_000)] + [list(range(2000))]


def dense(basket_count, width):
    chance = random.Random(0)
    return [chance.sample(range(width), width // 2) for _ in range(basket_count)]


@pytest.mark.parametrize(
    ("others", "options"),
    [
        ([], {}),
        ([], {"max_consequent": 12}),
        ([], {"antecedent": range(30), "consequent": range(2, 40)}),
        ([[]] * 90, {"min_lift": 2}),
        ([list(range(38))] * 90, {}),  # only the last two items make an antecedent confident
        ([[item, (item + 1) % 40] for item in range(40)] * 20, {}),  # and here, no single item
    ],
)
def test_the_rules_of_a_long_itemset_are_refused_at_once(others, options, sides_counted):
    itemsets = bk.mine_itemsets(FORTY + others, min_count=1, kind="closed", min_size=40)
    with pytest.raises(bk.TooManyResultsError, match="max_consequent=1"):
        itemsets.rules(**options)
    assert len(sides_counted) == 3


def test_the_rules_of_many_fairly_long_itemsets_are_refused_at_once(sides_counted):
    baskets = [list(range(start, start + 21)) for start in range(0, 21 * 30, 21)]
    with pytest.raises(bk.TooManyResultsError):
        bk.mine_itemsets(baskets, min_count=1, kind="closed").rules()
    assert len(sides_counted) == 3


def test_a_long_itemset_with_few_rules_is_not_refused():
    lacking_one = [[item for item in range(40) if item != gap] for gap in range(40)]
    itemsets = bk.mine_itemsets(FORTY + lacking_one, min_count=10, min_size=40)
    assert len(itemsets.rules(min_confidence=0.9)) == 40
    assert len(itemsets.rules(min_confidence=0.8)) == 40 + 780


@compiled
def test_long_splits_that_await_counts_are_limited_by_their_memory(sides_counted):
    itemsets = bk.mine_itemsets([list(range(1000))], min_count=1, kind="closed")
    with pytest.raises(bk.TooManyResultsError):
        itemsets.rules(max_consequent=2)  # half a million splits of a thousand items
    assert sides_counted == [2000]


@compiled
@pytest.mark.parametrize("mine", [bk.mine_itemsets, bk.mine_rules])
@pytest.mark.parametrize("name", ["one long basket", "movielens-liked"])
def test_trying_out_advice_takes_little_work(name, mine, work, request):
    if name == "movielens-liked":
        baskets = bk.read(request.getfixturevalue("data") / "baskets" / f"{name}.dat")
    else:
        baskets = one_long_basket()
    with pytest.raises(bk.TooManyResultsError, match="would fit: `min_support="):
        mine(baskets, min_count=1)
    # The slice that passes the limit is credited with all the itemsets that it stands for.
    assert sum(min(each, 10**7) for each in work) < 2 * 10**9


def test_advice_gives_up_on_a_costly_level_of_apriori(monkeypatch):
    levels, join = [], levelwise._join_and_prune
    monkeypatch.setattr(advice, "TRIAL_WORK", 1)
    monkeypatch.setattr(levelwise, "_join_and_prune", lambda *a: levels.append(a) or join(*a))
    with pytest.raises(bk.TooManyResultsError, match="`max_size=1` gives 12 itemsets"):
        bk.mine_itemsets(dense(30, 12), min_count=1, kind="generators", max_results=70)
    assert len(levels) == 1  # the job's own


@compiled
@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_one_long_basket_is_condensed(kind):
    baskets = [[item, item + 1] for item in range(0, 300, 2)] + [list(range(300))]
    found = bk.mine_itemsets(baskets, min_count=1, kind=kind)
    assert oracle.itemsets_as_dict(found) == oracle.itemsets(baskets, 1, kind)


@pytest.mark.parametrize(
    "options",
    [
        {"kind": "all", "min_count": 3},
        {"kind": "closed", "min_count": 3},
        {"kind": "maximal", "min_count": 3},
        {"kind": "maximal", "min_count": 3, "top": 10},
        {"kind": "all", "top": 10},
        {"kind": "closed", "top": 10},
    ],
    ids=str,
)
def test_a_search_for_long_itemsets_that_finds_none_is_refused(options, work, monkeypatch):
    monkeypatch.setattr(query, "_WORK_PER_SET", 0)
    monkeypatch.setattr(query, "_WORK_PER_LINE", 10)
    monkeypatch.setattr(depth_first, "_WORK_PER_SLICE", 5000)
    with pytest.raises(bk.TooManyResultsError, match=r"30 items or more.*`min_count=`"):
        bk.mine_itemsets(dense(50, 80), min_size=30, **options)
    assert sum(work) < 500_000


@pytest.mark.parametrize("options", [{"min_count": 2}, {"top": 3}], ids=str)
def test_no_limit_on_results_is_no_limit_on_work(options, monkeypatch):
    monkeypatch.setattr(query, "_WORK_PER_SET", 1e-9)
    monkeypatch.setattr(query, "_WORK_PER_LINE", 0)
    monkeypatch.setattr(query, "_WORK_PER_FIND", 0)
    baskets, asked = dense(12, 16), {"kind": "closed", "min_size": 5, **options}
    with pytest.raises(bk.TooManyResultsError, match="max_results="):
        bk.mine_itemsets(baskets, **asked)
    expected = options.get("top", len(oracle.itemsets(baskets, 2, "closed", 5)))
    assert len(bk.mine_itemsets(baskets, max_results=None, **asked)) == expected


def test_apriori_tries_once_for_a_size_that_it_could_never_hold(monkeypatch):
    tries, run = [], query.Query.run
    monkeypatch.setattr(query.Query, "run", lambda *a, **k: tries.append(a) or run(*a, **k))
    assert len(bk.mine_itemsets(dense(20, 8), kind="generators", top=10, min_size=60)) == 0
    assert len(tries) == 1


@compiled
def test_the_top_long_closed_itemsets_of_online_retail(data, work):
    baskets = bk.read(data / "baskets" / "online-retail.dat")
    found = bk.mine_itemsets(baskets, kind="closed", top=10, min_size=60)
    assert sorted(found["count"]) == [16] * 8 + [17] * 2
    assert found["size"].min() == 60
    assert sum(work) < 2 * 10**10
