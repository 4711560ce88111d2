"""The forms in which a basket may be given, and models in other processes."""

import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import basketry as bk
from tests.platforms import posix

ONE_HOT = np.random.default_rng(0).random((80, 8)) < 0.4
ROW = np.array([0, 0, 0, 1, 0, 1, 0, 0])
LINES = pd.DataFrame({"user": [1, 1, 2, 2], "film": [6, 7, 3, 5], "rating": [5, 4, 5, 1]})
ITEMS = {
    "tuple": (3, 5),
    "set": {3, 5},
    "keys": {3: 5, 5: 1}.keys(),
    "array": np.array([3, 5]),
    "floats": np.array([3.0, 5.0]),
    "sparse columns": sparse.csr_matrix(ROW).nonzero()[-1],
    "polars": pl.Series([3, 5]),
    "series": pd.Series([3, 5]),
    "series of text": pd.Series(["3", "5"], index=[6, 7]),
    "filtered column": LINES[LINES.user == 2].film,
    "column by user": LINES.set_index("user").film.loc[2],
    "repeats": (3, 5, 5),
    "the last of each user": LINES[1:].assign(user=[1, 1, 2]).groupby("user").film.last(),
    "index": pd.Series(ROW).index[ROW > 0],
}
NOT_ITEMS = {
    "flags": ROW > 0,
    "ones": ROW,
    "floats": ROW * 1.0,
    "list": ROW.tolist(),
    "zeros": ROW * 0,
    "ratings": ROW * 4,
    "ratings with gaps": np.where(ROW, 4, np.nan),
    "one row of a matrix": ROW[np.newaxis],
    "sparse matrix": sparse.csr_matrix(ROW)[0],
    "sparse array": sparse.csr_array([ROW])[0],
    "frame": LINES,
    "polars row": pl.Series(ROW > 0),
    "pandas row": pd.DataFrame([ROW]).iloc[0],
    "nullable row": pd.Series([None, *(ROW > 0)[1:]], dtype="boolean"),
    "a few flags": [False, True],
    "polars ratings": pl.Series("rating", [5, 4, 1]),
    "dict": {3: 5, 5: 1},
    "series": pd.Series({3: 5, 5: 1}),
    "named series": pd.Series({3: 5, 5: 1}, name="rating"),
    "ratings by film": LINES.rename(columns={"rating": "stars"}).set_index("film").stars,
}


@pytest.fixture(scope="module")
def by_column():
    return bk.Recommender("confidence").fit(ONE_HOT)


@pytest.mark.parametrize("form", ITEMS)
def test_items_in_any_container(by_column, form):
    assert by_column.recommend(ITEMS[form]) == by_column.recommend([3, 5])
    assert {each.item for each in by_column.recommend([], allow=ITEMS[form])} == {3, 5}


@pytest.mark.parametrize("option", ["basket", "allow", "deny"])
@pytest.mark.parametrize("form", NOT_ITEMS)
def test_flags_and_ratings_are_refused(by_column, form, option):
    with pytest.raises(bk.BasketryError, match=f"`{option}` takes a list of items, not .* Give"):
        by_column.recommend(**{"basket": [], option: NOT_ITEMS[form]})


def test_a_model_that_has_answered_works_from_read_only_memory(model, questions, tmp_path):
    expected = model.recommend(questions[2])
    joblib.dump(model, tmp_path / "model")  # as joblib sends large arrays to its workers
    assert joblib.load(tmp_path / "model", mmap_mode="r").recommend(questions[2]) == expected


@posix
def test_a_forked_worker_answers_or_refuses_and_never_hangs(tmp_path):
    script = """if True:
        import os, signal, sys, basketry as bk
        model, rules = bk.load(sys.argv[1]), bk.mine_rules([[1, 2]], min_count=1).sort()
        rules.write("rules.parquet")
        if os.fork() == 0:
            signal.alarm(120)
            print(model.recommend(["tea"]) == model.recommend(("tea",)), flush=True)
            for job in (
                lambda: bk.load(sys.argv[1]),
                lambda: bk.load("rules.parquet"),
                lambda: model.save("copy.basketry"),
                lambda: bk.Recommender("confidence").fit(rules),
            ):
                try:
                    job()
                except bk.BasketryError as error:
                    print("spawn" in str(error), flush=True)
            os._exit(0)
        os.wait()"""
    command = [sys.executable, "-c", script, Path(__file__).with_name("version-1.basketry")]
    assert subprocess.check_output(command, cwd=tmp_path, encoding="utf-8").split() == ["True"] * 5
