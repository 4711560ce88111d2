"""Search for the best real rules, raising the score to beat as they come in.

A set of items goes through three stages, and only while it would have a place in the list: it is
proposed with a bound on its score, then measured, and then given the dearer tests.
"""

import math
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from basketry.analysis.candidates import Candidates, Screener, longer_sets
from basketry.analysis.categories import crosses
from basketry.analysis.controls import Controls, p_together
from basketry.analysis.corrections import LEAST_COUNT, SearchSpace
from basketry.analysis.evidence import Evidence
from basketry.analysis.improvement import improves
from basketry.analysis.money import Takings
from basketry.analysis.ranges import Ranges
from basketry.analysis.shortlist import CONFIRMED, MEASURED, PROPOSED, Shortlist, within_one_range
from basketry.core.sets import Sets
from basketry.kernels.statistics.screening import Screen
from basketry.kernels.support.arrays import Bools, Floats, Int64s

# The screen's statistics are rough, so it passes sets that seem to fall this far short.
_LENIENCY = 0.5
_LEAST_EXPECTED = 0.85  # a test expects at least about this share of what the screen does
_MARGIN = 0.85  # the score to beat may fall later, when one good rule takes the room of two
_NEAR = 10
_FIRST_BATCH = 2048


def matrix_rows(codes: Int64s) -> Sets:
    """The rows of a matrix, as sets."""
    return Sets(np.arange(len(codes) + 1) * codes.shape[1], codes.ravel())


def _sides(rules: Int64s) -> tuple[Sets, Sets]:
    """The sides of rules that are rows of a consequent, its antecedent, and then any -1."""
    antecedents = matrix_rows(np.sort(rules[:, 1:], axis=1))
    return antecedents.keep_entries(antecedents.codes >= 0), Sets.singletons(rules[:, 0])


