"""The figures that other miners give for nine public data sets."""

import json

import pytest

import basketry as bk

SETS = (
    "retail T10I4D100K chess mushroom connect BMS-WebView-2 instacart online-retail movielens-liked"
)


@pytest.mark.parametrize("name", SETS.split())
def test_expected_figures(name, data):
    expected = json.loads((data / "baskets" / "expected.json").read_bytes())[name]
    baskets = bk.read(data / "baskets" / f"{name}.dat")
    assert len(baskets) == expected["baskets"]

    for kind, algorithm in (
        ("all", "auto"),
        ("all", "apriori"),
        ("closed", "auto"),
        ("maximal", "auto"),
    ):
        found = bk.mine_itemsets(
            baskets, min_count=expected["min_count"], kind=kind, algorithm=algorithm
        )
        assert {
            "itemsets": len(found),
            "sum_of_counts": found["count"].sum(),
            "sum_of_sizes": found["size"].sum(),
        } == expected[kind]

    thresholds = {key: expected["rules"][key] for key in ("min_count", "min_confidence")}
    rules = bk.mine_rules(baskets, max_consequent=1, **thresholds)
    figures = {"rules": len(rules), "sum_of_counts": rules["count"].sum()}
    assert thresholds | figures == expected["rules"]
