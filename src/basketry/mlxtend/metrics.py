"""mlxtend's twelve columns, in terms of basketry's measures."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from basketry.core.measures import Counts, compute
from basketry.kernels.support.arrays import Floats


class RuleCounts(NamedTuple):
    """What is known of some rules. Without missing cells, the three sets of counts are the same."""

    #: The rule and its sides on one scale, on which each one's share is its support.
    overall: Counts
    #: Among the rows in which the consequent is known.
    forward: Counts
    #: With each side counted in the rows where the other is known.
    mutual: Counts
    #: The share of the rows in which the whole rule is known.
    known: Any = 1.0


def counts_of(both: Any, antecedent: Any, consequent: Any, total: Any) -> Counts:
    """The measures work as well on floats, and with a total for each rule."""
    return Counts(both, antecedent, consequent, total)


def _conviction(rules: RuleCounts) -> Floats:
    values = compute("conviction", rules.forward)
    values[rules.forward.both > rules.forward.antecedent] = np.inf
    return values


def _zero_if_infinite(values: Floats) -> Floats:
    """Only supports that no one table could give lead here, as missing cells can."""
    values[np.isinf(values)] = 0
    return values


METRICS: dict[str, Callable[[RuleCounts], Floats]] = {
    "antecedent support": lambda rules: rules.overall.antecedent / rules.overall.total,
    "consequent support": lambda rules: rules.overall.consequent / rules.overall.total,
    "support": lambda rules: compute("support", rules.overall),
    "confidence": lambda rules: compute("confidence", rules.forward),
    "lift": lambda rules: compute("lift", rules.forward),
    "representativity": lambda rules: np.full(len(rules.overall.both), rules.known),
    "leverage": lambda rules: compute("leverage", rules.overall),
    "conviction": _conviction,
    "zhangs_metric": lambda rules: _zero_if_infinite(compute("zhang", rules.overall)),
    "jaccard": lambda rules: compute("jaccard", rules.overall),
    "certainty": lambda rules: _zero_if_infinite(compute("certainty", rules.forward)),
    "kulczynski": lambda rules: compute("kulczynski", rules.mutual),
}


def implied_bounds(metric: str, threshold: float) -> tuple[float, float]:
    """A confidence and a lift that every rule reaches if its `metric` reaches `threshold`."""
    if not threshold > 0:
        return 0, 0
    return {
        "support": (threshold, 0),
        "confidence": (threshold, 0),
        "lift": (0, threshold),
        "leverage": (threshold, 1),
        "conviction": (1 - 1 / threshold, 0),
        "zhangs_metric": (0, 1),
        "jaccard": (threshold, 0),
        "certainty": (threshold, 1),
        "kulczynski": (2 * threshold - 1, 0),
    }.get(metric, (0, 0))
