"""Each method against a plain statement of what it computes."""

import inspect

import numpy as np
import pytest

import basketry as bk
from basketry.recommend import weighted
from basketry.recommend.methods import METHODS
from benchmarks import generate

FIVE_VIEWERS = [list(viewer) for viewer in ("MIS", "IS", "MS", "MI", "IS")]
FIXED = {"penalty": 20, "dropout": 0.2, "size_discount": 0.5, "pairs": 0, "popularity": 0}


def test_the_constructor_takes_the_options_of_every_method():
    options = {name for method in METHODS.values() for name in method.options}
    assert set(inspect.signature(bk.Recommender).parameters) == {"method", *options}


def weight_matrix(model):
    place = {item: index for index, item in enumerate(model.items)}
    matrix = np.zeros((len(place), len(place)))
    for item in model.items:
        for found in model.recommend([item], k=len(place)):
            matrix[place[item], place[found.item]] = found.score
    return matrix


def exact_weights(baskets, items):
    """One ridge regression for each item, then the pull towards zero."""
    held = np.array([[item in each for item in items] for each in baskets if len(each) > 1], float)
    sizes = held.sum(axis=1)
    weights = sizes ** -FIXED["size_discount"]
    weights *= sizes.sum() / (weights @ sizes)
    gram = held.T @ (held * weights[:, None])
    masses = gram.diagonal()
    penalties = FIXED["penalty"] + FIXED["dropout"] * masses
    solved = np.zeros_like(gram)
    for target in range(len(items)):
        others = np.arange(len(items)) != target
        ridged = (gram + np.diag(penalties))[np.ix_(others, others)]
        solved[others, target] = np.linalg.solve(ridged, gram[others, target])
    errors = np.sqrt(np.outer(masses, masses) / weights.sum()) / (masses + penalties)[:, None]
    return np.sign(solved) * np.maximum(np.abs(solved) - errors / 2, 0) * (gram > 0)


def test_weights_are_those_of_ridge_regression(shop):
    model = bk.Recommender(**FIXED).fit(shop)
    assert weight_matrix(model) == pytest.approx(exact_weights(shop, model.items), abs=1e-6)


def test_an_item_keeps_its_heaviest_rules(shop, monkeypatch):
    monkeypatch.setattr(weighted, "_RULES_PER_ITEM", 7)
    model = bk.Recommender(**FIXED).fit(shop)
    kept, exact = np.abs(weight_matrix(model)), np.abs(exact_weights(shop, model.items))
    assert np.count_nonzero(kept, axis=1).max() == 7
    assert np.sort(kept)[:, -7:] == pytest.approx(np.sort(exact)[:, -7:], abs=1e-6)


@pytest.mark.parametrize("most_sparse_columns", [0, 1000])
def test_the_tail_is_close_to_the_exact_solution(shop, monkeypatch, most_sparse_columns):
    monkeypatch.setattr(weighted, "_MOST_HEAD", 90)
    monkeypatch.setattr(weighted, "_MOST_SPARSE_COLUMNS", most_sparse_columns)
    model = bk.Recommender(**FIXED).fit(shop)
    found, exact = weight_matrix(model), exact_weights(shop, model.items)
    tail = np.argsort(-bk.read(shop).item_counts, kind="stable")[90:]
    for part in (np.s_[tail], np.s_[:, tail], np.ix_(tail, tail)):
        assert np.linalg.norm(found[part] - exact[part]) < 0.2 * np.linalg.norm(exact[part])


def test_the_rarest_of_many_items_has_rules():
    baskets = [[number, -number - 1] for number in range(20_000)]
    best = bk.Recommender(**FIXED | {"pairs": 100}).fit(baskets).recommend([19_999], k=1)[0]
    assert (best.item, best.popular) == (-20_000, False)


def test_pairs_when_the_commonest_items_are_always_alone():
    baskets = [[number] for number in range(1100)] * 2 + [[-1, -2]]
    model = bk.Recommender(**FIXED | {"pairs": 10}).fit(baskets)
    assert model.recommend([-1], k=1)[0].item == -2


