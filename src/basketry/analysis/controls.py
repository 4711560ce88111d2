"""What a test allows for besides basket size: the period, chosen columns, and customers' tastes.

The period and the columns make the strata. Single days and single customers have too few baskets
for that: most rules would be left with no evidence. So each gets a second look, and where that
explains a notable part of a rule, the rule must pass the test there too.
"""

from typing import Any

import numpy as np
import polars as pl

from basketry.analysis.corrections import LEAST_COUNT
from basketry.analysis.evidence import Evidence, ratio
from basketry.analysis.periods import (
    PERIODS,
    group_numbers,
    grouping_column,
    numbered_periods,
    shortest_period,
)
from basketry.analysis.sizes import COARSE, measure_sizes
from basketry.analysis.strata import Strata, unknown_apart
from basketry.core.baskets import Baskets
from basketry.core.cells.column import factorize
from basketry.core.sets import Sets
from basketry.core.vocabulary import as_list
from basketry.kernels.support.arrays import Bools, Floats, Int64s
from basketry.output.display import listed
from basketry.reading.detect.roles import columns_like
from basketry.runtime.threads import parallel_map

CUSTOMER, _ANONYMOUS = "customer", "anonymous"
_PERIODS, _LEAST_IN_A_PERIOD = ("month", "quarter", "year"), 30
_SHORT_PERIODS, _LEAST_IN_A_SHORT_PERIOD = ("day", "week", "month"), 3
# A second look counts where it explains this part of the excess, and at least so many baskets.
_NOTABLE_PART, _NOTABLE_BASKETS = 0.2, 1.2
_LEAST_ODDS_RATIO = 1.2  # well above the bias of coarse strata
FEW_ANONYMOUS = 1 / 3  # of all baskets. More than that are hardly one buyer's


def held_fixed(baskets: Baskets, within: Any) -> tuple[list[pl.Series], pl.Series | None]:
    """The columns and the period that make the strata, and a shorter period for a second look.

    The periods are chosen here, unless `within` names one, or is empty or has "" to say none.
    """
    asked = [] if within is None else as_list(within) or [""]
    columns = [grouping_column(baskets, name, "within") for name in asked if name != ""]
    if any(name in ("", *PERIODS) and name != "weekday" for name in asked):
        return columns, None
    groups = 1.0
    if columns and len(baskets):  # many small stores beside a few large ones count for little
        groups = 1 / ((np.bincount(group_numbers(*columns)) / len(baskets)) ** 2).sum()
    period = shortest_period(baskets, _PERIODS, _LEAST_IN_A_PERIOD * groups)
    short = shortest_period(baskets, _SHORT_PERIODS, _LEAST_IN_A_SHORT_PERIOD)
    period = numbered_periods(baskets, _LEAST_IN_A_PERIOD * groups) if period is None else period
    if period is None:
        return columns, short
    if period.has_nulls():  # the second look is then also one without the undated baskets
        return [period, *columns], period if short is None else short
    return [period, *columns], None if short is None or short.name == period.name else short


