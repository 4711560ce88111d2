"""Say each finding in a plain sentence, with its counts."""

import math
from typing import Any

import polars as pl

from basketry.analysis.adjusting import require_rules
from basketry.core.rules import Rules
from basketry.output.display import counted, format_cell, join_items


def sentences(rules: Rules | pl.DataFrame) -> list[str]:
    """A sentence for each rule, or for each row of the table that `compare` gives."""
    if isinstance(rules, pl.DataFrame) and "differs_in" in rules.columns:
        return [_difference(row) for row in rules.iter_rows(named=True)]
    rules = require_rules(rules)
    if rules.unit == "customer":  # those of follows() have their own
        return rules["sentence"].to_list()
    pairs = zip(rules, rules["antecedent_count"], strict=True)
    return [_rule(dict(rule, antecedent_count=count)) for rule, count in pairs]


def _rule(rule: dict[str, Any]) -> str:
    left, right, count = _listed(rule["antecedent"]), _listed(rule["consequent"]), rule["count"]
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
    sentence += f"; in baskets of those sizes, chance would give {_roughly(expected)}."
    if not avoided and math.isfinite(rule.get("money", math.nan)):
        sentence += f" The excess is associated with {rule['money']:,.2f} in revenue."
    return sentence


def _difference(row: dict[str, Any]) -> str:
    measure = row["differs_in"]
    first, second = (
        f"{row[f'{side}_count']:,} ({_percent(row[f'{side}_{measure}'])}) in the {side} set"
        for side in ("first", "second")
    )
    if measure == "support":
        return f"Baskets with {_listed(row['antecedent'] + row['consequent'])}: {first}, {second}."
    left, right = _listed(row["antecedent"]), _listed(row["consequent"])
    return f"Of the baskets with {left}, those that also have {right}: {first}, {second}."


def _listed(items: list[Any]) -> str:
    last = join_items(items[-1:])
    return f"{join_items(items[:-1])} and {last}" if len(items) > 1 else last


def _percent(share: float) -> str:
    return (
        f"{share:.0%}" if 0.1 <= share <= 0.99 or share in (0, 1) else format_cell("share", share)
    )


def _roughly(baskets: float) -> str:
    return f"about {baskets:,.0f}" if baskets >= 1 else "less than 1"
