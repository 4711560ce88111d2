"""The two usual tutorials, as they are written for mlxtend."""

import pandas as pd

from basketry.mlxtend import TransactionEncoder, apriori, association_rules


def test_five_viewers():
    matrix, inception, interstellar = "The Matrix", "Inception", "Interstellar"
    viewers = [
        [matrix, inception, interstellar],
        [inception, interstellar],
        [matrix, interstellar],
        [matrix, inception],
        [inception, interstellar],
    ]
    encoder = TransactionEncoder()
    frame = pd.DataFrame(encoder.fit(viewers).transform(viewers), columns=encoder.columns_)
    itemsets = apriori(frame, min_support=0.3, use_colnames=True)
    assert len(itemsets) == 6
    for threshold in (0.7, 0.75):
        rules = association_rules(itemsets, metric="confidence", min_threshold=threshold)
        assert rules[["antecedents", "support", "confidence", "lift"]].to_numpy().tolist() == [
            [{inception}, 3 / 5, 3 / 4, 15 / 16],
            [{interstellar}, 3 / 5, 3 / 4, 15 / 16],
        ]


def test_france(data):
    lines = pd.read_csv(data / "online_retail.csv.gz", dtype={"InvoiceNo": str})
    lines["Description"] = lines["Description"].str.strip()
    lines = lines[~lines["InvoiceNo"].str.startswith("C")]
    france = lines[lines["Country"] == "France"]
    quantities = france.groupby(["InvoiceNo", "Description"])["Quantity"].sum().unstack()
    itemsets = apriori(quantities.gt(0).drop(columns="POSTAGE"), 0.07, use_colnames=True)
    rules = association_rules(itemsets, metric="lift", min_threshold=1)
    strong = rules[(rules["lift"] >= 6) & (rules["confidence"] >= 0.8)]
    assert (len(itemsets), len(rules), len(strong)) == (51, 26, 8)
