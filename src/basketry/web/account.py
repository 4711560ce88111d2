"""What the page says of the data and the settings."""

import os
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from basketry.core.baskets import Baskets
from basketry.core.rules import Rules
from basketry.output.display import join_items, printable
from basketry.web import glossary

Facts = list[tuple[str, str]]

_SHARES = ("min_support", "min_confidence", "alpha")
_FILES = ("labels", "group_items")
_COLUMNS = ("basket", "item", "quantity", "price", "amount", "cost", "customer", "time")
# For the options whose own name would not tell a reader what they are.
_HEADINGS = {
    **{role: f"{role.capitalize()} column" for role in _COLUMNS},
    "where": "Only lines where",
    "exclude": "Items left out",
    "within": "Held fixed",
    "same_range": "Only rules within a range",
    "diverse": "Kept varied",
    "tests": "Corrected for this many rules",
    "top": "Most rules",
    "by": "Ranked by",
    "alpha": "Accepted chance of a false finding",
    "min_support": "Least support",
    "min_count": "Fewest baskets",
    "min_confidence": "Least confidence",
    "min_lift": "Least lift",
    "max_size": "Most items in a rule",
    "max_consequent": "Most second items",
    "antecedent": "First items allowed",
    "consequent": "Second items allowed",
}


def source(baskets: Baskets | None) -> str:
    return _without_folder(baskets.origin.source) if baskets is not None and baskets.origin else ""


def _without_folder(path: str | os.PathLike[str]) -> str:
    """A report is passed around, and the sender's folders are no part of it."""
    return printable(PurePath(path).name)


def period(baskets: Baskets | None) -> str:
    """The first and last day of the purchases, where those are known."""
    if baskets is None or "time" not in baskets.lines or len(baskets.lines["time"]) == 0:
        return ""
    ends = (
        np.fmin.reduce(baskets.lines["time"]),
        np.fmax.reduce(baskets.lines["time"]),
    )  # these skip NaT
    days = dict.fromkeys(str(end.astype("datetime64[D]")) for end in ends if not np.isnat(end))
    return " to ".join(days)


def data_facts(baskets: Baskets | None, basket_count: int) -> Facts:
    facts = {"Source": source(baskets), "Period": period(baskets), "Baskets": f"{basket_count:,}"}
    if baskets is not None:
        facts["Different items"] = f"{len(baskets.vocabulary):,}"
        mean_size = len(baskets.sets.codes) / max(len(baskets), 1)
        facts["Items in an average basket"] = f"{mean_size:,.1f}"
    return [(name, value) for name, value in facts.items() if value]


def line_facts(baskets: Baskets | None) -> Facts:
    """What became of the lines read, if that is known."""
    if baskets is None or (origin := baskets.origin) is None:
        return []
    counts = {"Read": origin.lines, "Used": origin.kept, "Left out": origin.lines - origin.kept}
    counts |= {f"– {reason}": count for reason, count in origin.left_out.items()}
    return [(printable(name).replace("`", ""), f"{count:,}") for name, count in counts.items()]


def reading_settings(baskets: Baskets | None) -> Facts:
    return _settings(baskets.origin.options if baskets is not None and baskets.origin else {})


def rule_settings(rules: Rules) -> Facts:
    return _settings(rules.options)


def _settings(options: Mapping[str, Any]) -> Facts:
    return [
        (_HEADINGS.get(name, name.replace("_", " ").capitalize()), _value(name, value))
        for name, value in options.items()
        if value is not None
    ]


def _value(name: str, value: Any) -> str:
    if name in _SHARES and isinstance(value, float):
        return f"{100 * value:.10g}%"
    if name in _FILES and isinstance(value, str | os.PathLike):
        return _without_folder(value)
    if name == "same_range":
        return "yes" if value else "no, only those across ranges"
    if name == "diverse":
        return "yes" if value else "no"
    if name == "min_count":
        return f"{value:,}"
    if name == "by":
        return glossary.heading(value).lower()
    text = join_items(value) if isinstance(value, list | tuple) else str(value)
    return f"“{printable(text)}”" if len(text) == 1 and not text.isalnum() else printable(text)
