"""The rules that compete for a place in a list, and the quotas that keep that list varied."""

import math
from collections import deque

import numpy as np

from basketry.analysis.ranges import Ranges
from basketry.kernels.statistics.variety import Quotas, admit_rules
from basketry.kernels.support.arrays import Bools, Floats, Int64s

#: How far a rule has been tested. The score of one that is only proposed is an upper bound.
PROPOSED, MEASURED, CONFIRMED = range(3)

MOST_PER_ITEM = 5
_UNLIMITED = 2**31
_FIRST_BATCH = 256


class Shortlist:
    """Each rule is a row of its consequent, its antecedent, and then -1."""

    def __init__(self, ranges: Ranges, top: int, varied: bool, exempt: Bools, mixed: bool) -> None:
        """`exempt` items may be in any number of rules. A `mixed` list is half across ranges."""
        self._ranges, top = ranges, min(top, _UNLIMITED)
        per_item = np.where(exempt | (not varied), _UNLIMITED, MOST_PER_ITEM)
        self._quotas = Quotas(
            top, top // 6, top // 2 if varied and mixed else top, per_item, varied
        )
        self._rules, self._scores = np.empty((0, 2), np.int64), np.empty(0)
        self._stages, self._batch = np.empty(0, np.int64), _FIRST_BATCH
        self._unconfirmed = 0  # measured rules that were taken, and did not come back
        self._set_aside: list[tuple[Int64s, Floats]] = []
        #: The score of the rule that fills the list, once it is full.
        self.score_to_beat = -math.inf
        #: Whether a real rule was left out for the sake of variety, as of `final`.
        self.left_some_out = False

    def add(self, rules: Int64s, scores: Floats, stage: int) -> None:
        known, width = len(self._rules), max(rules.shape[1], self._rules.shape[1])
        joined = np.full((known + len(rules), width), -1)
        joined[:known, : self._rules.shape[1]] = self._rules
        joined[known:, : rules.shape[1]] = rules
        self._rules, self._scores = joined, np.append(self._scores, scores)
        self._stages = np.append(self._stages, np.full(len(rules), stage))
        self._unconfirmed -= len(rules) * (stage == CONFIRMED)

    def _admitted(self, least_firm: int) -> tuple[Int64s, Int64s, float]:
        """The rules that have a place, best first; the same with some that are next in line; and
        the score to beat. Only rules from the stage `least_firm` on take up room."""
        self._keep(np.argsort(-self._scores, kind="stable"))  # so the next sort has little to do
        admitted, firm = np.empty(len(self._rules), np.int64), self._stages >= least_firm
        needed, count, is_full = admit_rules(
            self._ranges.traits, self._rules, firm, self._quotas, admitted
        )
        to_beat = float(self._scores[admitted[needed - 1]]) if is_full else -math.inf
        return admitted[:needed], admitted[:count], to_beat

    def _keep(self, rows: Int64s) -> None:
        self._rules, self._scores = self._rules.take(rows, axis=0), self._scores[rows]
        self._stages = self._stages[rows]

    def take_unfinished(self, goal: int) -> tuple[int, Int64s] | None:
        """Remove and give some rules of one stage that have a place, and are short of `goal`."""
        # It is quickest to trust that measured rules will be confirmed, until many have not been.
        trusting = self._unconfirmed <= self._quotas.top + _FIRST_BATCH // 4
        needed, admitted, self.score_to_beat = self._admitted(MEASURED if trusting else CONFIRMED)
        short = self._stages[needed][self._stages[needed] < goal]
        stage = goal if len(short) == 0 else int(short.min() if trusting else short[0])
        # Most proposals have no room, and it would be slow to find that out again on every call.
        leaving = (self._stages == PROPOSED) & (self._scores > self.score_to_beat)
        leaving[admitted] = False
        self._set_aside.append((self._rules.compress(leaving, axis=0), self._scores[leaving]))
        taken = admitted[(self._stages[admitted] == stage) & (stage < goal)]
        if stage == PROPOSED and trusting:
            taken = self._varied(taken)
        if stage == PROPOSED or not trusting:  # the first may leave no room for the others
            taken, self._batch = taken[: self._batch], min(2 * self._batch, _UNLIMITED)
        rules, leaving[taken] = self._rules[taken], True
        self._keep(np.flatnonzero(~leaving))
        if stage < goal:
            self._unconfirmed += len(rules) * (stage == MEASURED)
            return stage, rules
        self._batch = _FIRST_BATCH
        return None

    def _varied(self, proposals: Int64s) -> Int64s:
        """Many proposals may all be of one range. At first, keep those that would make a list."""
        if len(proposals) < _FIRST_BATCH or self._batch > 8 * _FIRST_BATCH:
            return proposals
        varied = np.isin(proposals, self._admitted(PROPOSED)[1])
        return proposals[varied] if varied.any() else proposals

    def reconsider(self) -> None:
        """Bring back the proposals that had no room. What took it may have failed a test since."""
        for width in {rules.shape[1] for rules, _ in self._set_aside}:
            alike = [each for each in self._set_aside if each[0].shape[1] == width]
            rules, bounds = map(np.concatenate, zip(*alike, strict=True))
            self.add(rules, bounds, PROPOSED)
        self._set_aside = []

    def leading_itemsets(self) -> list[tuple[int, ...]]:
        """The items of each confirmed rule that is as good as the listed ones."""
        leading = (self._stages == CONFIRMED) & (self._scores >= self.score_to_beat)
        return [
            tuple(sorted(item for item in rule if item >= 0))
            for rule in self._rules[leading].tolist()
        ]

    def final(self, best_leads: bool) -> Int64s:
        """The list, best first, but a rule within a range waits while those would be over half."""
        self.reconsider()
        admitted, _, self.score_to_beat = self._admitted(CONFIRMED)
        self.left_some_out = len(admitted) < int((self._scores >= self.score_to_beat).sum())
        rules, top = self._rules[admitted], self._quotas.top
        if self._quotas.same_range == top:
            return rules[:top]
        order: list[int] = []
        waiting: deque[int] = deque()
        are_within = within_one_range(self._ranges, rules)
        # Each rule across ranges earns a place for one of the others.
        places = int(best_leads and are_within[:1].any())
        for rule, is_within in enumerate(are_within):
            (waiting if is_within else order).append(rule)
            places += not is_within
            if waiting and places:
                order.append(waiting.popleft())
                places -= 1
        return rules[[*order, *waiting][:top]]


def within_one_range(ranges: Ranges, rules: Int64s) -> Bools:
    """Whether an antecedent item of each rule is of its consequent's range."""
    alike = [ranges.alike(rules[:, 0], items.clip(0)) & (items >= 0) for items in rules.T[1:]]
    within: Bools = np.logical_or.reduce(alike)
    return within
