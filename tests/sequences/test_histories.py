"""Where histories come from: baskets, lists and SPMF files."""

import gzip
import io
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import basketry as bk
import tests.strategies  # noqa: F401  (the profile)
from basketry.reading.histories import read_histories
from basketry.reading.sources import spmf

ROLES = {"basket": "basket", "item": "item"}
CALLS = [lambda source: bk.mine_sequences(source, min_count=1), bk.follows, bk.reorders]


def listed(source, **options):
    histories = read_histories(source, "This", **options)
    steps = histories.steps.to_lists(histories.vocabulary.labels)
    return [steps[histories.offsets[c] : histories.offsets[c + 1]] for c in range(len(histories))]


def table(*lines):
    frame = pl.DataFrame(list(lines), ["basket", "who", "day", "item"], orient="row")
    return frame.with_columns(day=pl.lit(datetime(2024, 1, 1)) + pl.duration(days="day"))


def test_lines_of_one_time_are_one_step_and_unknowns_are_counted(caplog):
    lines = table(
        (1, "ann", 5, "tea"),
        (2, "ann", 2, "jam"),
        (3, "ann", 5, "egg"),
        (3, "ann", 5, "tea"),
        (4, "bob", 1, "tea"),
        (5, None, 1, "jam"),
        (6, "bob", None, "jam"),
    )
    baskets = bk.read(lines, **ROLES, customer="who", time="day")
    assert listed(baskets) == [[["jam"], ["egg", "tea"]], [["tea"]]]
    assert "1 basket with no customer" in caplog.text
    assert "1 line with no time" in caplog.text


def test_a_basket_whose_lines_have_their_own_times_is_a_history():
    lines = table((7, "", 3, "b"), (7, "", 1, "a"), (7, "", 3, "c"), (9, "", 2, "a"))
    baskets = bk.read(lines.drop("who"), **ROLES, time="day")
    assert listed(baskets) == [[["a"], ["b", "c"]], [["a"]]]
    assert read_histories(baskets, "This").customers.to_list() == [7, 9]


@pytest.mark.parametrize("merging", [{"group_items": {"a": "x", "b": "x", "c": "y"}}, {}])
def test_repeats_that_one_basket_would_hide_are_refused(merging):
    third = "b" if merging else "a"
    lines = table((7, "", 1, "a"), (7, "", 2, "c"), (7, "", 3, third)).drop("who")
    with pytest.raises(bk.BasketryError, match=r"1 repeat.*`basket=\['basket', 'day'\]`"):
        listed(lines, **ROLES, time="day", **merging)
    viewings = lines.rename({"basket": "who"})
    assert len(listed(viewings, item="item", customer="who", time="day", **merging)[0]) == 3


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"customer": "who", "time": ""}, "column with `time=`"),
        ({"customer": "", "time": "day"}, "column with `customer=`"),
        ({"customer": "", "time": ""}, "columns with `customer=` and `time=`"),
    ],
)
def test_what_is_missing_is_named(call, roles, message):
    """One invoice that was rung up over two days does not make histories of them all."""
    lines = table(*[(n, "ann", n + (n == 0 and i == "b"), i) for n in range(4) for i in "ab"])
    with pytest.raises(bk.BasketryError, match=message):
        call(bk.read(lines, **ROLES, **roles))


@pytest.mark.parametrize("call", CALLS)
def test_plain_lists_of_baskets_are_no_histories(call):
    with pytest.raises(bk.BasketryError, match=r"list of baskets for each customer.*`customer=`"):
        call([["tea", "jam"], ["tea"]])


def test_order_numbers_give_steps_but_no_durations():
    lines = pl.DataFrame({"who": [1, 1, 1], "order_number": [10, 2, 1], "item": ["c", "b", "a"]})
    key = ["who", "order_number"]
    baskets = bk.read(lines, basket=key, item="item", customer="who", time="order_number")
    found = bk.mine_sequences(baskets, min_count=1, max_gap=1, min_size=3)
    assert found[0].steps == [["a"], ["b"], ["c"]]
    with pytest.raises(bk.BasketryError, match=r"`within='30d'` needs dates.*`within=3`"):
        bk.mine_sequences(baskets, min_count=1, within="30d")
    with pytest.raises(bk.BasketryError, match=r"needs dates.*`time=`"):
        bk.reorders(baskets)


