"""The distributed algorithm on many inputs, with the shuffles done in this process."""

from collections import defaultdict
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import basketry as bk
from basketry.core.rule_options import RuleOptions
from basketry.kernels.support.arrays import CountedSets, Rows
from tests.spark.session import assert_same, marks

pytest.importorskip("pyspark")

from basketry.spark import partitioning as planning
from basketry.spark import prefixes
from basketry.spark.parcels import Parcel, pack, unpack
from basketry.spark.tasks import GroupMiner

pytestmark = marks


def census_of(baskets):
    sets = baskets.sets
    reach = np.bincount(sets.codes, np.repeat(sets.sizes, sets.sizes)).astype(np.int64)
    return planning.ItemTotals(len(baskets), baskets.vocabulary, baskets.item_counts, reach)


def block_of(baskets):
    data = pack(CountedSets(baskets.sets.rows, np.ones(len(baskets), np.int64)))
    return pa.record_batch([[baskets.items], [data]], ["items", "sets"])


def shuffle(task, partitions):
    received = defaultdict(list)
    for batches in partitions:
        for group, sender, sets in task(iter(batches)):
            batch = pa.record_batch([[group], [sender], [pack(sets)]], ["group", "sender", "sets"])
            received[group].insert(0 if sender == group else len(received[group]), batch)
    return list(received.values())


def collect(task, partitions):
    return pl.concat(each.to_polars() for batches in partitions for each in task(iter(batches)))


@pytest.mark.parametrize("seed", range(25))
def test_any_number_of_groups_gives_the_local_results(seed, monkeypatch):
    random = np.random.default_rng(seed)
    odds = np.append(random.uniform(0.05, 0.8, random.integers(3, 11)), [1, 0.9][seed % 2])
    lists = [np.flatnonzero(row).tolist() for row in random.random((300, len(odds))) < odds]
    for module in (planning, prefixes):
        monkeypatch.setattr(module, "CODES_PER_GROUP", int(random.choice([20, 500, 10**6])))
    baskets, least, largest = bk.read(lists), int(random.integers(1, 12)), 3 + seed % 7
    totals = census_of(baskets)
    plan = planning.partition_items(totals, totals.item_counts >= least, least, cores=1 + seed % 3)
    blocks = [[block_of(bk.read(lists[start : start + 70]))] for start in range(0, 300, 70)]
    groups = shuffle(partial(prefixes.cut_prefixes, plan), blocks)
    asked = {"min_count": least, "max_size": largest}

    smallest = 1 + seed % 2
    found = collect(GroupMiner(plan, smallest, largest, 10**6).itemsets, groups)
    assert_same(found, bk.mine_itemsets(baskets, min_size=smallest, **asked))

    wanted = {"min_confidence": [0, 0.3, 0.6][seed % 3], "min_lift": [None, 1][seed % 2]}
    goal = RuleOptions.check(plan.vocabulary, len(baskets), wanted).goal
    search = GroupMiner(plan, 1, largest, 10**6)
    answers = shuffle(search.answer, shuffle(search.ask, groups))
    found = collect(partial(search.rules, goal, []), answers)
    assert_same(found, bk.mine_rules(baskets, **asked, **wanted))


def test_a_group_is_no_larger_than_its_budget_even_with_an_item_in_every_basket(monkeypatch):
    monkeypatch.setattr(planning, "CODES_PER_GROUP", 5000)
    lists = [[-1, *row] for row in np.random.default_rng(0).integers(500, size=(6000, 6)).tolist()]
    baskets = bk.read(lists)
    plan = planning.partition_items(census_of(baskets), baskets.item_counts > 0, 1, cores=1)
    parcels = list(prefixes.cut_prefixes(plan, iter([block_of(baskets)])))
    sizes = [len(parcel.sets.rows.codes) for parcel in parcels]
    assert len(sizes) == plan.group_count > 20
    assert max(sizes) < 1.1 * 5000
    assert parcels[0].sets.counts.tolist() == [6000]


def test_a_task_merges_the_prefixes_that_keep_arriving(monkeypatch):
    monkeypatch.setattr(prefixes, "CODES_PER_GROUP", 100)
    same = CountedSets(Rows(np.array([0, 2]), np.array([0, 1], np.int32)), np.array([3]))
    _, gathered = prefixes.gather_prefixes([Parcel(0, 0, same)] * 2000)
    assert len(gathered.rows.codes) <= 100
    assert gathered.counts.sum() == 6000


@pytest.mark.parametrize("largest", [255, 256, 65_536, 2**31 - 1])
def test_packing_keeps_every_value(largest):
    rows = Rows(np.array([0, 0, 2]), np.array([0, largest], np.int32))
    (offsets, codes), counts = unpack(pack(CountedSets(rows, np.array([largest, 1]))))
    assert [offsets.tolist(), codes.tolist()] == [[0, 0, 2], [0, largest]]
    assert counts.tolist() == [largest, 1]
