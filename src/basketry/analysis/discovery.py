"""Find the rules worth acting on, with no thresholds to guess."""

from typing import Any

import numpy as np

from basketry.analysis import corrections
from basketry.analysis.adjusting import measured_rules, revenue_per_basket
from basketry.analysis.categories import category_numbers
from basketry.analysis.grouping import families
from basketry.analysis.search import RuleSearch
from basketry.analysis.strata import Strata
from basketry.core.baskets import Baskets
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.thresholds import Threshold, whole_number
from basketry.core.vocabulary import as_list
from basketry.errors import BasketryError, require_choice
from basketry.kernels.support.arrays import Floats
from basketry.output.display import counted
from basketry.reading.reader import read

DEFAULT_TOP = 100
RANKINGS = ("excess", "adjusted_lift", "money")
_FEW_BASKETS = 100


def discover(
    baskets: Any,
    *,
    top: int = DEFAULT_TOP,
    by: str = "excess",
    antecedent: Any = None,
    consequent: Any = None,
    alpha: Threshold = corrections.DEFAULT_ALPHA,
    cross_category: Any = None,
    category_column: Any = None,
) -> Rules:
    """The `top` rules that neither basket size, chance nor one customer's habit explains.

    `by` ranks them: "excess" is the baskets beyond those expected, "adjusted_lift" their ratio, and
    "money" the excess times the consequent's revenue per basket. `antecedent` and `consequent` list
    the items allowed on that side. `alpha` is the chance of any finding where nothing is real.
    With categories in `cross_category`, as the function of that name takes them, only rules from
    one category to another are sought.
    """
    top, level = whole_number(top, "top"), corrections.error_rate(alpha)
    require_choice("by", by, RANKINGS)
    if category_column is not None and cross_category is None:
        raise BasketryError("`category_column=` needs `cross_category=`.")
    baskets, categories = read(baskets), None
    if cross_category is not None:
        categories = category_numbers(baskets.vocabulary, cross_category, category_column)
    allowed, named = allowed_sides(baskets, antecedent, consequent)
    strata, space = Strata(baskets), corrections.SearchSpace(baskets, allowed)
    sides = RuleSearch(strata, allowed, top, level, _worth(baskets, by), space, categories).run()
    evidence = strata.assess(*sides)
    tests = space.tests(*sides, evidence.antecedent_count)
    p_values = corrections.bonferroni(evidence.p_above, tests)
    options = {"top": top, "by": by, **named, "alpha": level}
    if categories is not None:
        options["cross_category"] = True
    note = shortfall_note(len(p_values), top, "rule", baskets)
    return families(measured_rules(sides, evidence, p_values, baskets, options=options, note=note))


def allowed_sides(
    baskets: Baskets, antecedent: Any, consequent: Any
) -> tuple[tuple[Any, Any], dict[str, list[Any]]]:
    """Which items may stand on each side, and the options that say so."""
    sides = {"antecedent": antecedent, "consequent": consequent}
    named = {name: as_list(items) for name, items in sides.items() if items is not None}
    left, right = (baskets.vocabulary.marks(named.get(name), name) for name in sides)
    return (left, right), named


def _worth(baskets: Baskets, by: str) -> Floats | None:
    if by != "money":
        return np.ones(len(baskets.vocabulary)) if by == "excess" else None
    if "amount" not in baskets.lines:
        raise BasketryError("`by='money'` needs prices. Name their column with `price=`.")
    every_item = Sets.singletons(np.arange(len(baskets.vocabulary)))
    return np.nan_to_num(revenue_per_basket(every_item, baskets))


def shortfall_note(found: int, top: int, noun: str, baskets: Baskets) -> str:
    """Why there are fewer than `top` findings, if so."""
    if found == top:
        return ""
    customers = baskets.customers
    causes = "chance or basket size" if customers is None else "chance, basket size or a habit"
    if found:
        stand = "stands" if found == 1 else "stand"
        return f"Only {counted(found, noun)} {stand} out; the rest could be {causes}."
    note = f"No {noun} stands out from what {causes} would give."
    if customers is not None and len(np.unique(customers)) == 1 and customers[0] >= 0:
        return f"{note} All the baskets are one customer's: to see habits, leave out `customer=`."
    if len(baskets) < _FEW_BASKETS:
        note += f" A test can show little with {counted(len(baskets), 'basket')};"
        note += " `basketry rules` or basketry.mine_rules() lists rules without one."
    return note
