"""What holds for every method."""

import copy
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import basketry as bk


def items_of(found):
    return [each.item for each in found]


def test_gives_k_new_items_best_first(model, questions):
    for basket in questions:
        found = model.recommend(basket, k=12)
        scores = [each.score for each in found]
        assert len(set(items_of(found)) - set(basket)) == 12
        assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("k", [1, 7, 60])
def test_the_top_k_start_the_ranking_of_every_item(model, questions, k):
    for basket in questions:
        everything = model.recommend(basket, k=10**9)
        assert set(items_of(everything)) == set(model.items) - set(basket)
        assert items_of(model.recommend(basket, k)) == items_of(everything)[:k]


def test_a_score_is_made_of_the_rules_that_fire(model, questions):
    for basket in questions[:12]:
        for found in model.recommend(basket, k=200, reasons=None):
            weights = [rule.weight for rule in found.because]
            total = max(weights, default=0) if model.method == "confidence" else sum(weights)
            assert found.score == pytest.approx(total, abs=1e-12)
            order = [rule.weight if rule.antecedent else 0 for rule in found.because]
            assert order == sorted(order, reverse=True)
            from_the_basket = sum(rule.weight for rule in found.because if rule.antecedent)
            assert found.popular == (from_the_basket <= 0)


def test_reasons_carry_the_true_counts(model, questions, shop):
    training = [set(basket) for basket in shop[:600]]

    def count(items):
        return sum(basket.issuperset(items) for basket in training)

    rules = 0
    for basket in questions[:8]:
        for found in model.recommend(basket, k=5):
            for rule in found.because:
                rules += 1
                assert set(rule.antecedent) <= set(basket)
                assert rule.consequent == [found.item]
                assert rule.count == count(rule.antecedent + rule.consequent)
                assert rule.confidence == rule.count / count(rule.antecedent)
                assert rule.lift == pytest.approx(rule.confidence * 600 / count(rule.consequent))
    assert rules > 20


def test_the_order_and_repeats_of_a_basket_do_not_matter(model, questions):
    for basket in questions:
        assert model.recommend(basket[::-1] + basket) == model.recommend(set(basket))


def test_an_empty_basket_gets_the_popular_items(model, shop):
    counts = {item: sum(item in basket for basket in shop[:600]) for item in model.items}
    found = model.recommend([], k=20)
    assert items_of(found) == sorted(counts, key=lambda item: -counts[item])[:20]
    assert all(each.popular for each in found)


def test_allow_and_deny_filter_the_ranking(model, questions):
    allow, deny = model.items[::3], model.items[::5]
    for basket in questions:
        ranking = items_of(model.recommend(basket, k=1000))
        expected = [item for item in ranking if item in allow and item not in deny]
        assert items_of(model.recommend(basket, 8, allow=allow, deny=deny)) == expected[:8]
    assert model.recommend([], allow=[]) == []


def test_many_agrees_with_one(model, questions):
    deny = model.items[:9]
    expected = [
        (position, rank, each.item, each.score, each.popular)
        for position, basket in enumerate(questions)
        for rank, each in enumerate(model.recommend(basket, 5, deny=deny), 1)
    ]
    found = model.recommend_many(questions * 40, k=5, deny=deny)
    assert found.columns == ["basket", "rank", "item", "score", "popular"]
    assert found.with_columns(pl.col("basket") % len(questions)).rows() == expected * 40


def test_every_basket_of_a_batch_gets_rows(model):
    with pytest.warns(UserWarning, match="1 unknown item: 'nothing'"):
        found = model.recommend_many([[], ["nothing"], model.items, model.items[1:]], k=2)
    assert found["basket"].to_list() == [0, 0, 1, 1, 2, 3]
    assert found.row(4) == (2, None, None, None, None)
    assert found["item"][5] == model.items[0]


def test_an_unknown_item_is_skipped_with_a_warning(model):
    with pytest.warns(UserWarning, match="'nothing'") as caught:
        found = model.recommend([model.items[0], "nothing"])
    assert found == model.recommend(model.items[0])
    assert caught[0].filename == __file__


def test_fitting_is_deterministic(model, new_model, shop):
    assert new_model().fit(shop[:600]).to_bytes() == model.to_bytes()


def test_its_settings_give_the_same_model(model, shop):
    again = bk.Recommender(model.method, **model.settings).fit(shop[:600])
    assert again.to_bytes() == model.to_bytes()


def test_a_saved_model_answers_alike(model, questions, tmp_path):
    model.save(tmp_path / "model.basketry")
    loaded = bk.load(tmp_path / "model.basketry")
    assert (loaded.method, loaded.settings) == (model.method, model.settings)
    for basket in questions:
        assert loaded.recommend(basket) == model.recommend(basket)


def test_threads_may_share_a_model(model, questions):
    def answer(basket):
        return [dict(each) for each in model.recommend(basket)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answer, questions * 3)) == list(map(answer, questions)) * 3


def test_a_recommendation_is_a_record(model, questions):
    found = model.recommend(questions[1])[0]
    assert list(dict(found)) == ["item", "score", "popular", "because"]
    assert found["because"] == found.because == copy.deepcopy(found).because
    assert len(model.recommend(questions[1], reasons=1)[0].because) == 1


def test_an_item_that_two_rules_reach_is_recommended_once(new_model):
    model = new_model().fit([["x", "y", "z"], ["x", "y", "z"], ["w"]])
    assert items_of(model.recommend(["x", "y"])) == ["z", "w"]


@pytest.mark.parametrize(
    "baskets",
    [[["a"]], [["a"], ["b"]], [["a", "b"]], [["a"], [], []], [["a", "b", "c"]] * 300],
)
def test_tiny_and_degenerate_data(new_model, baskets):
    model = new_model().fit(baskets)
    assert items_of(model.recommend(["a"])) == model.items[1:]
    assert bk.Recommender.from_bytes(model.to_bytes()).recommend([]) == model.recommend([])


@pytest.mark.parametrize("labels", [(1, 2, 3), (1, "x", 2.5), (("a", 1), ("a", 2), ("b", 1))])
def test_labels_keep_their_type(new_model, labels):
    first, second, third = labels
    model = new_model().fit([[first, second]] * 5 + [[third]])
    for each in (model, bk.Recommender.from_bytes(model.to_bytes())):
        assert items_of(each.recommend([first])) == [second, third]


@pytest.mark.parametrize("k", [0, -1, 1.5, "3", True, None])
def test_a_bad_k_is_refused(model, k):
    for call in (model.recommend, model.recommend_many):
        with pytest.raises(bk.BasketryError, match="`k=`"):
            call([], k)


def test_an_unfitted_model_says_so(new_model):
    with pytest.raises(bk.BasketryError, match="fit"):
        new_model().recommend(["a"])
