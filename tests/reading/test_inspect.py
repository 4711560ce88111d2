import json
from itertools import combinations

import basketry as bk
from basketry.example import write_shop

BASKETS = [["post", "tea", "jam"]] * 2 + [["post", "tea"]] * 3 + [["post"]] * 4 + [[]]


def test_summary():
    summary = bk.read(BASKETS).summary()
    assert (summary.baskets, summary.items, summary.in_most_baskets) == (10, 3, ["post"])
    assert summary.sizes == {"least": 0, "median": 1.5, "mean": 1.6, "most": 3}
    assert summary.commonest.rows() == [("post", 9, 0.9), ("tea", 5, 0.5), ("jam", 2, 0.2)]
    assert "In most baskets: post" in repr(summary)
    itemsets = [{*each} for size in (1, 2, 3) for each in combinations(BASKETS[0], size)]
    counts = [sum(each <= {*basket} for basket in BASKETS) for each in itemsets]
    assert summary.ladder["min_count"].to_list() == [9, 8, 7, 5, 3, 2, 1]
    for _, least, found in summary.ladder.rows():
        assert found == sum(count >= least for count in counts)


def test_the_ladder_stops_where_itemsets_explode():
    assert "At 90% there are more than 1,000,000" in repr(bk.read([range(40)] * 10).summary())


def test_summary_of_nothing():
    assert "0 baskets of 0 items" in repr(bk.read([]).summary())


def test_items_stay_text_in_a_notebook():
    baskets = bk.read({"<i>": ["<b>tea"]})
    for page in (baskets._repr_html_(), baskets.summary()._repr_html_()):
        assert "&lt;b&gt;tea" in page
        assert "<i>" not in page


def test_the_command(command, tmp_path):
    write_shop(path := tmp_path / "shop.csv")
    run = command("inspect", path, "--where", "Region = 'North'")
    assert run.status == 0
    assert "--layout long --basket Invoice --item Item" in run.err
    for part in ("19,060 lines read", "filtered out", "In most baskets: Carrier bag", "--exclude"):
        assert part in run.out
    run = command("inspect", path, "--group-items", path, "--format", "jsonl")
    assert json.loads(run.out.splitlines()[1]) == {"section": "total", "name": "items", "value": 7}


def test_the_command_gives_the_flags_to_add(command, saved):
    run = command("inspect", saved("Member,Date,Item\n1,2024-01-01,tea\n"))
    assert (run.status, run.out) == (2, "")
    assert "--basket Member --basket Date" in run.err
