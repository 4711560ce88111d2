"""What the page says of the data and the settings."""

from typing import Any

import numpy as np

from basketry.core.baskets import Baskets
from basketry.core.display import join_items, printable
from basketry.core.rules import Rules

Facts = list[tuple[str, str]]

_SHARES = ("min_support", "min_confidence")


def period(baskets: Baskets | None) -> str:
    """The first and last day of the purchases, where those are known."""
    if baskets is None or baskets.times is None or len(baskets.times) == 0:
        return ""
    ends = np.fmin.reduce(baskets.times), np.fmax.reduce(baskets.times)  # these skip NaT
    days = dict.fromkeys(str(end.astype("datetime64[D]")) for end in ends if not np.isnat(end))
    return " to ".join(days)


def data_facts(baskets: Baskets | None, basket_count: int) -> Facts:
    facts = {"Baskets": f"{basket_count:,}"}
    if baskets is not None:
        facts = {
            "Source": baskets.origin.source if baskets.origin else "",
            "Period": period(baskets),
            **facts,
            "Different items": f"{len(baskets.vocabulary):,}",
            "Items in an average basket": f"{len(baskets.sets.codes) / max(len(baskets), 1):,.1f}",
        }
    return [(name, printable(value)) for name, value in facts.items() if value]


def line_facts(baskets: Baskets | None) -> Facts:
    """What became of the lines read, if that is known."""
    if baskets is None or (origin := baskets.origin) is None:
        return []
    left_out = {f"Left out: {reason}": count for reason, count in origin.left_out.items()}
    counts = {"Read": origin.lines, **(left_out or {"Left out": 0}), "Used": origin.kept}
    return [(printable(name), f"{count:,}") for name, count in counts.items()]


def reading_settings(baskets: Baskets | None) -> Facts:
    return _settings(baskets.origin.options if baskets is not None and baskets.origin else {})


def rule_settings(rules: Rules) -> Facts:
    return _settings(rules.options)


def _settings(options: Any) -> Facts:
    return [(name, _value(name, value)) for name, value in options.items() if value is not None]


def _value(name: str, value: Any) -> str:
    if name in _SHARES and isinstance(value, float):
        return f"{100 * value:.10g}%"
    return printable(join_items(value) if isinstance(value, list | tuple) else str(value))
