"""The heading of each column, and what it means to someone who has never met it."""

from basketry.core.rules import Rules

# Column: (heading, meaning)
_TERMS = {
    "antecedent": ("Baskets with", ""),
    "consequent": ("Also have", ""),
    "count": ("Baskets", "How many baskets hold every item of the rule."),
    "support": ("Support", "How common the rule is: its baskets as a share of all baskets."),
    "confidence": (
        "Confidence",
        "How often the rule holds. At 60%, six in ten baskets with the first items also have "
        "the second.",
    ),
    "lift": (
        "Lift",
        "How many times as often the second items turn up with the first as in baskets at large. "
        "At 1 there is no link; at 3 they are three times as likely; below 1, less likely.",
    ),
    "adjusted_lift": (
        "Adjusted lift",
        "Lift, compared only with baskets of the same size. Large baskets hold some of "
        "everything, which makes plain lift look better than it is.",
    ),
    "p_value": (
        "p-value",
        "How easily chance alone would give so strong a rule, allowing for the many rules that "
        "were tried. The smaller, the surer.",
    ),
    "excess": ("Extra baskets", "The rule's baskets, less those that chance would give."),
    "money": (
        "Money",
        "The extra baskets times what a basket usually spends on the second items, in the "
        "currency of the data. It is no forecast of gain, and rules overlap, so do not add it up.",
    ),
    "leverage": ("Leverage", "Support, less what it would be with no link. 0 is no link."),
    "conviction": (
        "Conviction",
        "How many times as often the rule would fail with no link. 1 is no link.",
    ),
    "jaccard": ("Jaccard", "Of the baskets with either side, the share with both."),
    "cosine": ("Cosine", "The geometric mean of the confidence in each direction."),
    "kulczynski": ("Kulczynski", "The average of the confidence in each direction."),
    "imbalance_ratio": (
        "Imbalance",
        "How unequal the sides are in popularity, from 0 (equal) towards 1.",
    ),
    "certainty": (
        "Certainty",
        "How much of the way from the usual rate to 100% the confidence goes.",
    ),
    "zhang": ("Zhang", "From −1 (never together) through 0 (no link) to 1 (only together)."),
    "odds_ratio": (
        "Odds ratio",
        "The odds of the second items with the first, over their odds without. 1 is no link.",
    ),
    "phi": ("Phi", "The correlation of the two sides, from −1 to 1."),
    "chi_squared": ("Chi-squared", "How far the counts are from those that no link would give."),
    "fisher_p": (
        "Fisher's p",
        "The chance of so many shared baskets with no link. It allows neither for basket size "
        "nor for the number of rules tried.",
    ),
}


def heading(column: str) -> str:
    return _TERMS[column][0] if column in _TERMS else column.replace("_", " ").capitalize()


def meaning(column: str) -> str:
    return _TERMS.get(column, ("", ""))[1]


def definitions(rules: Rules) -> list[tuple[str, str]]:
    """The heading and meaning of each measure that `rules` have."""
    measures = (column for column in rules.columns if column != "count" and meaning(column))
    return [(heading(column), meaning(column)) for column in measures]
