"""Find the rules worth acting on, with no thresholds to guess."""

import os
from typing import Any, NamedTuple

import numpy as np

from basketry.analysis import corrections
from basketry.analysis.adjusting import measures, ranked_rules
from basketry.analysis.categories import category_numbers
from basketry.analysis.controls import Controls, p_together
from basketry.analysis.grouping import families
from basketry.analysis.ranges import Ranges, checked_same_range
from basketry.analysis.search import RuleSearch
from basketry.analysis.shortlist import MOST_PER_ITEM, Shortlist
from basketry.core.baskets import Baskets
from basketry.core.revenue import fee_items
from basketry.core.rules import Rules
from basketry.core.thresholds import Threshold, thread_count, whole_number
from basketry.core.vocabulary import as_list
from basketry.errors import BasketryError, require_choice
from basketry.kernels.support.arrays import Bools
from basketry.output.display import counted, first_items
from basketry.reading.reader import as_baskets

DEFAULT_TOP = 100
RANKINGS = ("excess", "adjusted_lift", "money", "margin")
_FEW_BASKETS = 100


def discover(
    baskets: Any,
    *,
    top: int = DEFAULT_TOP,
    by: str = "excess",
    antecedent: Any = None,
    consequent: Any = None,
    within: Any = None,
    same_range: bool | None = None,
    diverse: bool = True,
    alpha: Threshold = corrections.DEFAULT_ALPHA,
    cross_category: Any = None,
    category_column: Any = None,
    threads: int | None = None,
) -> Rules:
    """The `top` rules that chance, basket size, the season and customers' tastes do not explain.

    Args:
        baskets: `Baskets`, or anything that `basketry.read` takes.
        top: The most findings.
        by: The ranking. "excess" is the baskets beyond those expected, and "adjusted_lift" their
            ratio. "money" and "margin" are what those baskets spend and earn on the consequent.
        antecedent: The items allowed on the left. By default, all but postage and fees.
        consequent: The items allowed on the right, likewise.
        within: Basket columns to hold fixed, such as ["store_id"]. With dates the month is held
            fixed too, unless this names another period, or is "".
        same_range: True keeps only rules within one range of products, and False only the others.
        diverse: Whether to keep the list varied. False gives the plain ranking.
        alpha: The chance of any finding where nothing is real.
        cross_category: Categories, as the function of that name takes them. Only rules from one
            category to another are then sought.
        category_column: The column of `cross_category` that has the categories.
        threads: The default is one for each core.
    """
    top, level = whole_number(top, "top"), corrections.error_rate(alpha)
    require_choice("by", by, RANKINGS)
    same_range, threads = checked_same_range(same_range), thread_count(threads)
    if category_column is not None and cross_category is None:
        raise BasketryError("`category_column=` needs `cross_category=`.")
    baskets, categories = as_baskets(baskets), None
    if by in ("money", "margin") and "amount" not in baskets.lines:
        raise BasketryError(
            f"`by={by!r}` needs prices. Name the column of unit prices with `price=`, or that of "
            "line totals with `amount=`."
        )
    if by == "margin" and "cost" not in baskets.lines:
        raise BasketryError("`by='margin'` needs costs. Name their column with `cost=`.")
    if cross_category is not None:
        categories = category_numbers(baskets.vocabulary, cross_category, category_column)
    allowed = allowed_sides(baskets, antecedent, consequent)
    controls, ranges = Controls(baskets, within, threads), Ranges(baskets.vocabulary)
    space = corrections.SearchSpace(baskets, allowed.sides)
    # Whoever asks what goes with an item wants more than a few rules about it.
    exempt = np.zeros(len(baskets.vocabulary), np.bool_)
    for side, items in zip(allowed.sides, (antecedent, consequent), strict=True):
        exempt |= side & (items is not None and MOST_PER_ITEM * side.sum() < top)
    shortlist = Shortlist(ranges, top, bool(diverse), exempt, mixed=same_range is None)
    sides = RuleSearch(
        controls, ranges, allowed.sides, shortlist, level, space, by, categories, same_range
    ).run()

    evidence, looks = controls.strata.assess(*sides), controls.second_looks(sides)
    tests = space.tests(*sides, evidence.antecedent_count)
    p_values = corrections.bonferroni(p_together(evidence, looks), tests)
    options = {"top": top, "by": by, **allowed.options, "alpha": level, **controls.options}
    options |= {"same_range": same_range, "diverse": bool(diverse), "ranges_from": ranges.basis}
    if categories is not None:
        named = isinstance(cross_category, str | os.PathLike)
        options["cross_category"] = os.path.basename(cross_category) if named else True
        options["category_column"] = category_column
    shortfall = shortfall_note(len(p_values), top, "rule", baskets)
    if shortlist.left_some_out:
        shortfall = (
            f"{shortfall[:-1]}, not counting those that repeat better ones"
            if shortfall
            else "Rules that repeat better ones are left out"
        ) + "; `diverse=False` lists them too."
    if len(p_values) < top and by in ("money", "margin"):
        shortfall = shortfall.replace("out from chance", f"out from chance with {by} to show")
        shortfall += f" A rule whose {by} is unknown, nothing or a loss is left out."
    notes = [shortfall, controls.note, allowed.note]
    found = ranked_rules(sides, evidence, baskets, options=options, note=joined(notes))
    return families(
        found.with_columns(**measures(sides, evidence, looks, p_values, controls, ranges))
    )


class Allowed(NamedTuple):
    #: Which items may stand in an antecedent, and which in a consequent.
    sides: tuple[Bools, Bools]
    #: The options that say so.
    options: dict[str, list[Any]]
    #: What was left out unasked.
    note: str


def allowed_sides(baskets: Baskets, antecedent: Any = None, consequent: Any = None) -> Allowed:
    """The items named for each side; or else all but fees, which are no product to offer."""
    sides, vocabulary = {"antecedent": antecedent, "consequent": consequent}, baskets.vocabulary
    named = {name: as_list(items) for name, items in sides.items() if items is not None}
    fees = fee_items(vocabulary)
    left, right = (
        vocabulary.marks(named[name], name) if name in named else ~fees for name in sides
    )
    counts = baskets.item_counts * (fees & ~left & ~right & (len(named) < 2))
    left_out = np.flatnonzero(counts >= corrections.LEAST_COUNT)
    names = vocabulary.names[left_out[np.argsort(-counts[left_out], kind="stable")]].to_list()
    note = f"Left out as postage or fees: {first_items(names, 5)}." if names else ""
    return Allowed((left, right), named, note)


def joined(notes: list[str]) -> str:
    return " ".join(filter(None, notes))


def shortfall_note(found: int, top: int, noun: str, baskets: Baskets) -> str:
    """Why there are fewer than `top` findings, if so."""
    if found == top:
        return ""
    if found:
        stand = "stands" if found == 1 else "stand"
        return f"Only {counted(found, noun)} {stand} out from chance."
    note, customers = f"No {noun} stands out from chance.", baskets.customers
    if customers is not None and len(np.unique(customers)) == 1 and customers[0] >= 0:
        return f"{note} All the baskets are one customer's: to see habits, leave out `customer=`."
    if len(baskets) < _FEW_BASKETS:
        note += f" A test can show little with {counted(len(baskets), 'basket')};"
        note += " `basketry rules` or basketry.mine_rules() lists rules without one."
    return note