def test_a_pair_says_what_its_items_alone_cannot():
    baskets = [list(each) for each in ("acx", "bdx", "ady", "bcy")] * 50
    model = bk.Recommender(**FIXED | {"penalty": 1, "pairs": 20}).fit(baskets)
    for pair, expected in (("ac", "x"), ("ad", "y"), ("bc", "y"), ("bd", "x")):
        best = model.recommend(list(pair), k=1, reasons=None)[0]
        assert best.item == expected
        assert any(rule.antecedent == list(pair) and rule.weight > 0 for rule in best.because)


def test_five_viewers():
    best = bk.Recommender().fit(FIVE_VIEWERS).recommend(["I"])[0]
    rule = best.because[0]
    assert (best.item, rule.count, rule.confidence, rule.lift) == ("S", 3, 3 / 4, 15 / 16)


def test_tuning_beats_its_starting_point_and_holds_what_is_given():
    baskets = generate.as_lists(generate.shop(3000, 200, 8, seed=2))
    untuned = bk.Recommender(penalty=60, dropout=0.3, size_discount=0.5, pairs=0, popularity=0)
    table = bk.evaluate(baskets, methods={"tuned": "weighted", "untuned": untuned})
    assert table["ndcg"][0] > table["ndcg"][1]
    assert bk.Recommender(penalty=7).fit(baskets[:500]).settings["penalty"] == 7


@pytest.mark.parametrize("least_consequent", [1, 2])
def test_confidence_is_that_of_the_best_rule_that_fires(shop, least_consequent):
    rules = bk.mine_rules(shop, min_count=4, min_confidence=0.2)
    rules = rules.filter(rules["consequent"].list.len() >= least_consequent)
    model, listed = bk.Recommender("confidence").fit(rules), list(rules)
    model = bk.Recommender.from_bytes(model.to_bytes())
    assert max(len(rule.antecedent + rule.consequent) for rule in listed) > 3
    for basket in shop[:40]:
        expected = {}
        for rule in listed:
            for item in (
                set(rule.consequent) - set(basket) if set(rule.antecedent) <= set(basket) else ()
            ):
                expected[item] = max(expected.get(item, 0), rule.confidence)
        found = [each for each in model.recommend(basket, k=1000) if not each.popular]
        assert {each.item: each.score for each in found} == expected
        for each in found[:3]:
            reason = dict(each.because[0])
            assert reason.pop("weight") == each.score
            assert reason in map(dict, listed)


def test_confidence_needs_no_thresholds():
    best = bk.Recommender("confidence").fit(FIVE_VIEWERS).recommend(["I"])[0]
    assert (best.item, best.score, best.popular) == ("S", 3 / 4, False)


def test_too_many_rules_get_advice_that_a_recommender_can_take():
    with pytest.raises(bk.TooManyResultsError, match="method='weighted'"):
        bk.Recommender("confidence", min_count=2).fit([list(range(40))] * 10)


def test_no_rules_leave_the_popular_items():
    model = bk.Recommender("confidence", min_count=5).fit(FIVE_VIEWERS)
    assert [(each.item, each.popular) for each in model.recommend("I")] == [
        ("S", True),
        ("M", True),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "als"}, "weighted, confidence, popular"),
        ({"min_count": 2}, "method='confidence'"),
        ({"method": "popular", "penalty": 1}, "method='weighted'"),
        ({"penalty": 0}, "`penalty=` must be from"),
        ({"dropout": float("nan")}, "`dropout=`"),
        ({"pairs": 1.5}, "`pairs=`"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(bk.BasketryError, match=message):
        bk.Recommender(**options)


def test_weighted_rules_cannot_be_learned_from_rules():
    with pytest.raises(bk.BasketryError, match="method='confidence'"):
        bk.Recommender().fit(bk.mine_rules(FIVE_VIEWERS, min_count=2))


def test_films(data):
    folder = data / "movielens"
    baskets = bk.read(
        folder / "ratings.csv",
        basket="userId",
        item="movieId",
        where="rating >= 4",
        labels=folder / "movies.csv",
    )
    model = bk.Recommender(**FIXED | {"penalty": 150}).fit(baskets)
    model = bk.Recommender.from_bytes(model.to_bytes())
    found = model.recommend(["Toy Story (1995)"], k=3)
    assert "Toy Story 2 (1999)" in [each.item for each in found]
    assert model.recommend([1], k=3) == found
