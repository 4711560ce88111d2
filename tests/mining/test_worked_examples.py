"""Three examples that can be checked by hand, through the library and the command."""

import json
from fractions import Fraction

import pytest

import basketry as bk
from tests.oracle import itemsets_as_dict, rules_as_dict, spelled
from tests.platforms import compiled

both_algorithms = pytest.mark.parametrize("algorithm", ["eclat", "apriori"])
VIEWERS = spelled("MIS, IS, MS, MI, IS")
STORE = spelled("134, 235, 1235, 25, 135")

RED, GREEN = "ALARM CLOCK BAKELIKE RED", "ALARM CLOCK BAKELIKE GREEN"
PLATES, CUPS = "SET/6 RED SPOTTY PAPER PLATES", "SET/6 RED SPOTTY PAPER CUPS"
NAPKINS = "SET/20 RED RETROSPOT PAPER NAPKINS"
FRANCE = [
    ([RED], [GREEN], 31, 31 / 37, 8.6430),
    ([GREEN], [RED], 31, 31 / 38, 8.6430),
    ([NAPKINS, CUPS], [PLATES], 39, 39 / 40, 7.6440),
    ([NAPKINS, PLATES], [CUPS], 39, 39 / 40, 7.0778),
    ([PLATES], [CUPS], 48, 48 / 50, 6.9689),
    ([CUPS], [PLATES], 48, 48 / 54, 6.9689),
    ([CUPS, PLATES], [NAPKINS], 39, 39 / 48, 6.1250),
    ([PLATES], [NAPKINS], 40, 40 / 50, 6.0308),
]


def brief(rules):
    return [
        (
            rule["antecedent"],
            rule["consequent"],
            rule["count"],
            rule["confidence"],
            round(rule["lift"], 4),
        )
        for rule in rules
    ]


def as_dat(folder, baskets):
    path = folder / "baskets.dat"
    path.write_text("".join(" ".join(basket) + "\n" for basket in baskets))
    return path


def json_rows(command, *arguments):
    done = command(*arguments, "--format", "jsonl")
    assert done.status == 0, done.err
    return [json.loads(line) for line in done.out.splitlines()]


@both_algorithms
@pytest.mark.parametrize("confidence", [0.7, 0.75])
def test_five_viewers(algorithm, confidence, command, tmp_path):
    counts = {"M": 3, "I": 4, "S": 4, "MI": 2, "MS": 2, "IS": 3}
    itemsets = bk.mine_itemsets(VIEWERS, min_support=0.3, algorithm=algorithm)
    assert itemsets_as_dict(itemsets) == {frozenset(key): n for key, n in counts.items()}

    expected = [(["I"], ["S"], 3, 3 / 4, 15 / 16), (["S"], ["I"], 3, 3 / 4, 15 / 16)]
    rules = bk.mine_rules(VIEWERS, min_support=0.3, min_confidence=confidence, algorithm=algorithm)
    assert brief(rules.sort()) == expected
    flags = "--min-support", 0.3, "--min-confidence", confidence, "--algorithm", algorithm
    assert brief(json_rows(command, "rules", as_dat(tmp_path, VIEWERS), *flags)) == expected


def test_the_matrix_leads_to_less_than_chance():
    rules = rules_as_dict(bk.mine_rules(VIEWERS, min_support=0.3, antecedent="M"))
    assert rules == {(frozenset("M"), frozenset(film)): (2, 0.4, 2 / 3, 5 / 6) for film in "IS"}


@both_algorithms
def test_small_store(algorithm, command, tmp_path):
    assert len(bk.mine_itemsets(STORE, min_count=2, algorithm=algorithm)) == 11
    rules = bk.mine_rules(STORE, min_count=2, min_confidence=0.6, algorithm=algorithm)
    assert len(rules) == 16
    from_135 = {
        "".join(rule.antecedent): rule.confidence for rule in rules.filter(containing=list("135"))
    }
    assert from_135 == {"13": 2 / 3, "35": 2 / 3, "1": 2 / 3, "15": 1}

    flags = as_dat(tmp_path, STORE), "--min-count", 2, "--algorithm", algorithm
    assert len(json_rows(command, "itemsets", *flags)) == 11
    assert brief(json_rows(command, "rules", *flags, "--min-confidence", 0.6)) == brief(
        rules.sort()
    )


