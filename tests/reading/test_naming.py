"""Labels, groups and excluded items."""

import pandas as pd
import pytest

import basketry as bk
from basketry.example import shop


def test_labels_never_merge_ids(notes):
    baskets = bk.read([[1, 2, 3, 4]], labels={1: "Emma", "2": "Emma", 3: " Alien "})
    assert list(baskets) == [["Emma [1]", "Emma [2]", "Alien", "4"]]
    assert baskets.vocabulary.ids.to_list() == [4, 3, 1, 2]
    assert "no name for 1 item" in notes.text


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n1,tea\n2,jam\n",
        "1,tea\n2,jam\n",
        "shelf;Title;sku\nA;tea;1\nA;jam;2\n",
        '{"1": "tea", "2": "jam"}',
    ],
)
def test_labels_from_a_file(text, saved):
    assert list(bk.read([[1.0, 2.0]], labels=saved(text))) == [["tea", "jam"]]


def test_labels_from_pandas():
    frame = pd.DataFrame({"id": [1, 2], "name": ["tea", "jam"]})
    for labels in (frame, frame.set_index("id"), frame.set_index("id")["name"]):
        assert list(bk.read([[1, 2]], labels=labels)) == [["tea", "jam"]]


@pytest.mark.parametrize(("labels", "cause"), [({9: "tea"}, "names no item"), (["tea"], "labels=")])
def test_labels_that_do_not_fit_are_refused(labels, cause):
    with pytest.raises(bk.BasketryError, match=cause):
        bk.read([[1]], labels=labels)


def test_exclude_by_label_or_id(notes):
    baskets = bk.read(
        [[1, 2], [3]], labels={1: "tea", 2: "jam", 3: "bag"}, exclude=["bag", 2, "te"]
    )
    assert (list(baskets), baskets.items) == ([["tea"], []], ["tea"])
    assert "There is no item 'te'. Did you mean 'tea'?" in notes.text


def test_groups_are_counted_again(notes):
    grouped = bk.read([["tea", "gin", "jam"], ["gin"]]).group_items(
        {"tea": "drink", "gin": "drink"}
    )
    assert list(grouped) == [["drink", "jam"], ["drink"]]
    assert "no group for 1 item" in notes.text


def test_grouping_equals_reading_the_group_column():
    grouped, direct = bk.read(shop(), group_items=shop()), bk.read(shop(), item="Category")
    assert list(grouped) == list(direct)
    assert grouped.lines["amount"] == pytest.approx(direct.lines["amount"])
    assert (grouped.lines["time"] == direct.lines["time"]).all()
    assert (grouped.customers == direct.customers).all()


def test_the_column_of_groups(saved):
    path = saved("item,aisle,department\ntea,hot,drink\ngin,cold,drink\n")
    assert bk.read([["tea", "gin"]], group_items=path).items == ["cold", "hot"]
    assert bk.read([["tea", "gin"]], group_items=path, group_column="department").items == ["drink"]


def test_an_item_in_two_groups_is_refused(saved):
    with pytest.raises(bk.BasketryError, match="'tea' has 'hot' and 'drink'"):
        bk.read([["tea"]], group_items=saved("item,group\ntea,hot\ntea,drink\n"))
