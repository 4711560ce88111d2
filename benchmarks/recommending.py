"""The recommender's fit, memory and speed, against dense EASE and implicit's ALS, and its server.

The models differ, so their answers cannot agree item for item. Instead ours must beat the popular
items on the timed baskets, and both NDCGs are shown; benchmarks/accuracy.py compares tuned models.
Name data sets after the folder to run only those.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import basketry as bk
from basketry.recommend import metrics, splits
from benchmarks import recommenders
from benchmarks.harness import best_time, data_folder, isolated, markdown_table, read_dat

DATA_SETS = ("movielens-liked", "online-retail", "instacart")
# Pairs make the fit, and each answer, as slow as tuning can make them.
FIXED = {"penalty": 100, "dropout": 0.5, "size_discount": 0.25, "pairs": 2000, "popularity": 0.05}
ALS = {"factors": 64, "regularization": 30, "alpha": 4}  # tuning takes more factors, and more time
K = 10
SINGLE_CALLS = 1000
BATCH_BASKETS = 10_000
REQUESTS = 3000


def compare_fits(name, training):
    matrix = recommenders.matrix(training.sets, len(training.vocabulary))
    ours, model = best_time(lambda: bk.Recommender(**FIXED).fit(training), budget=4)
    no_pairs, _ = best_time(lambda: bk.Recommender(**FIXED | {"pairs": 0}).fit(training))
    published, _ = best_time(lambda: recommenders.ease_as_published(recommenders.gram(matrix), 100))
    cholesky, _ = best_time(lambda: recommenders.ease(recommenders.gram(matrix), 100), budget=4)
    return {
        "Set": name,
        "Items": matrix.shape[1],
        "Fit (s)": ours,
        "Without pairs (s)": no_pairs,
        "EASE as published (s)": published,
        "EASE by Cholesky (s)": cholesky,
        "Speed-up on the quicker": min(published, cholesky) / ours,
    }, model


def compare_answers(name, training, quiz, model):
    """Both sides start from their own kind of input: lists for basketry, a matrix for implicit."""
    item_count = len(training.vocabulary)
    als = recommenders.als(recommenders.matrix(training.sets, item_count), **ALS)
    chosen = np.resize(np.arange(len(quiz.shown)), BATCH_BASKETS)
    shown, hidden = quiz.shown.take(chosen), quiz.hidden.take(chosen)
    lists, matrix = shown.to_lists(), recommenders.matrix(shown, item_count)
    rows = [matrix[row] for row in range(SINGLE_CALLS)]

    def ndcg(rankings):
        return metrics.per_basket(np.reshape(rankings, (-1, K)), hidden)["ndcg"].mean()

    batch, found = best_time(lambda: model.recommend_many(lists, K))
    single, singles = best_time(lambda: [model.recommend(each, K) for each in lists[:SINGLE_CALLS]])
    with threadpool_limits(1, "blas"):
        als_batch, als_found = best_time(lambda: recommenders.als_rankings(als, matrix, K))
        als.num_threads = 1  # for one basket, more threads only slow it
        als_single, _ = best_time(
            lambda: [als.recommend(0, row, N=K, recalculate_user=True) for row in rows]
        )
    items = found["item"].to_numpy()
    popular = bk.Recommender("popular").fit(training).recommend_many(lists, K)["item"].to_numpy()
    assert [each.item for one in singles for each in one] == items[: K * SINGLE_CALLS].tolist()
    assert ndcg(items) > ndcg(popular)
    return [
        {
            "Set": name,
            "Call": call,
            "Per basket (µs)": 1e6 * ours / baskets,
            "implicit (µs)": 1e6 * theirs / baskets,
            "Speed-up": theirs / ours,
            "NDCG@10, ours / implicit's": f"{ndcg(items):.3f} / {ndcg(als_found):.3f}",
        }
        for call, baskets, ours, theirs in (
            ("single", SINGLE_CALLS, single, als_single),
            ("batch", BATCH_BASKETS, batch, als_batch),
        )
    ]


def load_server(name, model, baskets):
    """Ten items with three reasons each, to clients that share the machine with the server."""
    bodies = [json.dumps({"items": basket}).encode() for basket in baskets]
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.basketry"))
        command = [sys.executable, "-m", "basketry", "serve", path, "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                line = next(line for line in server.stderr if line.startswith("Serving"))
                port = int(re.search(r"127\.0\.0\.1:(\d+)", line)[1])
                return [{"Set": name, **send(port, bodies, clients)} for clients in (1, 8)]
            finally:
                server.terminate()


def send(port, bodies, clients):
    def client(first):
        connection, waits = HTTPConnection("127.0.0.1", port, timeout=30), []
        for number in range(first, REQUESTS, clients):
            sent, body = time.perf_counter(), bodies[number % len(bodies)]
            connection.request("POST", "/recommend", body, {"Content-Type": "application/json"})
            answer = connection.getresponse().read()
            waits.append(time.perf_counter() - sent)
            assert answer.count(b'"item"') == K
        connection.close()
        return waits

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        waits = 1e3 * np.concatenate(list(pool.map(client, range(clients))))
    return {
        "Clients": clients,
        "Requests a second": REQUESTS / (time.perf_counter() - start),
        "Median (ms)": float(np.median(waits)),
        "99th percentile (ms)": float(np.percentile(waits, 99)),
    }


def train_on_every_item(path):
    baskets = bk.read(read_dat(path))
    seconds, model = best_time(lambda: bk.Recommender().fit(baskets), repeats=1)
    return len(model.items), seconds


def measure_training(name, path):
    outcome = isolated(train_on_every_item, path, seconds=180)
    items, seconds = outcome.value or (outcome.failure, outcome.failure)
    peak = outcome.peak_bytes / 1e9
    return {"Set": name, "All items": items, "Tuned fit (s)": seconds, "Process peak (GB)": peak}


def main():
    folder = data_folder() / "baskets"
    fits, trainings, answers, servers = [], [], [], []
    for name in sys.argv[2:] or DATA_SETS:
        baskets = recommenders.commonest(folder / f"{name}.dat")
        sets, quiz = splits.at_random(baskets, 0.2, seed=1)
        training = bk.Baskets(sets, baskets.vocabulary)
        row, model = compare_fits(name, training)
        fits.append(row)
        answers += compare_answers(name, training, quiz, model)
        servers += load_server(name, model, quiz.shown.to_lists())
        trainings.append(measure_training(name, folder / f"{name}.dat"))
    print(*map(markdown_table, (fits, trainings, answers, servers)), sep="\n\n")


if __name__ == "__main__":
    main()
