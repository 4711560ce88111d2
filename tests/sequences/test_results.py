"""`Sequences` and the rules of `follows` behave as other results do, in Python and the command."""

import json
import pickle

import openpyxl
import polars as pl
import pytest

import basketry as bk
from basketry.core.windows import Window

HISTORIES = [
    [["tea"], ["jam", "scones, plain"], ["tea"]],
    [["tea"], ["milk"], ["jam", "scones, plain"]],
    [["tea"], ["tea"]],
]


@pytest.fixture(scope="module")
def found():
    return bk.mine_sequences(HISTORIES, min_count=2)


def test_rows_columns_and_order(found):
    assert found.columns == ["steps", "count", "support"]
    assert dict(found[0]) == {"steps": [["tea"]], "count": 3, "support": 1.0}
    steps = [each.steps for each in found]
    assert steps == found["steps"].to_list() == found.to_pandas()["steps"].tolist()
    assert found["step_count"].to_list() == [*map(len, steps)]
    assert found.sort("size")[0].steps == [["tea"], ["jam", "scones, plain"]]
    assert pickle.loads(pickle.dumps(found)) == found


def test_filter(found):
    assert len(found.filter(containing="tea")) == 5  # tea then tea is among them
    both = found.filter("step_count = 2 AND size = 2", containing=["tea", "jam"])
    assert both["steps"].to_list() == [[["tea"], ["jam"]]]


def test_print(found):
    assert str(found).startswith("8 sequences from 3 customers")
    assert 'tea → jam, "scones, plain"' in str(found)
    assert "tea → tea" in found._repr_html_()


@pytest.mark.parametrize("rows", [slice(None), slice(0)])
def test_parquet_comes_back_whole(found, rows, tmp_path):
    result = found.sort("size")[rows]
    result.write(tmp_path / "found.parquet")
    loaded = bk.load(tmp_path / "found.parquet")
    assert (loaded, loaded.options, str(loaded)) == (result, result.options, str(result))


def test_text_files_and_workbooks(found, tmp_path):
    for extension in ("csv", "jsonl", "xlsx"):
        found.sort("size").write(tmp_path / f"found.{extension}")
    longest = [["tea"], ["jam", "scones, plain"]]
    assert json.loads(pl.read_csv(tmp_path / "found.csv")["steps"][0]) == longest
    assert pl.read_ndjson(tmp_path / "found.jsonl")["steps"].to_list()[0] == longest
    sheet = openpyxl.load_workbook(tmp_path / "found.xlsx")["Results"]
    assert sheet["A2"].value == 'tea → jam, "scones, plain"'


def test_the_rules_of_follows_are_stored_and_keep_their_meaning(shop, tmp_path):
    rules = bk.follows(shop)
    rules.write(tmp_path / "rules.parquet")
    loaded = bk.load(tmp_path / "rules.parquet")
    assert isinstance(loaded, bk.Rules)
    assert (loaded, str(loaded)) == (rules, str(rules))
    assert bk.sentences(loaded) == rules["sentence"].to_list()
    assert loaded.sort("usual_days", descending=True).best(1)[0].antecedent == ["Gin"]
    assert len(loaded.filter("adjusted_lift > 1", containing="Gin")) == 1
    for basket_wise in (lambda: loaded.recount(shop), loaded.with_measures, lambda: loaded["lift"]):
        with pytest.raises(bk.BasketryError):
            basket_wise()


def test_the_sequences_command(command, shop_file, shop, tmp_path):
    flags = "--min-support", "10%", "--min-steps", 2, "--max-gap", "30d", "--within", 3
    done = command("sequences", shop_file, *flags, "--output", tmp_path / "out.parquet")
    expected = bk.mine_sequences(shop, min_support=0.1, min_steps=2, max_gap="30d", within=3)
    assert (done.status, len(expected) > 0) == (0, True)
    assert bk.load(tmp_path / "out.parquet") == expected


def test_the_follows_and_reorders_commands(command, shop_file, shop):
    said = command("follows", shop_file, "--consequent", "Yoghurt", "--sentences").out
    assert bk.follows(shop, consequent="Yoghurt")[0].sentence in said
    listed = command("reorders", shop_file, "--as-of", "2025-06-30", "--format", "csv").out
    assert listed == bk.reorders(shop, as_of="2025-06-30").write_csv()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sequences"], "Give --min-support (a share of the customers)"),
        (["sequences", "--top", 3, "--customer", ""], "name the column with --customer"),
        (["follows", "--within", "3m"], "such as --within 30d"),
        (["reorders", "--time", ""], "name the column with --time"),
        (["reorders", "--as-of", "June"], "such as --as-of 2025-06-30"),
    ],
)
def test_mistakes_name_a_flag(command, shop_file, arguments, message):
    done = command(arguments[0], shop_file, *arguments[1:])
    assert (done.status, message in done.err) == (2, True), done.err


def test_tools_for_baskets_refuse_what_is_of_customers(found, shop):
    rules = bk.follows(shop)
    for call in (
        lambda: bk.Recommender(method="confidence").fit(rules),
        lambda: bk.significant(rules, shop),
        lambda: bk.adjust(rules, shop),
        lambda: bk.trend(rules, shop, by="month"),
    ):
        with pytest.raises(bk.BasketryError, match="is for rules within a basket"):
            call()
    with pytest.raises(bk.BasketryError, match="give it to mine_sequences"):
        found.recount(HISTORIES)


def test_results_record_their_source(shop_file):
    baskets = bk.read(shop_file)
    assert baskets.source["source"] == shop_file.name
    assert bk.follows(baskets).source == bk.mine_sequences(baskets, top=1).source == baskets.source


def test_what_does_not_load(found, shop, tmp_path):
    bk.reorders(shop).write_parquet(path := tmp_path / "table.parquet")
    with pytest.raises(bk.BasketryError, match="is a plain table"):
        bk.load(path)
    found.write(path)
    note = json.loads(pl.read_parquet_metadata(path)["basketry"]) | {"version": 1}
    pl.read_parquet(path).write_parquet(
        old := tmp_path / "old.parquet", metadata={"basketry": json.dumps(note)}
    )
    with pytest.raises(bk.BasketryError, match="is damaged"):
        bk.load(old)


@pytest.mark.parametrize("text", ["0.000005s", "1.5s", "100000.25s", "90min"])
def test_a_window_is_recorded_as_it_can_be_given(text):
    assert Window.of(text, "within").as_option == text
