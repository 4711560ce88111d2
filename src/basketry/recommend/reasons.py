"""Recommendations, and the rules behind them."""

from functools import cached_property
from typing import Any

import numpy as np

from basketry.core import measures
from basketry.core.record import Record
from basketry.kernels.arrays import Int64s, entries_of
from basketry.recommend.ranking import Ranker


class Reasons:
    """The rules behind one basket's recommendations. They are looked up on first use."""

    def __init__(
        self, ranker: Ranker, labels: list[Any], basket: list[int], items: list[int], most: int
    ) -> None:
        self._ranker, self._labels = ranker, labels
        self._basket, self._items, self._most = basket, items, most

    @cached_property
    def by_item(self) -> dict[int, list[Record]]:
        """For the code of each recommended item, its heaviest rules, heaviest first."""
        table = self._ranker.table
        items, rules, antecedents = self._fired_rules()
        if table.additive:
            weights = table.weights[rules].astype(np.float64)
        else:
            weights = table.counts[rules] / table.antecedent_counts[antecedents]
        found = list(
            zip(*(each.tolist() for each in (-weights, rules, antecedents, items)), strict=True)
        )
        found += [
            (-weight, -1, -1, item)
            for item in self._items
            if (weight := float(table.baseline[item]))
        ]
        because: dict[int, list[Record]] = {item: [] for item in self._items}
        kept, counts = [], []
        for negated, rule, antecedent, item in sorted(found):
            if len(because[item]) < self._most:
                record, its_counts = self._describe(rule, antecedent, item)
                because[item].append(record)
                kept.append((record, -negated))
                counts.append(its_counts)
        columns = np.array(counts, np.int64).reshape(-1, 3).T
        contingency = measures.Counts(columns[0], columns[1], columns[2], table.basket_count)
        values = [measures.compute(name, contingency).tolist() for name in measures.STANDARD]
        for (record, weight), *measured in zip(kept, *values, strict=True):
            vars(record).update(zip(measures.STANDARD, measured, strict=True), weight=weight)
        return because

    def _fired_rules(self) -> tuple[Any, Int64s, Any]:
        """The item, number and antecedent of each fired rule that recommends one of the items."""
        table, fired = self._ranker.table, self._ranker.fired(self._basket)
        offsets, rules = entries_of(table.starts, fired)
        wanted = np.zeros(len(self._labels), np.bool_)
        wanted[self._items] = True
        hits = np.flatnonzero(wanted.take(table.consequents.take(rules)))
        antecedents = fired[np.searchsorted(offsets, hits, "right") - 1]
        return table.consequents[rules[hits]], rules[hits], antecedents

    def _describe(self, rule: int, antecedent: int, item: int) -> tuple[Record, tuple[int, ...]]:
        """A rule's record so far, and its counts. Rule -1 is the one with no antecedent."""
        table, labels = self._ranker.table, self._labels
        right, right_count = [item], int(table.item_counts[item])
        if rule < 0:
            left, left_count, count = [], table.basket_count, right_count
        else:
            left = table.antecedents[antecedent].tolist()
            left_count, count = int(table.antecedent_counts[antecedent]), int(table.counts[rule])
        if len(table.joint_rules):
            joint = min(int(np.searchsorted(table.joint_rules, rule)), len(table.joint_rules) - 1)
            if table.joint_rules[joint] == rule:
                right = table.joint_consequents[joint].tolist()
                right_count = int(table.joint_counts[joint])
        record = Record(
            antecedent=[labels[code] for code in left],
            consequent=[labels[code] for code in right],
            count=count,
        )
        return record, (count, left_count, right_count)


class Recommendation:
    """An `item`, its `score`, whether it is there only for being `popular`, and `because`.

    As with other records, `found.item`, `found["item"]` and `dict(found)` all work.
    """

    __slots__ = ("_code", "_reasons", "item", "popular", "score")

    def __init__(self, item: Any, score: float, popular: bool, code: int, reasons: Reasons) -> None:
        self.item = item
        self.score = score
        self.popular = popular
        self._code = code
        self._reasons = reasons

    @property
    def because(self) -> list[Record]:
        """The rules that contributed most, each with its counts, measures and `weight`."""
        return self._reasons.by_item[self._code]

    def keys(self) -> tuple[str, ...]:
        return ("item", "score", "popular", "because")

    def __getitem__(self, name: str) -> Any:
        if name not in self.keys():
            raise KeyError(name)
        return getattr(self, name)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Recommendation | Record) and dict(self) == dict(other)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in dict(self).items())
        return f"Recommendation({fields})"

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or one sent to another process, takes its reasons along but not the model."""
        return Record, (), dict(self)
