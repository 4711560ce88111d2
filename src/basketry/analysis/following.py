"""Find what customers go on to: the rules "after A, B within 30 days" that are worth acting on."""

import math
from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from basketry.analysis.corrections import DEFAULT_ALPHA, error_rate
from basketry.analysis.follow_search import FEWEST_CUSTOMERS, FollowSearch
from basketry.core.follow_rules import FollowRules
from basketry.core.histories import Histories
from basketry.core.measures import Counts
from basketry.core.sets import Sets
from basketry.core.thresholds import Threshold, whole_number
from basketry.core.vocabulary import Vocabulary, as_list
from basketry.core.windows import DAY, Window, roughly
from basketry.output.display import counted, format_cell, join_items
from basketry.reading.histories import read_histories

_DEFAULT_WINDOWS = ("30d", "14d", "7d", "3d", "1d", "6h", "1h", "10min")
_MOST_DEFAULT_STEPS = 5
_FEW_CUSTOMERS = 100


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
    histories = read_histories(baskets, "A search for what follows").without_strays()
    default = _default_window(histories)
    window, is_spread_out = window or default, not default.in_steps
    if is_spread_out and not window.in_steps and window.length > DAY:
        histories = histories.by_day()  # a second receipt minutes later is no later visit
    clocks = [histories.clock]
    if histories.is_dated and not is_spread_out:
        clocks.append(histories.places)  # in one sitting, some items just tend to come early
    sides = {"antecedent": antecedent, "consequent": consequent}
    named = {name: as_list(items) for name, items in sides.items() if items is not None}
    left, right = (histories.vocabulary.marks(named.get(name), name) for name in sides)
    search = FollowSearch(histories, window, left, right)
    found = search.run(top, level, clocks)

    firsts, laters, count, expected = (found[n] for n in ("first", "later", "count", "expected"))
    watched = search.watched[firsts]
    rules = FollowRules.build(
        Sets.singletons(firsts),
        Sets.singletons(laters),
        Counts(count, watched, search.buyers[laters], len(histories)),
        histories.vocabulary,
        options={"within": window.as_option, **named, "top": top, "alpha": level},
        source=histories.source,
        ordered=True,
        ranked=True,
        note=_caution(histories, len(found), top)
        if len(found)
        else _why_none(histories, search, window, within is not None),
    )
    lag = {"usual_steps": found["lag"]} if window.in_steps else {"usual_days": found["lag"] / DAY}
    rules = rules.with_columns(
        by_chance=expected / watched,
        **lag,
        adjusted_lift=count / expected,
        excess=count - expected,
        p_value=found["p_value"],
    )
    said = map(partial(_sentence, window, histories.vocabulary), rules, watched.tolist(), found)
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


def _caution(histories: Histories, found: int, top: int) -> str:
    more = f"There may be more than these {top:,}: raise `top=`." * (found == top)
    undated = "With no dates, a season or an offer may be behind a rule." * (not histories.is_dated)
    return f"{more} {undated}".strip()


def _why_none(histories: Histories, search: FollowSearch, window: Window, is_given: bool) -> str:
    is_whole, buyers = search.lines.is_whole, search.buyers[search.buyers > 0]
    in_days = f" For {counted(window.length, 'day')}, not steps, give `within='{window.length}d'`."
    in_days *= is_given and window.in_steps and histories.is_dated
    if len(is_whole) and not is_whole.any():
        return f"No history can be followed for {window}. Give a shorter `within=`.{in_days}"
    note = f"No rule stands out from what habits, the season or chance would give.{in_days}"
    unjudged = "`basketry sequences` or basketry.mine_sequences() lists what comes next"
    if (telling := int((np.diff(search.lines.offsets) > 2).sum())) < _FEW_CUSTOMERS:
        return (
            f"{note} Only customers with three steps or more can show one, and that is "
            f"{telling:,} here; {unjudged} without a test."
        )
    if len(buyers) and np.median(buyers) < 2 * FEWEST_CUSTOMERS:
        return f"{note} Most items have few customers: try their categories, with `group_items=`."
    return f"{note} Another `within=` may show one; {unjudged}, whatever the cause."


def _sentence(window: Window, vocabulary: Vocabulary, rule: Any, watched: int, pair: Any) -> str:
    share, lag = partial(format_cell, "share"), float(pair["lag"])
    usual = counted(math.ceil(lag), "step") if window.in_steps else roughly(lag)
    timing = f"in that time, usually after {usual}"
    start = "one of their purchases of " * bool(pair["single"]) + join_items(rule.antecedent)
    said = (
        f"Of {counted(watched, 'customer')} who could be followed for {window} after {start}, "
        f"{rule.count:,} ({share(rule.confidence)}) went on to {join_items(rule.consequent)} "
        f"{'in their next step' if window == Window(1, True) else timing}; "
        f"chance would give {share(rule.by_chance)}."
    )
    if pair["twin"] < 0:
        return said
    twin = join_items([vocabulary.label_array[pair["twin"]]])
    return f"{said} The cause may be {twin}, which is bought with it."
