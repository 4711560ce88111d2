"""The spec of each column that basketry makes, by name.

Those of higher layers stand here too, so that a loaded result prints the same whatever else has
been imported. A table with the user's own columns must take only the specs of those that it adds.
"""

from basketry.output.columns import PLAIN, ColumnSpec

COUNT, NUMBER, SHARE = ColumnSpec("count"), ColumnSpec("number"), ColumnSpec("share")

_RESULTS = {
    "antecedent": ColumnSpec("plain", "Baskets with"),
    "consequent": ColumnSpec("plain", "Also have"),
    "count": ColumnSpec("count", "Baskets", "How many baskets hold every item of the rule."),
    "support": ColumnSpec(
        "share", "Support", "How common the rule is: its baskets as a share of all baskets."
    ),
    "confidence": ColumnSpec(
        "share",
        "Confidence",
        "How often the rule holds. At 60%, six in ten baskets with the first items also have the "
        "second.",
    ),
    "lift": ColumnSpec(
        "number",
        "Lift",
        "How many times as often the second items turn up with the first as in baskets at large. "
        "At 1 there is no link; at 3 they are three times as likely; below 1, less likely.",
    ),
    "leverage": ColumnSpec(
        "number", "Leverage", "Support, less what it would be with no link. 0 is no link."
    ),
    "conviction": ColumnSpec(
        "number",
        "Conviction",
        "How many times as often the rule would fail with no link. 1 is no link.",
    ),
    "jaccard": ColumnSpec(
        "number", "Jaccard", "Of the baskets with either side, the share with both."
    ),
    "cosine": ColumnSpec(
        "number", "Cosine", "The geometric mean of the confidence in each direction."
    ),
    "kulczynski": ColumnSpec(
        "number", "Kulczynski", "The average of the confidence in each direction."
    ),
    "imbalance_ratio": ColumnSpec(
        "number", "Imbalance", "How unequal the sides are in popularity, from 0 (equal) towards 1."
    ),
    "certainty": ColumnSpec(
        "number",
        "Certainty",
        "How much of the way from the usual rate to 100% the confidence goes.",
    ),
    "zhang": ColumnSpec(
        "number", "Zhang", "From −1 (never together) through 0 (no link) to 1 (only together)."
    ),
    "odds_ratio": ColumnSpec(
        "number",
        "Odds ratio",
        "The odds of the second items with the first, over their odds without. 1 is no link.",
    ),
    "phi": ColumnSpec("number", "Phi", "The correlation of the two sides, from −1 to 1."),
    "chi_squared": ColumnSpec(
        "number", "Chi-squared", "How far the counts are from those that no link would give."
    ),
    "fisher_p": ColumnSpec(
        "p_value",
        "Fisher's p",
        "The chance of so many shared baskets with no link. It allows neither for basket size nor "
        "for the number of rules tried.",
        highest_is_best=False,
    ),
    **dict.fromkeys(("antecedent_count", "consequent_count", "size"), COUNT),
}
_ANALYSIS = {
    "adjusted_lift": ColumnSpec(
        "number",
        "Adjusted lift",
        "Lift, compared only with baskets of the same size and, where dates are known, the same "
        "period. Large baskets hold some of everything, and a season's products all sell at once, "
        "which makes plain lift look better than it is.",
        displaces=("support", "lift", "adjusted_lift_low", "adjusted_lift_high"),
    ),
    "excess": ColumnSpec(
        "count", "Extra baskets", "The rule's baskets, less those that chance would give."
    ),
    "money": ColumnSpec(
        "number",
        "Money",
        "The extra baskets times what the rule's baskets usually spend on the second items, after "
        "returns. It is no forecast of gain, and rules overlap, so do not add it up.",
        displaces=("money_low", "money_high"),
    ),
    "margin": ColumnSpec(
        "number",
        "Margin",
        "Money, less what the goods cost.",
        displaces=("margin_low", "margin_high"),
    ),
    "missed": ColumnSpec(
        "count",
        "Missed",
        "The baskets with the first items but not the second: who an offer is for.",
    ),
    "same_range": ColumnSpec(in_report=False),
    "customer_lift": ColumnSpec(
        "number",
        "Lift per customer",
        "Lift, compared only with each customer's own other baskets. It is lower where the same "
        "people like both things anyway.",
        in_report=False,
    ),
    "p_value": ColumnSpec(
        "p_value",
        "p-value",
        "How easily chance alone would give so strong a rule, allowing for the many rules that "
        "were tried. The smaller, the surer.",
        highest_is_best=False,
    ),
    **{
        f"{measure}_{end}": ColumnSpec("number", in_report=False)
        for measure in ("adjusted_lift", "money", "margin")
        for end in ("low", "high")
    },
    "family": ColumnSpec(in_report=False),
}
_HISTORIES = {
    "by_chance": ColumnSpec(
        "share",
        "By chance",
        "The confidence that these customers' own habits, their baskets' sizes and the season "
        "would give.",
    ),
    "usual_days": ColumnSpec("number", "Usual days", highest_is_best=False),
    "usual_steps": ColumnSpec("number", "Usual steps", highest_is_best=False),
    "probability": SHARE,
    **dict.fromkeys(("step_count", "purchases"), COUNT),
}
_COMPARISON = {
    f"{side}_{name}": spec
    for side in ("first", "second")
    for name, spec in (
        ("count", COUNT),
        ("support", SHARE),
        ("confidence", SHARE),
        ("rate", SHARE),
        ("lift", NUMBER),
    )
}
_TREND = dict.fromkeys(("confidence_low", "confidence_high", "expected_confidence"), SHARE)
_SUMMARY = {
    **dict.fromkeys(("min_support", "share_of_item", "returned"), SHARE),
    **dict.fromkeys(("min_count", "itemsets", "lines", "baskets"), COUNT),
    "line_total": NUMBER,
}
_EXPLANATION = dict.fromkeys(("candidates", "pruned", "counted", "frequent"), COUNT)

SPECS = _RESULTS | _ANALYSIS | _HISTORIES | _COMPARISON | _TREND | _SUMMARY | _EXPLANATION
#: Apart from the rest, because recommendations stand beside the user's own basket keys.
RECOMMENDATION_SPECS = {"rank": COUNT, "score": NUMBER}


def spec_of(column: str) -> ColumnSpec:
    return SPECS.get(column, PLAIN)
