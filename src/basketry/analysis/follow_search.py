"""The search behind `follows`. kernels/sequences/following.py does the counting.

A rule passes four tests. B follows A for more customers than if each one's purchases of B were
shuffled among their dates, and than if those of A were. It still does once the baskets' sizes and
B's season are allowed for. That excess is greater after A than before it. And no stronger rule
explains it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.analysis.seasons import rates_in_steps
from basketry.core.histories import Histories, Purchases, changes
from basketry.core.sets import Sets
from basketry.core.windows import Window
from basketry.kernels.sequences.following import PAIR, Timelines, assess, find_window_ends, screen
from basketry.kernels.support.arrays import Bools, Floats, Int64s, Records, offsets_of
from basketry.runtime.threads import balanced_spans, parallel_map

FEWEST_CUSTOMERS = 5
#: Roughly the log of the least odds ratio worth acting on. Large data can prove far smaller ones.
_LEAST_EFFECT = 0.2
#: A rule that is tested again, on fewer baskets, must reach this share of the error rate.
_RETEST_SHARE = 0.02
#: Items that their buyers have so often get a second look, by a single purchase of each customer,
#: with this share of the error rate.
_HABITUAL_PURCHASES, _SINGLE_SHARE = 3, 0.1
#: An item is nearly always bought with another that is in this share of its steps.
_TWIN_SHARE = 0.9
# Bennett's exponent is at least 0.38 of Chernoff's, and that is within about 3 of the true one.
_SCREEN_SHARE, _SCREEN_MARGIN = 0.38, 3.0
_WORK_PER_TASK = 1 << 21
_FIRST_BATCH = 512


class FollowSearch:
    """`left` and `right` mark the items that are allowed on each side.

    Rules between other items are sought as well, since they may explain one that was asked for.
    """

    def __init__(self, histories: Histories, window: Window, left: Bools, right: Bools) -> None:
        self._histories = histories
        self._purchases = purchases = Purchases.of(histories)
        numbers = np.arange(len(histories.steps))
        window_ends = np.empty_like(numbers)
        find_window_ends(histories.offsets, histories.reach(window, "within"), window_ends)
        if window.in_steps:
            clock, is_whole = numbers, window_ends - numbers == window.length
            has_past = histories.places >= window.length
        else:
            clock, is_whole = histories.clock, histories.clock <= histories.span[1] - window.length
            has_past = clock >= histories.span[0] + window.length
        rows = purchases.buyers.rows, purchases.steps.rows
        per_step = window_ends, is_whole, has_past, clock, np.zeros_like(is_whole)
        self.lines = Timelines(histories.offsets, *per_step, *rows)

        #: Per item: its customers, and those who can be watched for a whole window after it.
        self.buyers = purchases.buyers.sizes
        first_steps = purchases.steps.codes[purchases.steps.offsets[:-1]]
        self.watched = np.diff(offsets_of(is_whole[first_steps])[purchases.buyers.offsets])
        self._is_common = is_common = self.buyers >= FEWEST_CUSTOMERS
        self._left, self._right = left, right
        step_counts = np.diff(purchases.steps.offsets[purchases.buyers.offsets])
        self._is_habitual = is_common & (step_counts >= _HABITUAL_PURCHASES * self.buyers)
        self._log_looks = -np.log([1 - _SINGLE_SHARE * self._is_habitual.any(), _SINGLE_SHARE])
        # Each side shares out the error rate by customers, so that rare pairs do not drown others.
        sharing = self.buyers * is_common
        self._log_tests = tuple(
            np.log(np.where(side, sharing[side].sum(), sharing.sum()).clip(1) / self.buyers.clip(1))
            for side in (left, right)
        )

    def run(self, top: int, level: float, clocks: Sequence[Int64s]) -> Records:
        """The `top` pairs by their excess. An item's season is measured by each of `clocks`.

        No test raises the excess that the screen found, so the search can stop once it is too low.
        """
        found = waiting = np.zeros(0, PAIR)
        raised_count = asked_count = 0
        for batch, next_excess in self._batches(level):
            raised = self._raised(batch, level, clocks)
            is_asked = self._is_asked(raised)
            raised_count, asked_count = raised_count + len(raised), asked_count + is_asked.sum()
            two_way = np.array([math.erfc(z / math.sqrt(2)) / 2 for z in raised["direction"]])
            two_way *= np.where(is_asked, asked_count, raised_count)
            raised["p_value"] = np.maximum(np.exp(raised["log_p"]), two_way)
            waiting = np.concatenate([waiting, raised[raised["p_value"] <= level]])
            excess = waiting["count"] - waiting["expected"]
            waiting = waiting[
                np.lexsort((waiting["single"], waiting["later"], waiting["first"], -excess))
            ]
            settled, waiting = np.split(waiting, [np.count_nonzero(excess > next_excess)])
            found = self._with_unexplained(found, settled, level, clocks)
            if self._is_asked(found).sum() >= top:
                break
        return found[self._is_asked(found)][:top]

    def _is_asked(self, pairs: Records) -> Bools:
        is_asked: Bools = self._left[pairs["first"]] & self._right[pairs["later"]]
        return is_asked

    def _batches(self, level: float) -> Iterator[tuple[Records, float]]:
        """The pairs that pass the screen, by falling excess, each batch with the next's best."""
        firsts, laters, excesses, singles = self._screened(level)
        order, start = np.argsort(-excesses, kind="stable"), 0
        while start < len(order):
            some = order[start : (start := 2 * start + _FIRST_BATCH)]
            some = some[np.argsort(laters[some], kind="stable")]
            batch = np.zeros(len(some), PAIR)
            batch["first"], batch["later"] = firsts[some], laters[some]
            batch["single"], batch["twin"] = singles[some], -1
            yield batch, excesses[order[start]] if start < len(order) else -math.inf

    def _screened(self, level: float) -> list[NDArray[Any]]:
        histories, purchases = self._histories, self._purchases
        steps = histories.steps.keep_entries(self._is_common[histories.steps.codes])
        items, customers = purchases.buyers.owners, purchases.buyers.codes
        wanted = np.flatnonzero(self._is_common[items])
        by_customer = Sets.singletons(customers[wanted]).transposed(len(histories))
        wanted = wanted[by_customer.codes]
        bought = Sets(by_customer.offsets, items[wanted])
        times_bought = purchases.steps.sizes[wanted].astype(np.int32)
        bars = (
            _SCREEN_SHARE * (self._log_tests[0] - math.log(level) - _SCREEN_MARGIN),
            _SCREEN_SHARE * self._log_tests[1],
        )
        may_lead = self.watched >= FEWEST_CUSTOMERS
        work = np.bincount(items, bought.sizes[customers], len(self.buyers)).astype(np.int64)

        def screen_some(task: tuple[Int64s, bool]) -> tuple[NDArray[Any], ...]:
            firsts, single = task
            passed = screen(self.lines, steps.rows, bought.rows, times_bought, firsts, bars, single)
            return *passed, np.full(len(passed[0]), single)

        looks = np.flatnonzero(may_lead), np.flatnonzero(may_lead & self._is_habitual)
        tasks = [
            (firsts[slice(*span)], bool(single))
            for single, firsts in enumerate(looks)
            for span in balanced_spans(offsets_of(work[firsts]), _WORK_PER_TASK)
        ]
        parts = parallel_map(screen_some, tasks, activity="Looking at pairs")
        return [*map(np.concatenate, zip(*parts, strict=True))]

    def _raised(self, pairs: Records, level: float, clocks: Sequence[Int64s]) -> Records:
        """The pairs that pass the first two tests, with the less favourable figures of the two."""
        plain = self._assessed(pairs, ())
        plain = plain[_is_raised(plain, level)]
        pairs = self._assessed(plain, clocks)
        for name in ("log_p", "expected"):
            pairs[name] = np.maximum(pairs[name], plain[name])
        pairs["direction"] = np.minimum(pairs["direction"], plain["direction"])
        return pairs[_is_raised(pairs, level)]

    def _assessed(self, pairs: Records, clocks: Sequence[Int64s]) -> Records:
        """The figures of `pairs`, which are in order of their later item. `log_p` is corrected."""
        pairs = pairs.copy()

        def assess_item(some: Records) -> None:
            later = some["later"][0]
            rates = self._rates(self.lines, later, later, clocks) if clocks else np.empty(0)
            assess(self.lines, rates, some)

        by_item = np.split(pairs, np.flatnonzero(changes(pairs["later"])))[1:]
        parallel_map(assess_item, by_item, activity="Testing rules")
        pairs["log_p"] += self._log_tests[0][pairs["first"]] + self._log_tests[1][pairs["later"]]
        pairs["log_p"] += self._log_looks[pairs["single"]]
        return pairs

    def _rates(self, lines: Timelines, item: int, among: int, clocks: Sequence[Int64s]) -> Floats:
        """The chance of `item` in each step of those of its buyers who also bought `among`."""
        buyers, steps = self._purchases.buyers, self._purchases.steps_with(item)
        both = np.intersect1d(buyers[item], buyers[among], assume_unique=True)
        steps = steps[np.isin(self._histories.owners[steps], both) & ~lines.is_taken[steps]]
        if len(steps) == 0:
            return np.empty(0)
        return rates_in_steps(self._histories, both, steps, clocks, lines.is_taken)

    def _with_unexplained(
        self, found: Records, pairs: Records, level: float, clocks: Sequence[Int64s]
    ) -> Records:
        """`found`, and those of `pairs` that no stronger rule explains. Both come strongest first.

        If ink follows printers, it follows the cables that are bought with them too; and so it does
        if ink follows ink. So a rule must hold without such causes, unless they fail without it.

        If jam comes straight after tea, the step after jam is never tea, and that before tea is
        never jam. Other items fill those steps, so a rule must hold without the steps so taken.
        """
        rules, count = np.concatenate([found, pairs]), len(found)
        steps_with, bar = self._purchases.steps_with, math.log(level * _RETEST_SHARE)
        for pair in pairs:
            first, later, stronger = pair["first"], pair["later"], rules[:count]
            rivals = np.flatnonzero(stronger["later"] == later)
            if first in stronger["first"][rivals]:  # the other look found it
                continue
            twins = [
                row
                for row in rivals
                if np.isin(steps_with(first), steps_with(rules["first"][row])).mean() >= _TWIN_SHARE
                and self._retested(rules[row], [first], [], clocks) > bar
            ]
            causes = [rules["first"][row] for row in rivals if row not in twins]
            taken = [
                *stronger["first"][stronger["later"] == first],
                *stronger["later"][stronger["first"] == later],
            ]
            if self._retested(pair, causes, taken, clocks) <= bar:
                rules[count] = pair
                for row in twins:
                    rules["twin"][row], rules["twin"][count] = first, rules["first"][row]
                count += 1
        return rules[:count]

    def _retested(
        self, pair: Any, causes: list[int], taken: list[int], clocks: Sequence[Int64s]
    ) -> float:
        """`log_p` where A is bought without B or the `causes`, and no step has an item of `taken`.

        The season is now that of A's own buyers, who may keep a holiday that others do not.
        """
        again, steps_with = np.array([pair], PAIR), self._purchases.steps_with
        is_whole, is_taken = self.lines.is_whole.copy(), self.lines.is_taken.copy()
        for item in (pair["later"], *causes):
            is_whole[steps_with(item)] = False
        for item in (pair["first"], *taken):
            is_taken[steps_with(item)] = True
        lines = self.lines._replace(is_whole=is_whole, is_taken=is_taken)
        assess(lines, self._rates(lines, pair["later"], pair["first"], clocks), again)
        return float(again["log_p"][0])


def _is_raised(pairs: Records, level: float) -> Bools:
    matters = pairs["count"] - pairs["expected"] >= _LEAST_EFFECT * pairs["variance"]
    is_raised: Bools = matters & (pairs["count"] >= FEWEST_CUSTOMERS)
    return is_raised & (pairs["log_p"] <= math.log(level))
