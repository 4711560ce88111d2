import json

import polars as pl
import pytest

import basketry as bk

TITLES = {1: "Night Train, The (1990)", 2: "Harbour (2001)", 3: "Salt (2005)", 4: "Dune Sea (2012)"}
VIEWERS = [[1, 2], [1, 2], [1, 2, 3], [3, 4], [3, 4], [2, 3], [1, 2], [3, 4], [1, 2], [3, 4]]
READING = ("--basket", "viewer", "--item", "film")


@pytest.fixture(autouse=True)
def films(tmp_path, monkeypatch, command):
    """Made-up ratings, and a model trained on them."""
    monkeypatch.chdir(tmp_path)
    rows = [
        (f"v{n}", film, 5, f"2024-01-{n + 1:02}") for n, each in enumerate(VIEWERS) for film in each
    ]
    pl.DataFrame(rows, ["viewer", "film", "rating", "day"], orient="row").write_csv("ratings.csv")
    pl.DataFrame({"film": list(TITLES), "title": list(TITLES.values())}).write_csv("titles.csv")
    done = command(
        "train", "ratings.csv", *READING, "--labels", "titles.csv", "-o", "films.basketry"
    )
    assert (done.status, done.out) == (0, "")
    assert "4 items from 10 baskets" in done.err


def test_recommend_gives_a_reason_or_says_popular(command):
    lines = command("recommend", "films.basketry", "-k", 2, TITLES[4]).out.splitlines()
    assert "Salt (2005)" in lines[-2]
    assert "Dune Sea (2012): 4 baskets, confidence 100.0%, lift 1.67" in lines[-2]
    assert lines[-1].endswith("popular")


def test_recommend_as_json_by_id(command):
    out = command("recommend", "films.basketry", 1, "--deny", 3, "--format", "jsonl").out
    rows = [json.loads(line) for line in out.splitlines()]
    assert [(row["item"], row["popular"]) for row in rows] == [
        (TITLES[2], False),
        (TITLES[4], True),
    ]
    assert (rows[0]["because"][0]["antecedent"], rows[1]["because"]) == ([TITLES[1]], [])


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet", "out.xlsx"])
@pytest.mark.parametrize(("basket", "rows"), [([], 4), ([1], 3), ([1, 2, 3, 4], 0)])
def test_recommend_to_a_file(command, tmp_path, name, basket, rows):
    done = command("recommend", "films.basketry", *basket, "-o", name)
    assert f"Wrote {rows} rows" in done.err
    assert (tmp_path / name).exists()


def test_a_mistyped_title_gets_near_matches(command):
    done = command("recommend", "films.basketry", "The Night Train")
    assert (done.status, done.out) == (2, "")
    assert "Did you mean 'Night Train, The (1990)'" in done.err


def test_a_batch_keeps_the_keys_of_its_baskets(command):
    command(
        "recommend", "films.basketry", "--batch", "ratings.csv", *READING, "-k", 1, "-o", "o.csv"
    )
    table = pl.read_csv("o.csv")
    assert table["viewer"].to_list() == [f"v{n}" for n in range(10)]
    assert table["item"][2] == TITLES[4]


def test_train_passes_settings_on(command):
    command("train", "ratings.csv", *READING, "--penalty", 3, "--pairs", 2, "-o", "set.basketry")
    settings = bk.load("set.basketry").settings
    assert (settings["penalty"], settings["pairs"]) == (3, 2)


def test_evaluate(command):
    out = command(
        "evaluate", "ratings.csv", *READING, "--time", "day", "--split", "time", "-k", 1
    ).out
    assert "on 2 held-out baskets" in out
    assert out.splitlines()[1].split() == ["measure", "weighted", "confidence", "popular"]
    assert out.splitlines()[3].split()[:2] == ["hit_rate", "1.000"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "ratings.csv", "-o", "ratings.csv"), "is an input"),
        (("train", "ratings.csv", "-o", "m", "--min-count", 2), "--method confidence"),
        (("recommend", "ratings.csv"), "not a basketry model"),
        (("recommend", "absent.basketry"), "absent.basketry"),
        (("recommend", "films.basketry", "-k", 0), "--k must be"),
        (("recommend", "films.basketry", 1, "--batch", "ratings.csv"), "--batch takes neither"),
        (("recommend", "films.basketry", "--exclude", 1), "--deny"),
        (("serve", "films.basketry", "--port", 70000), "Give another --port"),
    ],
)
def test_mistakes_get_one_message(command, arguments, message):
    done = command(*arguments)
    assert (done.status, done.out, done.err.count("error:")) == (2, "", 1)
    assert message in done.err