def test_lists_in_every_form():
    expected = [[["a", "b"], [], ["a"]], []]
    lists = [[("b", "a", "b"), set(), [" a", None]], ()]
    assert listed(lists) == listed(iter(lists)) == listed(dict(enumerate(lists))) == expected
    with pytest.raises(bk.BasketryError, match="must be a list of items"):
        listed([[["a"], "b"]])


numbers = st.integers(0, 9) | st.integers(0, 10**17)
sequences = st.lists(st.lists(st.lists(numbers, min_size=1, max_size=3), max_size=4), max_size=6)


@given(sequences, st.sampled_from(["\n", " \r\n", "\n\n# 1 -1\n"]), st.sampled_from([" ", " \t "]))
def test_spmf_text_is_read_as_it_was_written(sequences, line_break, space):
    sequences = [[[1], [2]], *sequences]
    lines = [[*(word for step in each for word in (*step, -1)), -2] for each in sequences]
    text = line_break.join(space.join(map(str, line)) for line in lines)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spmf, "_BYTES_PER_TASK", 16)
        found = listed(io.StringIO(text))
    assert found == [[sorted(set(step)) for step in each] for each in sequences]


def test_spmf_names_times_and_packing(tmp_path):
    text = "@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=2=a=b\n@ITEM=-1=|\n% note\n"
    text += "<5> 1 -1 <2> 2 3 -1 <5> 3 -1 -2\n"
    (path := tmp_path / "in.txt.gz").write_bytes(gzip.compress(text.encode()))
    assert listed(path) == [[["3", "a=b"], ["3", "tea"]]]
    assert listed(path, exclude="3") == [[["a=b"], ["tea"]]]
    assert len(bk.mine_sequences(path, min_count=1, max_size=1).filter(containing=1)) == 1
    with pytest.raises(bk.BasketryError, match="Leave out `customer=`"):
        listed(path, customer="who")


def test_an_itemset_file_is_sequences_of_one_step():
    text = b"@ITEM=1=tea\n1 2\n\n2\n"
    parsed = spmf.parse_spmf(text, "x")
    assert (parsed.offsets.tolist(), parsed.steps.offsets.tolist()) == ([0, 1, 2], [0, 2, 3])
    with pytest.raises(bk.BasketryError, match="baskets and not sequences"):
        listed(io.BytesIO(text))


@pytest.mark.parametrize("word", ["tea", "-3", "-12", "1.5", "1-1", "<x>", "4 <1>", "9" * 19, "#"])
def test_a_fault_in_spmf_text_is_located(word):
    with pytest.raises(bk.BasketryError, match=r"Line 3 of x has '"):
        spmf.parse_spmf(f"1 -1 -2\n\n2 -1 {word} -1 -2\n".encode(), "x")


def test_times_on_only_some_steps():
    with pytest.raises(bk.BasketryError, match="Only some steps"):
        spmf.parse_spmf(b"<1> 1 -1 2 -1 -2", "x")


def test_only_markers_or_declarations_make_spmf():
    text = b"<10> 1 -1 <11> 25 -1 -2\n" * 3
    assert all(spmf.is_spmf(text[:cut]) for cut in range(24, len(text)))
    for other in (b"", b"1 2 3\n4 5\n", b"1 -1 3\n4 -1 5\n", b"a,b\n1,-1\n", b"-1\n-2\n", b"@me 1"):
        assert not spmf.is_spmf(other)


def test_a_stream_that_is_no_spmf_is_still_read(shop_file, shop):
    assert listed(io.BytesIO(shop_file.read_bytes())) == listed(shop)


@pytest.mark.parametrize("comments", [0, 60])
def test_a_bad_line_near_the_start_is_named(comments):
    text = b"# a note\n" * comments + b"1 -1 2 -1 -2\n1 -1 x -1 -2\n" + b"1 -1 2 -1 -2\n" * 3
    with pytest.raises(bk.BasketryError, match=f"Line {comments + 2} of"):
        listed(io.BytesIO(text))


def test_spmf_files_come_one_at_a_time(tmp_path):
    for path in (paths := [tmp_path / "a.txt", tmp_path / "b.txt"]):
        path.write_text("1 -1 2 -1 -2\n" * 2)
    assert bk.mine_sequences(paths[:1], top=1).source == {"source": "a.txt"}
    with pytest.raises(bk.BasketryError, match="takes one SPMF file"):
        listed(paths)
