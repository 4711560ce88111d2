"""The same calls to both libraries. Thresholds avoid the ties at which mlxtend loses results."""

import inspect

import numpy as np
import pandas as pd
import pytest
from mlxtend import frequent_patterns as theirs

from basketry import BasketryError
from basketry import mlxtend as ours
from tests.dropin.frames import FORMS, assert_same, one_hot, with_gaps

pytestmark = pytest.mark.filterwarnings("ignore:::mlxtend")

MINERS = ["apriori", "fpgrowth", "fpmax", "hmine"]
THRESHOLDS = {
    "antecedent support": 0.50001,
    "consequent support": 0.50001,
    "support": 0.30001,
    "confidence": 0.70001,
    "lift": 1.05001,
    "representativity": 0.60001,
    "leverage": 0.01001,
    "conviction": 1.20001,
    "zhangs_metric": 0.10001,
    "jaccard": 0.40001,
    "certainty": 0.10001,
    "kulczynski": 0.70001,
}


def both(name, *arguments, **options):
    return [getattr(library, name)(*arguments, **options) for library in (ours, theirs)]


@pytest.mark.parametrize("name", [*MINERS, "association_rules"])
def test_signatures(name):
    def parameters(library):
        listed = inspect.signature(getattr(library, name)).parameters.values()
        return [(each.name, each.kind, each.default) for each in listed]

    assert parameters(ours) == parameters(theirs)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", MINERS)
def test_itemsets(name, form):
    for seed in range(8):
        options = {"use_colnames": seed % 3 > 0}
        if name != "fpmax":
            options["max_len"] = [None, 1, 2, 3, 0][seed % 5]
        found = both(name, FORMS[form](one_hot(seed)), 0.1001 + seed / 20, **options)
        assert_same(*found)
        if name in ("apriori", "hmine"):
            assert found[0].itemsets.tolist() == found[1].itemsets.tolist()


@pytest.mark.parametrize("options", [{"low_memory": True}, {"n_jobs": 2}, {"n_jobs": -1}])
def test_options_that_change_no_result(options):
    from joblib import parallel_config

    with parallel_config("threading"):
        pd.testing.assert_frame_equal(*both("apriori", one_hot(0), 0.2001, **options))


def test_order_with_hundreds_of_columns():
    frame = pd.DataFrame(np.random.default_rng(0).random((40, 300)) < 0.1)
    pd.testing.assert_frame_equal(*both("apriori", frame, 0.074, low_memory=True))


def test_max_len_filters_the_maximal_itemsets():
    for seed in range(12):
        maximal = theirs.fpmax(one_hot(seed), 0.2001)
        short = maximal[maximal.itemsets.map(len) <= 3]
        assert set(ours.fpmax(one_hot(seed), 0.2001, max_len=3).itemsets) == set(short.itemsets)


@pytest.mark.parametrize("name", MINERS)
def test_no_itemsets(name):
    for frame in (pd.DataFrame({"a": [True, False, False]}), pd.DataFrame(index=range(3))):
        assert_same(*both(name, frame))


@pytest.mark.parametrize("name", MINERS)
def test_only_verbose_prints(name, capsys):
    quiet = getattr(ours, name)(one_hot(0))
    assert not capsys.readouterr().out
    assert getattr(ours, name)(one_hot(0), verbose=1).equals(quiet)
    assert "Itemsets of size" in capsys.readouterr().out


FRAMES_OF_ITEMSETS = {
    "ours": lambda cells: ours.fpgrowth(cells, 0.1, use_colnames=True),
    "theirs": lambda cells: theirs.apriori(cells, 0.1),
    "objects": lambda cells: theirs.hmine(cells, 0.1, use_colnames=True),
    "shuffled": lambda cells: ours.apriori(cells, 0.1).sample(frac=1, random_state=0),
    "filtered": lambda cells: ours.apriori(cells, 0.1).query("support > 0.2").assign(note="x"),
    "rounded": lambda cells: ours.apriori(cells, 0.1).round(3),
    "irrational": lambda cells: ours.apriori(cells, 0.1).eval("support = support ** 1.1"),
    "repeated": lambda cells: pd.concat([ours.apriori(cells[1:], 0.3), ours.apriori(cells, 0.1)]),
    "tuples": lambda cells: ours.apriori(cells, 0.1).assign(
        itemsets=lambda found: found.itemsets.map(tuple)
    ),
}


@pytest.mark.parametrize("source", FRAMES_OF_ITEMSETS)
def test_rules(source):
    for seed, (metric, threshold) in enumerate(THRESHOLDS.items()):
        itemsets = FRAMES_OF_ITEMSETS[source](one_hot(seed, columns=5))
        assert_same(*both("association_rules", itemsets, metric=metric, min_threshold=threshold))