def test_small_store_explained(command, tmp_path):
    working = bk.explain(STORE, min_count=2, min_confidence=0.6)
    steps = [
        f"{''.join(items)}:{count or ''.join(subset)} {outcome}"
        for _, items, count, outcome, subset in working.candidates.rows()
    ]
    assert ", ".join(steps) == (
        "1:3 frequent, 2:3 frequent, 3:4 frequent, 4:1 dropped, 5:4 frequent, "
        "12:1 dropped, 13:3 frequent, 15:2 frequent, 23:2 frequent, 25:3 frequent, 35:3 frequent, "
        "123:12 pruned, 125:12 pruned, 135:2 frequent, 235:2 frequent, 1235:123 pruned"
    )
    assert working.totals.rows() == [
        (1, 5, 0, 5, 4),
        (2, 6, 0, 6, 5),
        (3, 4, 2, 2, 2),
        (4, 1, 1, 0, 0),
    ]
    assert (working.rules["outcome"] == "accepted").sum() == 16
    assert (
        ["3"],
        ["1", "5"],
        2,
        "2/4 = 0.5",
        "(2/4) / (2/5) = 1.25",
        "rejected",
    ) in working.rules.rows()

    flags = as_dat(tmp_path, STORE), "--min-count", 2, "--min-confidence", 0.6
    assert command("explain", *flags).out.strip() == repr(working)
    assert len(json_rows(command, "explain", *flags)) == 16 + 22
    assert "{1, 2} is not frequent" in working._repr_html_()


@compiled
def test_large_input_is_explained_by_totals():
    working = bk.explain([list(range(12))] * 2 + [[20]], min_count=2)
    assert working.candidates is None
    assert working.totals["frequent"].to_list()[:4] == [12, 66, 220, 495]
    assert working.totals.row(0) == (1, 13, 0, 13, 12)
    assert "523,250 of 523,250" in repr(working)


def test_nothing_frequent_is_explained():
    working = bk.explain(spelled("a, b"), min_count=2)
    assert working.candidates["outcome"].to_list() == ["dropped", "dropped"]
    assert len(working.rules) == 0


def test_tutorial_class():
    model = bk.Apriori(0.3, 0.75)
    with pytest.raises(bk.BasketryError, match="fit"):
        model.get_rules()
    model.fit(STORE).fit(VIEWERS)
    assert model.get_frequent_itemsets()[frozenset("IS")] == 0.6
    assert len(model.get_frequent_itemsets()) == 6
    assert model.get_rules()[0] == {
        "antecedent": frozenset("I"),
        "consequent": frozenset("S"),
        "support": 0.6,
        "confidence": 0.75,
        "lift": float(Fraction(15, 16)),
    }
    assert len(bk.Apriori(0.3, 0.5, itemset_limit=1).fit(VIEWERS).get_frequent_itemsets()) == 3


@both_algorithms
def test_france(algorithm, data):
    baskets = bk.read(
        data / "online_retail.csv.gz",
        basket="InvoiceNo",
        item="Description",
        where="Country = 'France'",
        exclude=["POSTAGE"],
    )
    options = {"min_support": 0.07, "algorithm": algorithm}
    assert len(bk.mine_itemsets(baskets, **options)) == 51
    assert len(bk.mine_rules(baskets, min_confidence=0, min_lift=1, **options)) == 26
    assert brief(bk.mine_rules(baskets, min_confidence=0.8, min_lift=6, **options).sort()) == FRANCE
    with pytest.raises(bk.TooManyResultsError, match="would fit: `min_support=0"):
        bk.mine_rules(baskets, min_support=0.005, algorithm=algorithm)


@pytest.mark.parametrize(("file", "algorithm"), [("xlsx", "eclat"), ("csv.gz", "apriori")])
def test_france_by_command(file, algorithm, data, command):
    rows = json_rows(
        command,
        *(
            "rules",
            data / f"online_retail.{file}",
            "--basket",
            "InvoiceNo",
            "--item",
            "Description",
        ),
        *("--where", "Country = 'France'", "--exclude", "POSTAGE", "--algorithm", algorithm),
        *("--min-support", "7%", "--min-confidence", 0.8, "--min-lift", 6),
    )
    assert brief(rows) == FRANCE
