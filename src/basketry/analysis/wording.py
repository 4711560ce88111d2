"""Say each finding in a plain sentence, with its counts."""

import math
from typing import Any

import polars as pl

from basketry.analysis.adjusting import require_rules
from basketry.core.rules import Rules
from basketry.output.display import counted, format_cell, listed


def sentences(rules: Rules | pl.DataFrame) -> list[str]:
    """A sentence for each rule, or for each row of the table that `compare` gives."""
    if isinstance(rules, pl.DataFrame) and "differs_in" in rules.columns:
        return [_difference(row) for row in rules.iter_rows(named=True)]
    rules = require_rules(rules)
    if rules.unit == "customer":  # those of follows() have their own
        return rules["sentence"].to_list()
    alike = listed(["size", *(rules.options.get("within") or ())])
    pairs = zip(rules, rules["antecedent_count"], strict=True)
    return [_rule(dict(rule, antecedent_count=count), alike) for rule, count in pairs]


def _rule(rule: dict[str, Any], alike: str) -> str:
    left, right, count = listed(rule["antecedent"]), listed(rule["consequent"]), rule["count"]
    if rule["antecedent_count"] == 0:
        return f"No basket has {left}."
    avoided = rule.get("adjusted_lift", rule["lift"]) < 1
    held = f"{'only ' if avoided else ''}{count:,} ({_percent(rule['confidence'])}) also"
    sentence = (
        f"Of {counted(rule['antecedent_count'], 'basket')} with {left}, "
        f"{held if count else 'none'} {'has' if count <= 1 else 'have'} {right}"
    )
    if "excess" not in rule:
        overall = f", {rule['lift']:,.1f} times the rate in all baskets" if count else ""
        return f"{sentence}{overall}."
    expected = count - rule["excess"]
    sentence += f"; for the same {alike}, chance would give {_roughly(expected)}."
    if avoided:
        return sentence
    worth = [
        f"{_money(rule, measure)} in {noun}"
        for measure, noun in (("money", "sales"), ("margin", "margin"))
        if isinstance(figure := rule.get(measure), float) and math.isfinite(figure)
    ]
    if worth:
        sentence += f" The extra baskets account for {' and '.join(worth)}."
    if missed := rule["antecedent_count"] - count:
        sentence += f" An offer would be for the other {counted(missed, 'basket')}."
    return sentence


def _money(rule: dict[str, Any], measure: str) -> str:
    """Such as "about 2,500 (2,100 to 2,900)". More digits would claim more than is known."""
    value, low, high = (rule.get(measure + end) for end in ("", "_low", "_high"))
    span = "" if low is None else f" ({_rounded(low)} to {_rounded(high)})"
    return f"about {_rounded(value)}{span}"


def _rounded(amount: Any) -> str:
    """To three digits, and towards zero, so that it stays within what the item sold."""
    if abs(amount) < 100:
        return f"{amount:.2f}"
    step = 10 ** (int(math.log10(abs(amount))) - 2)
    return f"{int(amount / step) * step:,}"


def _difference(row: dict[str, Any]) -> str:
    first, second = (format_cell("share", row[f"{side}_rate"]) for side in ("first", "second"))
    rates = f"{first} in the first set and {second} in the second, at like basket sizes."
    left, right = listed(row["antecedent"]), listed(row["consequent"])
    if row["differs_in"] == "support":
        measured = f"Baskets with {listed(row['antecedent'] + row['consequent'])}: {rates}"
    else:
        measured = f"Of the baskets with {left}, those that also have {right}: {rates}"
    higher, item = row["higher_in"], listed([row["item"]])
    reasons = {
        "association": f"The link itself is stronger in the {higher}.",
        "volume": f"That follows how much is sold, above all of {item}.",
        "availability": f"One set had {item} on sale for little or none of the time.",
    }
    return f"{measured} {reasons[row['change']]}"


def _percent(share: float) -> str:
    return (
        f"{share:.0%}" if 0.1 <= share <= 0.99 or share in (0, 1) else format_cell("share", share)
    )


def _roughly(baskets: float) -> str:
    return f"about {baskets:,.0f}" if baskets >= 1 else "less than 1"
