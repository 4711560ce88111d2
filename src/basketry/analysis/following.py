"""Find what customers go on to: the rules "after A, B within 30 days" that are worth acting on.

A rule passes three tests. B follows A for more customers than if each one's baskets were shuffled
among their dates. It still does once the baskets' sizes and B's season are allowed for. And that
excess is greater after A than before it. kernels/sequences/following.py does the counting.
"""

import math
from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from basketry.analysis.corrections import DEFAULT_ALPHA, error_rate
from basketry.analysis.seasons import rates_in_steps
from basketry.core.follow_rules import FollowRules
from basketry.core.histories import Histories, Purchases, changes
from basketry.core.measures import Counts
from basketry.core.sets import Sets
from basketry.core.thresholds import Threshold, whole_number
from basketry.core.vocabulary import as_list
from basketry.core.windows import DAY, Window, roughly
from basketry.kernels.sequences.following import (
    PAIR,
    Timelines,
    assess,
    find_window_ends,
    screen,
)
from basketry.kernels.support.arrays import Bools, Floats, Int64s, Records, offsets_of
from basketry.output.display import counted, format_cell, join_items
from basketry.reading.histories import read_histories
from basketry.runtime.threads import balanced_spans, parallel_map

_FEWEST_CUSTOMERS = 5
#: Roughly the log of the least odds ratio worth acting on. Large data can prove far smaller ones.
_LEAST_EFFECT = 0.2
_DEFAULT_WINDOWS = ("30d", "14d", "7d", "3d", "1d", "6h", "1h", "10min")
_MOST_DEFAULT_STEPS = 5
# Bennett's exponent is at least 0.38 of Chernoff's, and that is within about 3 of the true one.
_SCREEN_SHARE, _SCREEN_MARGIN = 0.38, 3.0
_WORK_PER_TASK = 1 << 21


def follows(
    baskets: Any,
    *,
    within: int | str | timedelta | None = None,
    antecedent: Any = None,
    consequent: Any = None,
    top: int = 100,
    alpha: Threshold = DEFAULT_ALPHA,
) -> FollowRules:
    """The `top` rules from an item to a later one that no habit, season or chance explains.

    Args:
        baskets: What `basketry.mine_sequences` takes.
        within: How long after the first item to look: a duration such as "30d", or a number of
            the customer's steps. By default 30 days, unless the histories are too short for that.
        antecedent: The items allowed to come first.
        consequent: The items allowed to follow.
        top: The most rules. Those with the most customers beyond chance come first.
        alpha: The chance of any rule where nothing is real.
    """
    top, level = whole_number(top, "top"), error_rate(alpha)
    window = None if within is None else Window.of(within, "within")
    histories = read_histories(baskets, "A search for what follows")
    default = _default_window(histories)
    window, is_spread_out = window or default, not default.in_steps
    if is_spread_out and not window.in_steps and window.length > DAY:
        histories = histories.by_day()  # a second receipt minutes later is no later visit
    # In a sitting, such as a viewer's first ratings, some items just tend to come early.
    in_sittings = histories.is_dated and not is_spread_out
    clocks = [histories.clock, *[histories.places] * in_sittings]
    sides = {"antecedent": antecedent, "consequent": consequent}
    named = {name: as_list(items) for name, items in sides.items() if items is not None}
    search = _Search(
        histories, window, *(histories.vocabulary.marks(named.get(n), n) for n in sides)
    )
    firsts, laters, pairs, p_values = search.run(level, clocks)

    best = np.lexsort((laters, firsts, pairs["expected"] - pairs["count"]))[:top]
    firsts, laters, pairs, p_values = firsts[best], laters[best], pairs[best], p_values[best]
    counts = Counts(pairs["count"], search.watched[firsts], search.buyers[laters], len(histories))
    rules = FollowRules.build(
        Sets.singletons(firsts),
        Sets.singletons(laters),
        counts,
        histories.vocabulary,
        options={"within": window.as_option, **named, "top": top, "alpha": level},
        ordered=True,
        ranked=True,
        note="" if len(best) else search.why_none(),
    )
    lag = {"usual_steps": pairs["lag"]} if window.in_steps else {"usual_days": pairs["lag"] / DAY}
    rules = rules.with_columns(
        by_chance=pairs["expected"] / search.watched[firsts],
        **lag,
        adjusted_lift=pairs["count"] / pairs["expected"],
        excess=pairs["count"] - pairs["expected"],
        p_value=p_values,
    )
    said = map(partial(_sentence, window), rules, rules["antecedent_count"], pairs["lag"])
    return rules.with_columns(sentence=pl.Series(list(said), dtype=pl.String))