class Controls:
    """The strata for some baskets, and the second looks that their dates and customers allow."""

    def __init__(self, baskets: Baskets, within: Any = None, threads: int | None = None) -> None:
        columns, short = held_fixed(baskets, within)
        finer = {} if short is None else {short.name: unknown_apart(factorize(short)[0])}
        anonymous = np.empty(0, np.int64)
        if baskets.customers is not None:
            customers = unknown_apart(baskets.customers)
            anonymous = np.flatnonzero(baskets.customers < 0)
            if customers.max(initial=0) + 1 < len(baskets):  # someone came twice
                finer[CUSTOMER] = customers
        self.baskets = baskets
        #: The names of the periods and columns that are held fixed.
        self.within: list[str] = list(dict.fromkeys(column.name for column in columns))
        sizing, bare = measure_sizes(baskets), baskets.without_context()
        strata = group_numbers(*columns) if columns else None
        jobs = [(baskets, sizing, strata)]
        jobs += [(bare, sizing, groups) for groups in finer.values()]
        names = [*finer]
        if CUSTOMER in finer and 0 < len(anonymous) < FEW_ANONYMOUS * len(baskets):
            sizes = sizing._replace(sizes=sizing.sizes[anonymous], covariance=0)
            jobs.append((Baskets(bare.sets.take(anonymous), bare.vocabulary), sizes, None))
            names.append(_ANONYMOUS)
        self.strata, *others = parallel_map(lambda job: Strata(*job, threads), jobs, threads)
        self._finer_strata = dict(zip(names, others, strict=True))
        looks = ["customers' tastes" if name == CUSTOMER else name for name in finer]
        #: In words, all that is held fixed or given a second look.
        self.allowed_for = list(dict.fromkeys(["basket size", *self.within, *looks]))
        self._advice = _advice(baskets, self.within, strata)

    @property
    def options(self) -> dict[str, Any]:
        return {"within": self.within or None, "allowed_for": self.allowed_for}

    @property
    def note(self) -> str:
        return f"Allowed for {listed(self.allowed_for)}{self._advice}."

    def second_looks(
        self, sides: tuple[Sets, Sets], levels: Floats | None = None
    ) -> dict[str, Evidence]:
        """The evidence among the baskets of each day, and of each customer, where there is any."""
        return {
            name: strata.assess(*sides, growth=COARSE, levels=levels)
            for name, strata in self._finer_strata.items()
        }


def _advice(baskets: Baskets, within: list[str], groups: Int64s | None) -> str:
    """The end of the note: that the groups are too small, or that the store is not among them."""
    if groups is not None and len(groups) < _LEAST_IN_A_SHORT_PERIOD * (groups.max(initial=-1) + 1):
        return "; but that leaves most baskets with no other to be compared with"
    names = baskets.context.source.names if baskets.context.source else []
    stores = [names[position] for position in columns_like("store", names)]
    if not stores or {*stores} & {*within}:
        return ""
    return f"; to allow for what each store stocks, give `within={stores[0]!r}`"


def p_after_looks(evidence: Evidence, looks: dict[str, Evidence], side: int = 1) -> Floats:
    """Each rule's greatest p-value in the second looks that explain part of it, or else 0.

    `side` is 1 for rules with more baskets than expected, and -1 for those with fewer.
    """
    p_values = np.zeros(len(evidence.count))
    for name, look in looks.items():
        if name == _ANONYMOUS:
            continue
        # Only the baskets that have another to be compared with can say anything.
        before = evidence.expected * (1 - ratio(look.lone_antecedent_count, look.antecedent_count))
        to_explain = side * (look.count - look.lone_count - before)
        explained = side * (look.expected - look.lone_count - before)
        explains = explained >= np.maximum(_NOTABLE_PART * to_explain, _NOTABLE_BASKETS)
        if name == CUSTOMER and _ANONYMOUS in looks:
            explains |= _rests_on(looks[_ANONYMOUS], evidence, side)
        with np.errstate(divide="ignore"):
            remains = look.odds_ratio**side >= _LEAST_ODDS_RATIO
        p_values = np.maximum(p_values, explains * np.where(remains, look.tail, 1))
    return p_values


def _rests_on(anonymous: Evidence, evidence: Evidence, side: int) -> Bools:
    """Whether each rule comes mostly from baskets with no customer, which may be one buyer's."""
    field = "count" if side > 0 else "antecedent_count"
    others_buy_it = evidence.consequent_count - anonymous.consequent_count >= LEAST_COUNT
    rests: Bools = (2 * getattr(anonymous, field) > getattr(evidence, field)) & others_buy_it
    return rests


def p_together(evidence: Evidence, looks: dict[str, Evidence]) -> Floats:
    """The uncorrected p-value of "together more often than expected", with every control."""
    return np.maximum(evidence.p_above, p_after_looks(evidence, looks))


def own_lift(look: Evidence) -> Floats:
    """The lift among the baskets that have another to be compared with. NaN if those are few."""
    expected = look.expected - look.lone_count
    return ratio(look.count - look.lone_count, np.where(expected >= 1, expected, 0))