@dataclass
class RuleSearch:
    """One search for the `top` rules with one-item consequents, at most one per set of items."""

    controls: Controls
    ranges: Ranges
    #: The items allowed in antecedents, and in consequents.
    allowed: tuple[Bools, Bools]
    shortlist: Shortlist
    alpha: float
    #: The rules that `alpha` is shared among. With None, each rule has all of it.
    space: SearchSpace | None
    by: str = "excess"
    #: Per item: its category, if a rule's two sides must have none in common.
    categories: Int64s | None = None
    same_range: bool | None = None
    _takings: Takings | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        #: Per item: the most that an excess basket is worth with it as consequent.
        self._worth = self.allowed[1].astype(np.float64)
        if self.by in ("money", "margin"):
            self._takings = Takings(self.controls.strata, self.allowed[1])
            self._worth = self._takings.dear_lines(self.by)

    def run(self) -> tuple[Sets, Sets]:
        """The antecedents and consequents, best first."""
        screener = Screener(self.controls.strata, self.allowed)
        for candidates in screener.pairs(lambda: self._screen(2)):
            self._consider(candidates)
        for candidates in screener.triples(lambda: self._screen(3)):
            self._consider(candidates)
        for size in count(4):
            longer = longer_sets(self.shortlist.leading_itemsets(), size)
            if len(longer) == 0:
                break
            self._propose(longer, np.full(len(longer), math.inf))
            self._settle(CONFIRMED)
        self.shortlist.reconsider()
        while self._settle(CONFIRMED):
            self.shortlist.reconsider()
        return _sides(self.shortlist.final(best_leads=self._takings is not None))

    def _screen(self, size: int) -> Screen:
        least_count, to_beat = LEAST_COUNT, self.shortlist.score_to_beat
        if self.by != "adjusted_lift" and to_beat > 0:  # no excess is above the count
            least_count = max(least_count, int(to_beat / self._worth.max()))
        # A tail is a little less than exp(-surprise).
        return Screen(least_count, _LENIENCY * -math.log(4 * self._extreme_levels(size).max()))

    def _extreme_levels(self, size: int) -> Floats:
        """The least and the greatest p-value that a rule of `size` items may have to reach."""
        tests = self.space.tests_of_shape(size - 1) if self.space else 1
        counts = np.array([LEAST_COUNT, self.controls.baskets.item_counts.max(initial=1)])
        levels: Floats = self.alpha / (tests / counts).clip(1)
        return levels

    def _consider(self, candidates: Candidates) -> None:
        """Take in the candidates, the most promising first, until the rest cannot get a place."""
        items, counts, baselines = candidates
        if self.by == "adjusted_lift":
            with np.errstate(divide="ignore"):
                bounds = counts / baselines / _LEAST_EXPECTED
        else:
            worth = np.maximum.reduce([self._worth[column] for column in items.T])
            bounds = (counts - _LEAST_EXPECTED * baselines) * worth
        waiting, batch = np.ones(len(bounds), np.bool_), _FIRST_BATCH

        def promising() -> Int64s:
            return np.flatnonzero(waiting & (bounds >= _MARGIN * self.shortlist.score_to_beat))

        while len(chosen := promising()):
            if len(chosen) > batch:
                chosen = chosen[np.argpartition(-bounds[chosen], batch)[:batch]]
            self._propose(items[chosen], bounds[chosen])
            waiting[chosen], batch = False, 2 * batch
            self._settle(MEASURED)
            if len(promising()) == 0:
                self._settle(CONFIRMED)  # which may lower the score to beat

    def _propose(self, itemsets: Int64s, bounds: Floats) -> None:
        """Each set stands for its rule that is likeliest to have room: one across ranges."""
        owners, rules = self._rules_of(itemsets)
        if itemsets.shape[1] > 2:
            order = np.argsort(2 * owners + within_one_range(self.ranges, rules), kind="stable")
            owners, rules = owners[order], rules[order]
        first = np.diff(owners, prepend=-1) > 0
        self.shortlist.add(rules[first], bounds[owners[first]], PROPOSED)

    def _settle(self, goal: int) -> bool:
        """Bring each set that has a place to the stage `goal`, and say if any was short of it."""
        worked = False
        while (work := self.shortlist.take_unfinished(goal)) is not None:
            (stage, rules), worked = work, True
            sizes = (rules >= 0).sum(axis=1)
            for size in np.flatnonzero(np.bincount(sizes)):
                best = self._best_rules(rules[sizes == size, :size], thorough=stage == MEASURED)
                self.shortlist.add(*best, stage + 1)
        return worked

    def _best_rules(self, itemsets: Int64s, thorough: bool) -> tuple[Int64s, Floats]:
        """The best real rule that each set can make, if any, and its score.

        That is the one worth most. Failing that, a pair reads best in its more confident
        direction, and a longer rule where it applies most.
        """
        owners, rules = self._rules_of(itemsets)
        extremes = self._extreme_levels(itemsets.shape[1])
        if itemsets.shape[1] > 2 or self._takings is not None:
            best, scores, _ = self._best_of(owners, rules, extremes, thorough)
            return rules[best], scores
        # A pair's directions differ little but in their correction, so one mostly settles both.
        order = np.lexsort((rules[:, 0], self.controls.baskets.item_counts[rules[:, 1]], owners))
        is_first = np.diff(owners[order], prepend=-1) > 0
        first, second = order[is_first], order[~is_first]
        best, scores, p_values = self._best_of(owners[first], rules[first], extremes, thorough)
        near_misses = np.setdiff1d(np.flatnonzero(p_values <= _NEAR * extremes.max()), best)
        second = second[np.isin(owners[second], owners[first[near_misses]])]
        if len(second) == 0:
            return rules[first[best]], scores
        turned, more, _ = self._best_of(owners[second], rules[second], extremes, thorough)
        return rules[np.append(first[best], second[turned])], np.append(scores, more)

    def _best_of(
        self, owners: Int64s, rules: Int64s, extremes: Floats, thorough: bool
    ) -> tuple[Int64s, Floats, Floats]:
        """The best real rule of each owner, with its score; and every rule's first p-value."""
        sides = _sides(rules)
        evidence = self.controls.strata.assess(*sides, levels=extremes)
        tests = self.space.tests(*sides, evidence.antecedent_count) if self.space else 1
        levels = np.full(len(rules), self.alpha) / tests
        passes = (evidence.p_above <= levels) & (evidence.count >= LEAST_COUNT)
        real = np.flatnonzero(passes & evidence.matters(len(self.controls.baskets)))
        scores, money = evidence.adjusted_lift, np.zeros(len(rules))
        if self._takings is not None:
            money[real] = self._takings.worth(self.by, _sides(rules[real]), evidence.take(real))[0]
            scores, real = money, real[money[real] > 0]
        elif self.by == "excess":
            scores = evidence.excess

        applies_to = evidence.antecedent_count[real]
        real = real[np.lexsort((rules[real, 0], -applies_to, -money[real], owners[real]))]
        best = [np.empty(0, np.int64)]
        while len(real):
            first = np.diff(owners[real], prepend=-1) > 0
            tried, real = real[first], real[~first]
            if thorough:
                tried = tried[self._hold_up(rules[tried], evidence.take(tried), levels[tried])]
            best.append(tried)
            real = real[~np.isin(owners[real], owners[tried])]
        chosen = np.concatenate(best)
        return chosen, scores[chosen], evidence.p_above

    def _hold_up(self, rules: Int64s, evidence: Evidence, levels: Floats) -> Bools:
        """Whether each rule improves on its simpler forms, and survives the second looks."""
        passes = improves(self.controls.strata, *_sides(rules), self.alpha)
        looks = self.controls.second_looks(_sides(rules[passes]), levels[passes])
        passes[passes] = p_together(evidence.take(passes), looks) <= levels[passes]
        return passes

    def _rules_of(self, itemsets: Int64s) -> tuple[Int64s, Int64s]:
        """Each allowed rule that the sets can make: its row of `itemsets`, and the rule."""
        size = itemsets.shape[1]
        turns = (np.arange(size)[:, None] + np.arange(size)) % size
        rules = np.sort(itemsets, axis=1)[:, turns].reshape(-1, size)
        wanted = self.allowed[1][rules[:, 0]]
        for column in rules.T[1:]:
            wanted &= self.allowed[0][column]
        if self.categories is not None:
            wanted &= crosses(*_sides(rules), self.categories)
        if self.same_range is not None:
            wanted &= within_one_range(self.ranges, rules) == self.same_range
        kept = np.flatnonzero(wanted)
        return kept // size, rules[kept]
