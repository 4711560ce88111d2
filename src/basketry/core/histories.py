"""Histories: each customer's lines in order of time, where lines of the same time are one step."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.baskets import Baskets
from basketry.core.list_columns import values_at
from basketry.core.recoding import NO_TIME, Merge, Recoding
from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from basketry.core.windows import DAY, SECOND, Window
from basketry.errors import BasketryError
from basketry.kernels.sequences.database import Reach
from basketry.kernels.support.arrays import Bools, Int32s, Int64s, Rows, offsets_of
from basketry.kernels.support.ordering import sorted_order
from basketry.kernels.support.sorting import sort_rows
from basketry.output.display import counted

#: Dates are strays if they are under this share of the steps, and a silence parts them from the
#: rest that is both this share of its span and so long.
_STRAY_SHARE, _SILENT_SHARE, _LEAST_SILENCE = 0.01, 0.25, 60 * DAY


@dataclass(frozen=True, eq=False, repr=False)
class Histories:
    """Customer `c` has the steps from `offsets[c]` up to `offsets[c + 1]`, and may have none."""

    offsets: Int64s
    #: The items of each step. Their codes ascend.
    steps: Sets
    vocabulary: Vocabulary
    #: Per step: microseconds from 1970 if `is_dated`, or else an order number, if there is one.
    times: Int64s | None = None
    is_dated: bool = False
    #: Each customer's id, unless they are known only by position.
    customers: pl.Series | None = None
    #: As `Baskets.source`.
    source: Mapping[str, Any] = field(default_factory=dict)

    @staticmethod
    def of(baskets: Baskets, purpose: str) -> "Histories":
        """`purpose` names what needs them, for the error where there is no customer or no time.

        With no customers, baskets whose lines have times of their own are histories themselves.
        """
        sets, context = baskets.sets, baskets.context
        if "time" not in baskets.lines:
            raise _missing(purpose, customer=context.customer is None, time=True)
        times = baskets.lines["time"].view(np.int64)
        # Sorting runs of lines that share a basket and a time is far less work than sorting lines.
        starts_run = np.append(changes(times), True)
        starts_run[sets.offsets] = True
        runs = Sets(np.flatnonzero(starts_run), sets.codes)
        runs_per_basket = np.diff(offsets_of(starts_run)[sets.offsets])
        are_histories = 2 * (runs_per_basket > 1).sum() > (sets.sizes > 1).sum()
        if are_histories:
            _require_every_line(baskets, purpose)
        if context.customer is not None:
            customer_of = baskets._known_customers(purpose).astype(np.int64)
            numbers, firsts = np.unique(customer_of, return_index=True)
            ids = values_at(context.customer, firsts[numbers >= 0])
        elif are_histories:
            customer_of, ids = np.arange(len(baskets)), _keys(baskets)
        else:
            raise _missing(purpose, customer=True, time=False)
        if len(baskets) and not len(ids):
            raise _missing(purpose, customer=True, time=False)

        owners, times = np.repeat(customer_of, runs_per_basket), times[runs.offsets[:-1]]
        if untimed := int(runs.sizes[(owners >= 0) & (times == NO_TIME)].sum()):
            if (times == NO_TIME).all():
                raise _missing(purpose, customer=False, time=True)
            logging.getLogger("basketry").warning(
                f"Left out {counted(untimed, 'line')} with no time."
            )
        known = np.flatnonzero((owners >= 0) & (times != NO_TIME))
        times = times if context.is_dated else times // SECOND
        histories = Histories.in_order(
            runs, known, owners, times, len(ids), Recoding.unchanged(baskets.vocabulary)
        )
        return replace(histories, is_dated=context.is_dated, customers=ids, source=baskets.source)

    @staticmethod
    def in_order(
        runs: Sets, chosen: Int64s, owners: Int64s, times: Int64s, count: int, recoding: Recoding
    ) -> "Histories":
        """The histories of `count` customers, from the `chosen` runs of lines in any order."""
        owners, times = owners[chosen], times[chosen]
        order = sorted_order([lambda: (owners, False), lambda: (times, False)], len(chosen))
        owners, times, runs = owners[order], times[order], runs.take(chosen[order])
        firsts = np.flatnonzero(changes(owners, times))
        lines = Rows(np.append(runs.offsets[firsts], len(runs.codes)), runs.codes)
        offsets = offsets_of(np.bincount(owners[firsts], minlength=count))
        return replace(Histories.from_steps(offsets, lines, recoding), times=times[firsts])

    @staticmethod
    def from_steps(offsets: Int64s, lines: Rows, recoding: Recoding) -> "Histories":
        """From steps that are in order already, and whose `lines` may repeat an item."""
        steps = Merge(lines, recoding, tracked=False).sets
        if len(steps.codes) != len(steps) or not steps.sizes.all():  # else each has one item
            sort_rows(steps.rows, np.arange(len(recoding.vocabulary), dtype=np.int32))
        return Histories(offsets, steps, recoding.vocabulary)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def owners(self) -> Int64s:
        """The customer of each step."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    @cached_property
    def clock(self) -> Int64s:
        """`times`; or where there are none, `places`."""
        return self.places if self.times is None else self.times

    @property
    def places(self) -> Int64s:
        """How many steps of its history come before each step."""
        return np.arange(len(self.steps)) - self.offsets[self.owners]

    @cached_property
    def span(self) -> tuple[int, int]:
        """The first and the last time of all."""
        return (int(self.clock.min()), int(self.clock.max())) if len(self.clock) else (0, 0)

    def by_day(self) -> "Histories":
        """With each customer's steps of one day as one step, at the start of that day."""
        if not self.is_dated or not (self.clock % DAY).any():
            return self
        days, every_step = self.clock // DAY * DAY, np.arange(len(self.steps))
        recoding = Recoding.unchanged(self.vocabulary)
        merged = Histories.in_order(self.steps, every_step, self.owners, days, len(self), recoding)
        return replace(merged, is_dated=True, customers=self.customers, source=self.source)

    def until(self, time: int) -> "Histories":
        """The same customers with only their steps up to and including `time`."""
        return self._keep_steps(self.clock <= time)

    def without_strays(self) -> "Histories":
        """Without the few steps that lie far from all others, as one with a mistyped year does.

        They would move the end of the data, and make everyone seem to have left long before it.
        """
        if not self.is_dated or len(self.steps) < 20:
            return self
        days, few = np.sort(self.clock), max(int(_STRAY_SHARE * len(self.steps)), 1)
        silence = max(_SILENT_SHARE * (days[-1 - few] - days[few]), _LEAST_SILENCE)
        breaks = np.flatnonzero(np.diff(days) > silence)
        start = days[breaks[breaks < few].max(initial=-1) + 1]
        end = days[breaks[breaks >= len(days) - 1 - few].min(initial=len(days) - 1)]
        if (is_kept := (start <= self.clock) & (self.clock <= end)).all():
            return self
        stray, first, last = np.array([self.clock[~is_kept][0], start, end], "M8[us]").astype(
            "M8[D]"
        )
        logging.getLogger("basketry").warning(
            f"Left out {counted(int(self.steps.sizes[~is_kept].sum()), 'line')} dated far from the "
            f"rest ({first} to {last}), such as on {stray}."
        )
        return self._keep_steps(is_kept)

    def _keep_steps(self, is_kept: Bools) -> "Histories":
        return replace(
            self,
            offsets=offsets_of(is_kept)[self.offsets],
            steps=self.steps.take(np.flatnonzero(is_kept)),
            times=self.clock[is_kept],
        )

    def reach(self, window: Window | None, option: str) -> Reach:
        """The window that `option` asked for, as kernels take it."""
        if window is None or window.in_steps:
            return Reach(np.empty(0, np.int64), -1 if window is None else window.length)
        if not self.is_dated:
            raise BasketryError(
                f"`{option}={window.as_option!r}` needs dates, and these steps have only an order. "
                f"Give a number of steps, such as `{option}=3`, or a column of dates as `time=`."
            )
        return Reach(self.clock, window.length)


