"""Write the report: one HTML file that opens offline."""

import inspect
import os
from pathlib import Path
from typing import Any

from basketry.analysis import discover
from basketry.analysis.adjusting import require_rules
from basketry.core.baskets import Baskets
from basketry.core.itemsets import Itemsets
from basketry.core.rules import Rules
from basketry.errors import BasketryError
from basketry.mining.rules import mine_rules
from basketry.output.atomic import atomic_write
from basketry.reading.reader import as_baskets
from basketry.runtime import progress
from basketry.web.page import render


def write_report(
    baskets: Any,
    path: str | os.PathLike[str],
    *,
    rules: Rules | None = None,
    title: str = "What goes together",
    **options: Any,
) -> None:
    """Write a page of findings, charts and rules for someone who has never heard of lift.

    Args:
        baskets: `Baskets`, or anything that `basketry.read` takes; or `Rules` to report alone.
        path: The .html file to write.
        rules: Rules that were counted in `baskets`, to report instead of finding any.
        title: The heading of the page.
        options: With a threshold, those of `mine_rules`; otherwise those of `discover`.
    """
    check_path(path)
    if isinstance(baskets, Itemsets):
        raise BasketryError("A report is of rules. Give itemsets.rules(), or the baskets.")
    if isinstance(baskets, Rules) and rules is None:
        baskets, rules = None, baskets
    if rules is None:
        find = choose_finder(options)
        baskets = as_baskets(baskets)
        rules = find(baskets, **options)
    else:
        require_rules(rules)
        if options:
            raise BasketryError(
                f"`{next(iter(options))}=` is for finding rules, and these are found already. "
                "Leave it out, and narrow them with rules.filter(...)."
            )
        baskets = None if baskets is None else _counted_in(rules, as_baskets(baskets))
    progress.report("Writing the report")
    parts = render(rules, baskets, str(title))
    with atomic_write(path) as file:
        file.writelines(parts)


def _counted_in(rules: Rules, baskets: Baskets) -> Baskets:
    if rules.basket_count != len(baskets):
        raise BasketryError(
            f"The rules were counted in {rules.basket_count:,} baskets, and these are "
            f"{len(baskets):,}. Give the same baskets, or `rules=rules.recount(baskets)`."
        )
    return baskets


def check_path(path: str | os.PathLike[str]) -> None:
    """Only an HTML name will do, which also keeps a report from replacing the data."""
    if not isinstance(path, str | os.PathLike):
        raise BasketryError(f"Give the file to write, such as report.html; got {type(path)}.")
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise BasketryError(f"Cannot write {path}: the name of a report must end in .html.")


def choose_finder(options: dict[str, Any]) -> Any:
    """`discover`, unless `options` has one that only `mine_rules` takes."""
    discovery, mining = (inspect.signature(each).parameters for each in (discover, mine_rules))
    for name in options:
        if name not in discovery and name not in mining:
            raise BasketryError(
                f"A report has no option `{name}=`. It takes those of discover() and mine_rules(); "
                "to say how to read a file, pass basketry.read(file, ...) as the baskets."
            )
    for_mining = [name for name in options if name not in discovery]
    for_discovery = [name for name in options if name not in mining]
    if for_mining and for_discovery:
        raise BasketryError(
            f"`{for_mining[0]}=` mines by thresholds, and `{for_discovery[0]}=` is for discovery, "
            "which needs none. Leave out one of them."
        )
    return mine_rules if for_mining else discover
