"""What a test allows for besides basket size: the period, chosen columns, and customers' tastes.

The period and the columns make the strata. Single days and single customers have too few baskets
for that: most rules would be left with no evidence. So each gets a second look, which counts only
where it has enough baskets to contradict the first.
"""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from basketry.analysis.corrections import LEAST_COUNT
from basketry.analysis.evidence import LEAST_EFFECT, Evidence, ratio
from basketry.analysis.periods import PERIODS, group_numbers, grouping_column, shortest_period
from basketry.analysis.sizes import COARSE
from basketry.analysis.strata import Strata, each_customer
from basketry.core.baskets import Baskets
from basketry.core.sets import Sets
from basketry.core.vocabulary import as_list
from basketry.kernels.support.arrays import Bools, Floats
from basketry.output.display import listed
from basketry.runtime.threads import parallel_map

CUSTOMER = "customer"
_PERIODS, _LEAST_IN_A_PERIOD = ("month", "quarter", "year"), 30
_SHORT_PERIODS, _LEAST_IN_A_SHORT_PERIOD = ("day", "week", "month"), 3
# One stray basket would contradict an odds ratio of hundreds, so no rule is held to more than this.
_GREATEST_CLAIM = 10.0
_CONTRADICTING_Z = 1.645
_PART_OF_SHORTFALL = 0.4
_LEAST_ODDS_RATIO = 1.2  # well above the bias of coarse strata


def held_fixed(baskets: Baskets, within: Any) -> tuple[list[pl.Series], pl.Series | None]:
    """The columns and the period that make the strata, and a shorter period for a second look.

    The periods are chosen here, unless `within` names one, or is empty or has "" to say none.
    """
    asked = [] if within is None else as_list(within) or [""]
    columns = [grouping_column(baskets, name, "within") for name in asked if name != ""]
    if any(name in ("", *PERIODS) and name != "weekday" for name in asked):
        return columns, None
    period = shortest_period(baskets, _PERIODS, _LEAST_IN_A_PERIOD)
    short = shortest_period(baskets, _SHORT_PERIODS, _LEAST_IN_A_SHORT_PERIOD)
    if period is None:
        return columns, short
    return [period, *columns], None if short is None or short.name == period.name else short


class Controls:
    """The strata for some baskets, and the second looks that their dates and customers allow."""

    def __init__(self, baskets: Baskets, within: Any = None, threads: int | None = None) -> None:
        columns, short = held_fixed(baskets, within)
        self._groups = {} if short is None else {short.name: group_numbers(short)}
        if baskets.customers is not None:
            customers = each_customer(baskets.customers)
            if customers.max(initial=0) + 1 < len(baskets):  # someone came twice
                self._groups[CUSTOMER] = customers
        self.baskets = baskets
        #: The names of the periods and columns that are held fixed.
        self.within: list[str] = list(dict.fromkeys(column.name for column in columns))
        self.strata = Strata(baskets, None, group_numbers(*columns) if columns else None, threads)

    @property
    def allowed_for(self) -> list[str]:
        """In words, all that is held fixed or given a second look."""
        looks = ["customers' tastes" if name == CUSTOMER else name for name in self._groups]
        return ["basket size", *self.within, *looks]

    @property
    def options(self) -> dict[str, Any]:
        return {"within": self.within or None, "allowed_for": self.allowed_for}

    @property
    def note(self) -> str:
        return f"Allowed for {listed(self.allowed_for)}."

    @cached_property
    def _finer_strata(self) -> dict[str, Strata]:
        bare, sizing, threads = self.baskets.without_context(), self.strata.sizing, self.strata.threads
        made = parallel_map(
            lambda groups: Strata(bare, sizing, groups, threads), [*self._groups.values()], threads
        )
        return dict(zip(self._groups, made, strict=True))

    def second_looks(self, sides: tuple[Sets, Sets], levels: Floats | None = None) -> dict[str, Evidence]:
        """The evidence among the baskets of each day, and of each customer, where there is any."""
        return {
            name: strata.assess(*sides, growth=COARSE, levels=levels)
            for name, strata in self._finer_strata.items()
        }


def p_together(evidence: Evidence, looks: dict[str, Evidence]) -> Floats:
    """The uncorrected p-value of each rule: that of a second look, where it contradicts the first."""
    p_values = evidence.p_above
    for look in looks.values():
        own = np.where(look.odds_ratio >= _LEAST_ODDS_RATIO, look.tail, 1)
        p_values = np.where(_contradicts(look, evidence), np.maximum(p_values, own), p_values)
    return p_values


def _contradicts(look: Evidence, first: Evidence) -> Bools:
    """Whether the link is clearly weaker on a second look than the `first` evidence has it."""
    claim = np.fmin(first.odds_ratio, _GREATEST_CLAIM)
    shortfall = claim * look.discordant - look.concordant - 0.5
    weaker = shortfall > _CONTRADICTING_Z * np.sqrt(claim * look.odds_variance)
    # Odds are too unsteady for a rare rule, and those who buy both on every trip give none.
    compared, lift = look.count - look.lone_count, own_lift(look)
    fallen = (lift < np.minimum(first.adjusted_lift / 2, _GREATEST_CLAIM)) | (lift < LEAST_EFFECT)
    contradicted: Bools = weaker | (fallen & (compared >= np.maximum(look.count / 2, LEAST_COUNT)))
    return contradicted


def p_apart(evidence: Evidence, looks: dict[str, Evidence]) -> Floats:
    """The greatest p-value of "avoid each other" from the second looks that explain part of it.

    Items that never sell on the same day, or to the same customer, give a look no odds to test.
    What shows it is that the look expects them to meet less than the first `evidence` did.
    """
    p_values = np.zeros(len(evidence.count))
    for look in looks.values():
        compared = 1 - ratio(look.lone_antecedent_count, look.antecedent_count)
        before, now = compared * evidence.expected, look.expected - look.lone_count
        shortfall = before - (look.count - look.lone_count)
        explains = (before >= LEAST_COUNT) & (before - now > _PART_OF_SHORTFALL * shortfall)
        own = np.where(look.odds_ratio <= 1 / _LEAST_ODDS_RATIO, look.tail, 1)
        p_values = np.where(explains, np.maximum(p_values, own), p_values)
    return p_values


def own_lift(look: Evidence) -> Floats:
    """The lift among the baskets that have another to be compared with. NaN if those are few."""
    expected = look.expected - look.lone_count
    return ratio(look.count - look.lone_count, np.where(expected >= 1, expected, 0))
