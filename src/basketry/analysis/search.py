"""Search for the best real rules, raising the score to beat as they come in."""

import math
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from basketry.analysis.candidates import Candidates, longer_sets, pairs_and_triples
from basketry.analysis.categories import crosses
from basketry.analysis.corrections import LEAST_COUNT, SearchSpace
from basketry.analysis.evidence import Evidence
from basketry.analysis.improvement import improves
from basketry.analysis.strata import Strata
from basketry.core.sets import Sets
from basketry.kernels.statistics.screening import Screen
from basketry.kernels.support.arrays import Bools, Floats, Int64s

# The screen's statistics are rough, so it passes sets that seem to fall this far short.
_LENIENCY = 0.5
_FIRST_BATCH = 128


class Finding(NamedTuple):
    score: float
    antecedent: tuple[int, ...]
    consequent: int


def matrix_rows(codes: Int64s) -> Sets:
    """The rows of a matrix, as sets."""
    return Sets(np.arange(len(codes) + 1) * codes.shape[1], codes.ravel())


@dataclass
class RuleSearch:
    """One search for the `top` rules with one-item consequents, at most one per set of items."""

    strata: Strata
    #: The items allowed in antecedents, and in consequents.
    allowed: tuple[Bools, Bools]
    top: int
    alpha: float
    #: Per item: what an excess basket is worth with it as consequent. None ranks by adjusted lift.
    worth: Floats | None
    #: The rules that `alpha` is shared among. With None, each rule has all of it.
    space: SearchSpace | None
    #: Per item: its category, if a rule's two sides must have none in common.
    categories: Int64s | None = None
    _findings: dict[tuple[int, ...], Finding] = field(default_factory=dict)
    #: The score to beat, once there are `top` findings.
    _score_to_beat: float = -math.inf

    def run(self) -> tuple[Sets, Sets]:
        """The antecedents and consequents, best first."""
        for candidates in pairs_and_triples(self.strata, self.allowed, self._screen):
            self._test_most_promising_first(candidates)
        for size in count(4):
            longer = longer_sets(self._findings, size)
            if len(longer) == 0:
                break
            self._test(longer)
        best = self._findings.values()
        consequents = np.array([finding.consequent for finding in best], np.int32)
        return Sets.from_lists([each.antecedent for each in best]), Sets.singletons(consequents)

    def _most_lenient_level(self, size: int) -> float:
        """No rule of `size` items passes with a greater p-value."""
        if self.space is None:
            return self.alpha
        commonest = self.strata.baskets.item_counts.max(initial=1)
        return float(self.alpha / max(self.space.tests_of_shape(size - 1) / commonest, 1))

    def _screen(self) -> Screen:
        least_count = LEAST_COUNT
        if self.worth is not None and self._score_to_beat > 0:  # no excess is above the count
            least_count = max(
                least_count, int(self._score_to_beat / self.worth[self.allowed[1]].max())
            )
        # A tail is a little less than exp(-surprise).
        surprises = (_LENIENCY * -math.log(4 * self._most_lenient_level(size)) for size in (2, 3))
        return Screen(least_count, *surprises)

    def _test_most_promising_first(self, candidates: Candidates) -> None:
        items, counts, baselines = candidates
        if self.worth is None:
            with np.errstate(divide="ignore"):
                upper_bounds = estimates = counts / baselines / _LENIENCY
        else:
            worth = np.where(self.allowed[1], self.worth, 0)[items].max(axis=1)
            upper_bounds, estimates = counts * worth, (counts - baselines) * worth
        waiting = np.flatnonzero(upper_bounds >= self._score_to_beat)
        waiting, batch = waiting[np.argsort(-estimates[waiting], kind="stable")], _FIRST_BATCH
        while len(waiting):
            self._test(items[waiting[:batch]])
            waiting, batch = waiting[batch:], 2 * batch
            waiting = waiting[upper_bounds[waiting] >= self._score_to_beat]

    def _test(self, itemsets: Int64s) -> None:
        """Test each rule that each set can make, and keep the best of those that are real."""
        owners, antecedents, consequents = self._rules_of(itemsets)
        sides = matrix_rows(antecedents), Sets.singletons(consequents)
        evidence = self.strata.assess(*sides)
        worth = np.ones(len(owners)) if self.worth is None else self.worth[consequents]
        scores = evidence.adjusted_lift if self.worth is None else evidence.excess * worth
        passes = self._significant(sides, evidence)
        passes &= np.isin(
            owners, owners[passes & (scores >= self._score_to_beat)]
        )  # spare the next test
        real = np.flatnonzero(passes)
        real = real[improves(self.strata, sides[0].take(real), sides[1].take(real), self.alpha)]

        # A set's place goes to the rule whose consequent is worth most. Failing that, a pair
        # reads best in its more confident direction, and a longer rule where it applies most.
        applies_to = evidence.antecedent_count * (1 if itemsets.shape[1] == 2 else -1)
        real = real[np.lexsort((applies_to[real], -worth[real], owners[real]))]
        real = real[np.diff(owners[real], prepend=-1) > 0]
        for rule in real[scores[real] >= self._score_to_beat]:
            finding = Finding(scores[rule], tuple(antecedents[rule].tolist()), consequents[rule])
            self._findings[tuple(itemsets[owners[rule]].tolist())] = finding
        self._keep_the_best()

    def _significant(self, sides: tuple[Sets, Sets], evidence: Evidence) -> Bools:
        tests = self.space.tests(*sides, evidence.antecedent_count) if self.space else 1
        passes = (evidence.p_above * tests <= self.alpha) & (evidence.count >= LEAST_COUNT)
        return passes & evidence.matters(len(self.strata.baskets))

    def _rules_of(self, itemsets: Int64s) -> tuple[Int64s, Int64s, Int64s]:
        """For each allowed rule: its row of `itemsets`, its antecedent and its consequent."""
        size = itemsets.shape[1]
        others = [[other for other in range(size) if other != place] for place in range(size)]
        antecedents, consequents = itemsets[:, others].reshape(-1, size - 1), itemsets.ravel()
        wanted = self.allowed[0][antecedents].all(axis=1) & self.allowed[1][consequents]
        if self.categories is not None:
            wanted &= crosses(
                matrix_rows(antecedents), Sets.singletons(consequents), self.categories
            )
        rules = np.flatnonzero(wanted)
        return rules // size, antecedents[rules], consequents[rules]

    def _keep_the_best(self) -> None:
        ranking = sorted(self._findings.items(), key=lambda entry: (-entry[1].score, entry[0]))
        self._findings = dict(ranking[: self.top])
        if len(ranking) >= self.top:
            self._score_to_beat = ranking[self.top - 1][1].score
