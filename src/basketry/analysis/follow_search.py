"""The search behind `follows`. kernels/sequences/following.py does the counting.

A rule passes four tests. B follows A for more customers than if each one's baskets were shuffled
among their dates. It still does once the baskets' sizes and B's season are allowed for. That excess
is greater after A than before it. And no likelier cause that is bought beside A explains it.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from basketry.analysis.seasons import rates_in_steps
from basketry.core.histories import Histories, Purchases, changes
from basketry.core.sets import Sets
from basketry.core.windows import Window
from basketry.kernels.sequences.following import PAIR, Timelines, assess, find_window_ends, screen
from basketry.kernels.support.arrays import Bools, Floats, Int32s, Int64s, Records, offsets_of
from basketry.runtime.threads import balanced_spans, parallel_map

FEWEST_CUSTOMERS = 5
#: Roughly the log of the least odds ratio worth acting on. Large data can prove far smaller ones.
_LEAST_EFFECT = 0.2
#: A rule that is tested again, on fewer baskets, must reach this share of the error rate.
_RETEST_SHARE = 0.02
# Bennett's exponent is at least 0.38 of Chernoff's, and that is within about 3 of the true one.
_SCREEN_SHARE, _SCREEN_MARGIN = 0.38, 3.0
_WORK_PER_TASK = 1 << 21
_FIRST_BATCH = 512


class FollowSearch:
    """`left` and `right` mark the items that are allowed on each side."""

    def __init__(self, histories: Histories, window: Window, left: Bools, right: Bools) -> None:
        self._histories = histories
        self._purchases = purchases = Purchases.of(histories)
        numbers = np.arange(len(histories.steps))
        window_ends = np.empty_like(numbers)
        find_window_ends(histories.offsets, histories.reach(window, "within"), window_ends)
        if window.in_steps:
            clock, is_whole = numbers, window_ends - numbers == window.length
        else:
            clock, is_whole = histories.clock, histories.clock <= histories.span[1] - window.length
        rows = purchases.buyers.rows, purchases.steps.rows
        self.lines = Timelines(histories.offsets, window_ends, is_whole, clock, *rows)

        #: Per item: its customers, and those who can be watched for a whole window after it.
        self.buyers = purchases.buyers.sizes
        first_steps = purchases.steps.codes[purchases.steps.offsets[:-1]]
        self.watched = np.diff(offsets_of(is_whole[first_steps])[purchases.buyers.offsets])
        is_common = self.buyers >= FEWEST_CUSTOMERS
        self._left, self._right = left & is_common, right & is_common
        # Each side shares out the error rate by customers, so that rare pairs do not drown others.
        self._log_tests = tuple(
            np.log(max(self.buyers[side].sum(), 1) / self.buyers.clip(1))
            for side in (self._left, self._right)
        )

    def run(self, top: int, level: float, clocks: Sequence[Int64s]) -> Records:
        """The `top` pairs by their excess. An item's season is measured by each of `clocks`.

        No test raises the excess that the screen found, so the search can stop once it is too low.
        """
        found = waiting = np.zeros(0, PAIR)
        raised_count = 0
        for batch, next_excess in self._batches(level):
            raised = self._raised(batch, level, clocks)
            raised_count += len(raised)
            two_way = [math.erfc(z / math.sqrt(2)) / 2 * raised_count for z in raised["direction"]]
            raised["p_value"] = np.maximum(np.exp(raised["log_p"]), two_way)
            waiting = np.concatenate([waiting, raised[raised["p_value"] <= level]])
            excess = waiting["count"] - waiting["expected"]
            waiting = waiting[np.lexsort((waiting["later"], waiting["first"], -excess))]
            settled, waiting = np.split(waiting, [np.count_nonzero(excess > next_excess)])
            stands = self._stand_alone(settled, found, level, clocks)
            found = np.concatenate([found, settled[stands]])
            if len(found) >= top:
                break
        return found[:top]

    def _batches(self, level: float) -> Iterator[tuple[Records, float]]:
        """The pairs that pass the screen, by falling excess, each batch with the next's best."""
        firsts, laters, excesses = self._screened(level)
        order, start = np.argsort(-excesses, kind="stable"), 0
        while start < len(order):
            some = order[start : (start := 2 * start + _FIRST_BATCH)]
            some = some[np.argsort(laters[some], kind="stable")]
            batch = np.zeros(len(some), PAIR)
            batch["first"], batch["later"] = firsts[some], laters[some]
            yield batch, excesses[order[start]] if start < len(order) else -math.inf

    def _screened(self, level: float) -> tuple[Int32s, Int32s, Floats]:
        histories, purchases = self._histories, self._purchases
        steps = histories.steps.keep_entries(self._right[histories.steps.codes])
        items, customers = purchases.buyers.owners, purchases.buyers.codes
        wanted = np.flatnonzero(self._right[items])
        by_customer = Sets.singletons(customers[wanted]).transposed(len(histories))
        wanted = wanted[by_customer.codes]
        bought = Sets(by_customer.offsets, items[wanted])
        times_bought = purchases.steps.sizes[wanted].astype(np.int32)
        bars = (
            _SCREEN_SHARE * (self._log_tests[0] - math.log(level) - _SCREEN_MARGIN),
            _SCREEN_SHARE * self._log_tests[1],
        )
        firsts = np.flatnonzero(self._left & (self.watched >= FEWEST_CUSTOMERS))
        work = np.bincount(items, bought.sizes[customers], len(self.buyers))[firsts]

        def screen_some(span: tuple[int, int]) -> tuple[Int32s, Int32s, Floats]:
            some = firsts[slice(*span)]
            return screen(self.lines, steps.rows, bought.rows, times_bought, some, bars)

        tasks = balanced_spans(offsets_of(work.astype(np.int64)), _WORK_PER_TASK)
        parts = parallel_map(screen_some, tasks, activity="Looking at pairs")
        passed_firsts, passed_laters, excesses = map(np.concatenate, zip(*parts, strict=True))
        return passed_firsts, passed_laters, excesses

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
            assess(self.lines, self._rates(later, later, clocks) if clocks else np.empty(0), some)

        by_item = np.split(pairs, np.flatnonzero(changes(pairs["later"])))[1:]
        parallel_map(assess_item, by_item, activity="Testing rules")
        pairs["log_p"] += self._log_tests[0][pairs["first"]] + self._log_tests[1][pairs["later"]]
        return pairs

    def _rates(self, item: int, among: int, clocks: Sequence[Int64s]) -> Floats:
        """The chance of `item` in each step of those of its buyers who also bought `among`."""
        buyers, steps = self._purchases.buyers, self._purchases.steps_with(item)
        both = np.intersect1d(buyers[item], buyers[among], assume_unique=True)
        steps = steps[np.isin(self._histories.owners[steps], both)]
        return rates_in_steps(self._histories, both, steps, clocks)

    def _stand_alone(
        self, pairs: Records, stronger: Records, level: float, clocks: Sequence[Int64s]
    ) -> Bools:
        """Whether each rule holds where its first item is bought with no likelier cause.

        If ink follows printers, it follows the cables that are bought with them too; and so it does
        if ink follows ink. And the season is now that of the first item's own buyers, who may keep
        a holiday that others do not. The rules come strongest first.
        """
        stands, steps_with = np.zeros(len(pairs), np.bool_), self._purchases.steps_with

        def retest(later: int) -> None:
            lines = self.lines._replace(is_whole=self.lines.is_whole.copy())
            for cause in (later, *stronger["first"][stronger["later"] == later]):
                lines.is_whole[steps_with(cause)] = False
            for row in np.flatnonzero(pairs["later"] == later):
                first, again = pairs["first"][row], pairs[[row]]
                assess(lines, self._rates(later, first, clocks), again)
                stands[row] = again["log_p"][0] <= math.log(level * _RETEST_SHARE)
                if stands[row]:
                    lines.is_whole[steps_with(first)] = False

        parallel_map(retest, np.unique(pairs["later"]).tolist(), activity="Testing rules")
        return stands


def _is_raised(pairs: Records, level: float) -> Bools:
    matters = pairs["count"] - pairs["expected"] >= _LEAST_EFFECT * pairs["variance"]
    is_raised: Bools = matters & (pairs["count"] >= FEWEST_CUSTOMERS)
    return is_raised & (pairs["log_p"] <= math.log(level))
