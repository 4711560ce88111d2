"""NDCG@10 of the default recommender against EASE and ALS, each tuned on validation data.

Every split holds out a fifth of the baskets and hides a fifth of each one's items. All methods see
the same 6,000 commonest items. ALS is slow to fit, so it has at most 256 factors and keeps the
settings that it found on the first split's validation data; the others are tuned on each split.

Name data sets after the folder to run only those.
"""

import functools
import statistics
import sys
from collections import defaultdict

import numpy as np
from threadpoolctl import threadpool_limits

import basketry as bk
from basketry.recommend import Recommender, metrics, splits
from benchmarks import recommenders
from benchmarks.harness import data_folder, markdown_table

DATA_SETS = ("movielens-liked", "online-retail", "instacart", "retail", "BMS-WebView-2")
SEEDS = (1, 2, 3)
K = 10
MOST_VALIDATION_BASKETS = 5000
ALS_ITERATIONS = 10
# Per setting: the values to try, and the one to start from.
EASE_LADDERS = {"penalty": ((3, 10, 25, 50, 100, 200, 400, 800, 1600, 3200), 100)}
ALS_LADDERS = {
    "regularization": ((1, 3, 10, 30, 100, 300, 1000), 30),
    "alpha": ((1, 2, 4, 8, 16, 32, 64), 4),
    "factors": ((16, 32, 64, 128, 256), 64),
}


def ndcg(rankings, quiz):
    return float(metrics.per_basket(rankings, quiz.hidden)["ndcg"].mean())


def ease_method(training):
    gram = recommenders.gram(training)

    def rank(shown, penalty):
        weights, rankings = recommenders.ease(gram, penalty), []
        for start in range(0, shown.shape[0], 1000):
            batch = shown[start : start + 1000]
            scores = batch @ weights
            scores[batch.nonzero()] = -np.inf
            best = np.argpartition(scores, -K)[:, -K:]
            order = np.argsort(-np.take_along_axis(scores, best, 1))
            rankings.append(np.take_along_axis(best, order, 1))
        return np.vstack(rankings)

    return rank


def als_method(training):
    def rank(shown, **settings):
        model = recommenders.als(training, **settings, iterations=ALS_ITERATIONS, num_threads=1)
        with threadpool_limits(1, "blas"):
            return recommenders.als_rankings(model, shown, K)

    return rank


def climb(score, ladders):
    """Step one setting at a time along its ladder, until no step raises `score`."""
    score = functools.cache(score)
    best = {name: first for name, (_, first) in ladders.items()}
    while True:
        before = dict(best)
        for name, (values, _) in ladders.items():
            rung = values.index(best[name])
            neighbours = [best | {name: value} for value in values[max(0, rung - 1) : rung + 2]]
            best = max(neighbours, key=lambda settings: score(**settings))
        if best == before:
            return best


def tune_peer(method, ladders, training):
    """The settings that do best on a validation split of `training`."""
    item_count = len(training.vocabulary)
    share = min(0.2, MOST_VALIDATION_BASKETS / len(training))
    inner, validation = splits.at_random(training, share, seed=0)
    rank = method(recommenders.matrix(inner, item_count))
    shown = recommenders.matrix(validation.shown, item_count)
    return climb(lambda **settings: ndcg(rank(shown, **settings), validation), ladders)


def peer(method, settings, training, quiz):
    item_count = len(training.vocabulary)
    rank = method(recommenders.matrix(training.sets, item_count))
    return ndcg(rank(recommenders.matrix(quiz.shown, item_count), **settings), quiz), settings


def ours(method, training, quiz):
    model = Recommender(method).fit(training)
    found = model.recommend_many(bk.Baskets(quiz.shown, training.vocabulary), K)
    return ndcg(found["item"].to_numpy().reshape(-1, K), quiz), model.settings


def measure(name, baskets):
    scores, als_settings = defaultdict(list), None
    for seed in SEEDS:
        sets, quiz = splits.at_random(baskets, 0.2, seed)
        training = bk.Baskets(sets, baskets.vocabulary)
        als_settings = als_settings or tune_peer(als_method, ALS_LADDERS, training)
        ease_settings = tune_peer(ease_method, EASE_LADDERS, training)
        for column, (score, settings) in {
            "Popular": ours("popular", training, quiz),
            "Confidence": ours("confidence", training, quiz),
            "ALS": peer(als_method, als_settings, training, quiz),
            "EASE": peer(ease_method, ease_settings, training, quiz),
            "Weighted": ours("weighted", training, quiz),
        }.items():
            scores[column].append(score)
            print(f"{name}, split {seed}, {column}: {score:.4f} {settings}", file=sys.stderr)
    means = {column: statistics.mean(values) for column, values in scores.items()}
    ratios = np.divide(scores["Weighted"], scores["EASE"])
    return means["Weighted"] / means["EASE"], {
        "Set": name,
        **{column: f"{mean:.4f}" for column, mean in means.items()},
        "Weighted / EASE": f"{means['Weighted'] / means['EASE']:.3f}",
        "By split": ", ".join(f"{ratio:.3f}" for ratio in ratios),
    }


def main():
    folder = data_folder() / "baskets"
    names = sys.argv[2:] or DATA_SETS
    results = [measure(name, recommenders.commonest(folder / f"{name}.dat")) for name in names]
    print(markdown_table([row for _, row in results]))
    print(f"\nMean ratio to EASE: {statistics.mean(ratio for ratio, _ in results):.3f}")


if __name__ == "__main__":
    main()
