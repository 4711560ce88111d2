from dataclasses import replace
from math import log2

import numpy as np
import pytest

import basketry as bk
from basketry.core.sets import Sets
from basketry.recommend import metrics, splits
from benchmarks import generate

MEASURES = ("hit_rate", "recall", "ndcg", "mrr", "coverage")


def dated(baskets, days):
    """`days` has a day, or None, for each item of each basket, in the order of the items' codes."""
    read = bk.read(baskets)
    sets = Sets.from_lists([sorted(codes) for codes in read.sets.to_lists()])
    return replace(
        read, sets=sets, lines={"time": np.array([d for each in days for d in each], "M8[D]")}
    )


def test_measures_of_a_worked_example():
    rankings = np.array([[5, 1, 2], [0, 3, -1], [4, 0, 1]], np.int32)
    found = metrics.per_basket(rankings, Sets.from_lists([[1, 2], [5], [4, 2, 3, 5]]))
    second, third = 1 / log2(3), 1 / 2
    assert found["hit_rate"].tolist() == [1, 0, 1]
    assert found["recall"].tolist() == [1, 0, 1 / 4]
    assert found["mrr"].tolist() == [1 / 2, 0, 1]
    assert found["ndcg"] == pytest.approx(
        [(second + third) / (1 + second), 0, 1 / (1 + second + third)]
    )
    assert metrics.coverage_and_error(rankings, 8)[0] == 6 / 8


def test_intervals_hold_the_true_mean_about_as_often_as_they_claim():
    samples = (np.random.default_rng(0).random((2000, 100)) < 0.3).astype(float)
    held = [abs(mean - 0.3) <= 1.96 * error for mean, error in map(metrics.mean_and_error, samples)]
    assert 0.93 < np.mean(held) < 0.97


def test_methods_side_by_side():
    table = bk.evaluate(generate.as_lists(generate.shop(4000, 400, 6, seed=3)))
    rows = {row["method"]: row for row in table.iter_rows(named=True)}
    assert list(rows) == ["weighted", "confidence", "popular"]
    assert rows["weighted"]["ndcg_low"] > rows["popular"]["ndcg_high"]
    for row in rows.values():
        for name in MEASURES:
            assert 0 <= row[f"{name}_low"] <= row[name] <= row[f"{name}_high"] <= 1


def test_the_seed_decides_the_split(shop):
    first, again, other = (bk.evaluate(shop, methods="popular", seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_nothing_leaks_from_held_out_baskets():
    """No two baskets share an item, so any hit would have come from the held-out ones."""
    table = bk.evaluate([[f"{n}a", f"{n}b"] for n in range(20)], k=100)
    assert table["hit_rate"].to_list() == [0, 0, 0]
    assert table["baskets"].to_list() == [4, 4, 4]


def test_a_random_split_parts_the_baskets_and_hides_a_fifth():
    baskets = bk.read([list(range(10 * n, 10 * n + 10)) for n in range(50)])
    training, quiz = splits.at_random(baskets, 0.2, seed=0)
    assert (len(training), set(quiz.hidden.sizes), set(quiz.shown.sizes)) == (40, {2}, {8})
    everything = np.concatenate([training.codes, quiz.shown.codes, quiz.hidden.codes])
    assert sorted(everything) == list(range(500))


def test_a_time_split_trains_on_the_past_and_hides_the_latest(caplog):
    baskets = dated([[0, 1, 2], [3, 4], [5, 6, 7]], [[1, 2, 50], [3, None], [20, 30, 10]])
    training, quiz = splits.by_time(baskets, 0.3, seed=0)
    assert training.to_lists() == [[0, 1], [3]]
    assert (quiz.shown.to_lists(), quiz.hidden.to_lists()) == ([[5, 7]], [[6]])
    assert "1 line with no time" in caplog.text


def test_a_model_that_is_passed_in_is_left_as_it_was(shop):
    model = bk.Recommender("popular").fit([["a", "b"]])
    bk.evaluate(shop, methods=[model])
    assert model.items == ["a", "b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "time"}, "`time=`"),
        ({"split": "daily"}, "random, time"),
        ({"test_share": 1}, "`test_share=`"),
        ({"test_share": 0.0001}, "Give more baskets"),
        ({"methods": ["popular", "popular"]}, "each once"),
        ({"methods": []}, "one or more"),
    ],
)
def test_bad_options_are_refused(shop, options, message):
    with pytest.raises(bk.BasketryError, match=message):
        bk.evaluate(shop, **options)