@pytest.mark.parametrize("metric", THRESHOLDS)
def test_pruning_loses_no_rule(metric, monkeypatch):
    monkeypatch.setattr("basketry.mlxtend.splitting._FEW_SPLITS", 0)
    for seed in range(6):
        itemsets = ours.apriori(one_hot(seed, columns=5), 0.05)
        if seed == 5:  # supports that no table could give
            itemsets["support"] = np.random.default_rng(0).integers(1, 100, len(itemsets)) / 100
        options = {"metric": metric, "min_threshold": THRESHOLDS[metric]}
        assert_same(*both("association_rules", itemsets, **options))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"num_itemsets": 1234, "min_threshold": -1},
        {"min_threshold": 2},
        {"metric": "conviction", "min_threshold": np.inf},
        {"return_metrics": ["lift", "support"], "min_threshold": 0},
        {"return_metrics": [], "min_threshold": 0},
        {"df_orig": one_hot(1), "min_threshold": 0},
        {"support_only": True, "min_threshold": 0.3001, "metric": "ignored"},
        {"support_only": True, "min_threshold": 0, "return_metrics": ["lift"]},
        {"support_only": True, "min_threshold": 2, "return_metrics": ["lift"]},
    ],
    ids=str,
)
def test_rule_options(options):
    itemsets = ours.apriori(one_hot(1, rows=32), 0.1)  # with 32 rows, supports are exact
    assert_same(*both("association_rules", itemsets, **options))


def test_support_only_needs_no_subsets():
    for seed in range(8):
        maximal = ours.fpmax(one_hot(seed), 0.15, use_colnames=True)
        assert_same(*both("association_rules", maximal, support_only=True, min_threshold=0.2001))


@pytest.mark.parametrize("metric", THRESHOLDS)
def test_rules_with_missing_cells(metric):
    seed = list(THRESHOLDS).index(metric)
    cells = with_gaps(one_hot(4 * seed, rows=20, columns=3), seed)
    itemsets = ours.fpgrowth(cells, 0.001, null_values=True, use_colnames=seed % 2)
    options = {"metric": metric, "min_threshold": THRESHOLDS[metric] / 2}
    assert_same(*both("association_rules", itemsets, len(cells), cells, True, **options))


def test_itemsets_with_missing_cells_include_those_of_mlxtend():
    for seed in range(10):
        found = both("fpgrowth", with_gaps(one_hot(seed, 30, 5), seed), 0.3001, null_values=True)
        assert_same(
            found[0][found[0].itemsets.isin(found[1].itemsets)].reset_index(drop=True), found[1]
        )


CELLS = one_hot(0)
BAD_CELLS = {
    "quantities": (CELLS * 2, 0.5),
    "sparse quantities": ((CELLS * 2).astype(pd.SparseDtype(int, 0)), 0.5),
    "negative": (CELLS * -1, 0.5),
    "text": (CELLS.astype(int).astype(str), 0.5),
    "NaN": (with_gaps(CELLS, 0), 0.5),
    "NA": (with_gaps(CELLS, 0).astype("boolean"), 0.5),
    "NA among ints": (with_gaps(CELLS, 0).astype("Int64"), 0.5),
    "array": (CELLS.to_numpy(), 0.5),
    "lists": ([["tea"]], 0.5),
    "zero": (CELLS, 0),
    "count": (CELLS, 5),
    "support as text": (CELLS, "0.5"),
    "no support": (CELLS, None),
}
ITEMSETS = theirs.apriori(CELLS, 0.2, use_colnames=True)
BAD_RULES = {
    "empty": {"df": ITEMSETS[:0]},
    "no column": {"df": ITEMSETS[["support"]]},
    "no subsets": {"df": ITEMSETS[ITEMSETS.itemsets.map(len) > 1]},
    "no subsets, no rules": {"df": ITEMSETS[1:], "metric": "lift", "min_threshold": 99},
    "not sets": {"df": ITEMSETS.assign(itemsets=1)},
    "sets as text": {"df": ITEMSETS.assign(itemsets="frozenset({'a'})")},
    "metric": {"metric": "cosine"},
    "metric by position": {"num_itemsets": "lift", "min_threshold": 1},
    "return_metrics": {"return_metrics": ["cosine"], "min_threshold": 0},
    "threshold": {"min_threshold": "high"},
    "no df_orig": {"null_values": True, "num_itemsets": 9},
    "no num_itemsets": {"null_values": True, "df_orig": CELLS},
    "bad df_orig": {"df_orig": CELLS * 2},
    "other df_orig": {"null_values": True, "num_itemsets": 9, "df_orig": CELLS.add_prefix("x")},
}


def assert_same_error(name, *arguments, **options):
    with pytest.raises((ValueError, TypeError, KeyError, AttributeError)) as expected:
        getattr(theirs, name)(*arguments, **options)
    built_in = next(kind for kind in expected.type.__mro__ if kind.__module__ == "builtins")
    with pytest.raises(built_in) as raised:
        getattr(ours, name)(*arguments, **options)
    assert isinstance(raised.value, BasketryError)


@pytest.mark.parametrize("case", BAD_CELLS)
def test_bad_input_to_miners(case):
    for name in MINERS:
        assert_same_error(name, *BAD_CELLS[case])


@pytest.mark.parametrize("case", BAD_RULES)
def test_bad_input_to_rules(case):
    assert_same_error("association_rules", **{"df": ITEMSETS, **BAD_RULES[case]})