class Purchases(NamedTuple):
    """A purchase is a customer and an item that they have had, however often."""

    #: For each item, its customers, ascending. Each entry is a purchase.
    buyers: Sets
    #: For each purchase, the steps that hold it, ascending.
    steps: Sets

    @staticmethod
    def of(histories: Histories) -> "Purchases":
        by_item = histories.steps.transposed(len(histories.vocabulary))
        customers = histories.owners[by_item.codes]
        is_first = np.append(changes(customers), True)
        is_first[by_item.offsets] = True
        buyers = Sets(offsets_of(is_first)[by_item.offsets], customers[is_first[:-1]])
        return Purchases(buyers, Sets(np.flatnonzero(is_first), by_item.codes))

    def steps_with(self, item: int) -> Int32s:
        start, stop = self.steps.offsets[self.buyers.offsets[item : item + 2]]
        return self.steps.codes[start:stop]


def changes(*columns: NDArray[Any]) -> Bools:
    """True at the first row, and at each that differs from the one before it in some column."""
    changed = np.ones(len(columns[0]), np.bool_)
    changed[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return changed


def _require_every_line(baskets: Baskets, purpose: str) -> None:
    """A basket holds an item once, so one that spans a history may have lost its repeats."""
    origin, context = baskets.origin, baskets.context
    if not origin or origin.options["layout"] != "long" or context.keys is None:
        return
    merged = sum(count for reason, count in origin.left_out.items() if reason.startswith("merged"))
    if lost := merged + max(origin.kept - len(baskets.sets.codes), 0):
        who = (context.keys.to_series() if context.customer is None else context.customer).name
        when = getattr(context.time, "name", "time")
        raise BasketryError(
            f"{purpose} needs the time of each purchase, but these baskets span many times and "
            f"hold an item only once, which hides {counted(lost, 'repeat')}. Read them with "
            f"`basket={[who, when]!r}` `customer={who!r}` `time={when!r}`."
        )


def _keys(baskets: Baskets) -> pl.Series:
    if (keys := baskets.context.keys) is None:
        return baskets._numbers()
    return keys.to_series() if keys.width == 1 else keys.to_struct()


def _missing(purpose: str, customer: bool, time: bool) -> BasketryError:
    needs = [("whose each basket is", "`customer=`")] * customer
    needs += [("when each basket was bought", "`time=`")] * time
    what, options = (" and ".join(each) for each in zip(*needs, strict=True))
    return BasketryError(
        f"{purpose} must know {what}. When reading, name the column{'s' * (len(needs) > 1)} with "
        f"{options}."
    )