def _default_window(histories: Histories) -> Window:
    """A window must leave a typical customer some steps outside it to compare with."""
    starts, sizes = histories.offsets[:-1], np.diff(histories.offsets)
    starts, sizes = starts[sizes > 2], sizes[sizes > 2]
    if histories.is_dated:
        clock = histories.clock
        lasting = np.median(clock[starts + sizes - 1] - clock[starts]) if len(sizes) else math.inf
        for text in _DEFAULT_WINDOWS:
            window = Window.of(text, "within")
            if 4 * window.length <= np.ptp(histories.span):
                if window.length < lasting:
                    return window
                break
    typical = int(np.median(sizes)) if len(sizes) else 0
    return Window(min(max(typical // _MOST_DEFAULT_STEPS, 1), _MOST_DEFAULT_STEPS), True)


class _Search:
    def __init__(self, histories: Histories, window: Window, left: Bools, right: Bools) -> None:
        self.histories, self.window = histories, window
        self.purchases = purchases = Purchases.of(histories)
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
        is_common = self.buyers >= _FEWEST_CUSTOMERS
        self.left, self.right = left & is_common, right & is_common
        # Each side shares out the error rate by customers, so that rare pairs do not drown others.
        self.log_tests = tuple(
            np.log(max(self.buyers[side].sum(), 1) / self.buyers.clip(1))
            for side in (self.left, self.right)
        )

    def run(self, level: float, clocks: list[Int64s]) -> tuple[Int64s, Int64s, Records, Floats]:
        """The rules' items, their figures, and their p-values, corrected for the whole search."""
        firsts, laters = self._candidates(level)
        log_p, direction = np.full(len(firsts), -np.inf), np.full(len(firsts), np.inf)
        for seasons in ([], clocks):
            pairs = self._assessed(firsts, laters, seasons)
            corrected = pairs["log_p"] + self.log_tests[0][firsts] + self.log_tests[1][laters]
            log_p, direction = (
                np.maximum(log_p, corrected),
                np.minimum(direction, pairs["direction"]),
            )
            keep = (log_p <= math.log(level)) & (pairs["count"] >= _FEWEST_CUSTOMERS)
            keep &= pairs["count"] - pairs["expected"] >= _LEAST_EFFECT * pairs["variance"]
            firsts, laters, pairs, log_p, direction = (
                each[keep] for each in (firsts, laters, pairs, log_p, direction)
            )
        one_way = np.array([math.erfc(z / math.sqrt(2)) / 2 for z in direction]) * len(direction)
        p_values = np.maximum(np.exp(log_p), one_way)
        keep = p_values <= level
        return firsts[keep], laters[keep], pairs[keep], p_values[keep]

    def _candidates(self, level: float) -> tuple[Int64s, Int64s]:
        """Pairs that may pass the first test, in order of their later item."""
        histories, purchases = self.histories, self.purchases
        steps = histories.steps.keep_entries(self.right[histories.steps.codes])
        items, customers = purchases.buyers.owners, purchases.buyers.codes
        wanted = np.flatnonzero(self.right[items])
        by_customer = Sets.singletons(customers[wanted]).transposed(len(histories))
        wanted = wanted[by_customer.codes]
        bought = Sets(by_customer.offsets, items[wanted])
        times_bought = purchases.steps.sizes[wanted].astype(np.int32)
        bars = (
            _SCREEN_SHARE * (self.log_tests[0] - math.log(level) - _SCREEN_MARGIN),
            _SCREEN_SHARE * self.log_tests[1],
        )
        firsts = np.flatnonzero(self.left & (self.watched >= _FEWEST_CUSTOMERS))
        work = np.bincount(items, bought.sizes[customers], len(self.buyers))[firsts]

        def screen_some(span: tuple[int, int]) -> list[tuple[int, int]]:
            some = firsts[slice(*span)]
            return screen(self.lines, steps.rows, bought.rows, times_bought, some, bars)

        tasks = (
            balanced_spans(offsets_of(work.astype(np.int64)), _WORK_PER_TASK) if len(firsts) else []
        )
        parts = parallel_map(screen_some, tasks, activity="Looking at pairs")
        pairs = np.array([pair for part in parts for pair in part], np.int64).reshape(-1, 2)
        pairs = pairs[np.argsort(pairs[:, 1], kind="stable")]
        return pairs[:, 0].copy(), pairs[:, 1].copy()

    def _assessed(self, firsts: Int64s, laters: Int64s, clocks: list[Int64s]) -> Records:
        pairs, starts = np.zeros(len(firsts), PAIR), np.flatnonzero(changes(laters)).tolist()

        def assess_item(some: slice) -> None:
            later, rates = int(laters[some.start]), np.empty(0)
            if clocks:
                buyers, steps = self.purchases.buyers[later], self.purchases.steps_with(later)
                rates = rates_in_steps(self.histories, buyers, steps, clocks)
            assess(self.lines, firsts[some], later, rates, pairs[some])

        tasks = [*map(slice, starts, [*starts[1:], len(laters)])]
        parallel_map(assess_item, tasks, activity="Testing rules")
        return pairs

    def why_none(self) -> str:
        offsets, lines = self.histories.offsets, self.lines
        if not lines.is_whole.any() and len(lines.is_whole):
            return f"No history can be followed for {self.window}. Give a shorter `within=`."
        note = "No rule stands out from what habits, the season or chance would give."
        if (telling := int((np.diff(offsets) > 2).sum())) < 100:
            return (
                f"{note} Only customers with three steps or more can show one, and that is "
                f"{telling:,} here; `basketry sequences` or basketry.mine_sequences() lists what "
                "comes next without a test."
            )
        if self.buyers.any() and np.median(self.buyers[self.buyers > 0]) < 2 * _FEWEST_CUSTOMERS:
            return (
                f"{note} Most items have few customers: try their categories, with `group_items=`."
            )
        return f"{note} A shorter or longer `within=` may show one."


def _sentence(window: Window, rule: Any, watched: int, lag: float) -> str:
    share = partial(format_cell, "share")
    usual = counted(math.ceil(lag), "step") if window.in_steps else roughly(lag)
    timing = f"within {window}, usually after {usual}"
    return (
        f"Of {counted(watched, 'customer')} with {join_items(rule.antecedent)}, {rule.count:,} "
        f"({share(rule.confidence)}) went on to {join_items(rule.consequent)} "
        f"{'in their next step' if window == Window(1, True) else timing}; "
        f"chance would give {share(rule.by_chance)}."
    )
