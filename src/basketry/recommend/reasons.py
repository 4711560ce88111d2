"""Recommendations, and the rules behind them."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from basketry.core import measures
from basketry.core.record import Record
from basketry.kernels.support.arrays import Records, entries_of
from basketry.output.display import encodable
from basketry.recommend.ranking import Ranker

_FIELDS = ("item", "score", "popular", "because")
_FIRED = np.dtype([("item", "i8"), ("rule", "i8"), ("antecedent", "i8"), ("weight", "f8")])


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
        fired = self._heaviest(self._fired_rules())
        because: dict[int, list[Record]] = {item: [] for item in self._items}
        records, counts = [], []
        for item, rule, antecedent, _ in fired.tolist():
            record, its_counts = self._describe(rule, antecedent, item)
            because[item].append(record)
            records.append(record)
            counts.append(its_counts)
        both, left, right = np.array(counts, np.int64).reshape(-1, 3).T
        contingency = measures.Counts(both, left, right, table.basket_count)
        columns = {name: measures.compute(name, contingency) for name in measures.STANDARD}
        for name, values in (*columns.items(), ("weight", fired["weight"])):
            for record, value in zip(records, values.tolist(), strict=True):
                setattr(record, name, value)
        return because

    def _fired_rules(self) -> Records:
        """Each rule that fires and recommends one of the items."""
        table, antecedents = self._ranker.table, self._ranker.fired(self._basket)
        offsets, rules = entries_of(table.starts, antecedents)
        wanted = np.zeros(len(self._labels), np.bool_)
        wanted[self._items] = True
        hits = np.flatnonzero(wanted.take(table.consequents.take(rules)))
        fired = np.empty(len(hits), _FIRED)
        fired["rule"] = rules = rules[hits]
        fired["item"] = table.consequents[rules]
        fired["antecedent"] = antecedents[np.searchsorted(offsets, hits, "right") - 1]
        if table.additive:
            fired["weight"] = table.weights[rules]
        else:
            fired["weight"] = table.counts[rules] / table.antecedent_counts[fired["antecedent"]]
        always = [(item, -1, -1, base) for item in self._items if (base := table.baseline[item])]
        return np.append(fired, np.array(always, _FIRED))

    def _heaviest(self, fired: Records) -> Records:
        # Popularity says nothing about this basket, so it follows the rules in the item's favour.
        precedence = np.where(fired["rule"] < 0, 0, fired["weight"])
        order = np.lexsort((fired["rule"], -precedence, fired["item"]))
        items = fired["item"][order]
        chosen: Records = fired[
            order[np.arange(len(items)) - items.searchsorted(items) < self._most]
        ]
        return chosen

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


class Recommendation(Mapping[str, Any]):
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

    def __iter__(self) -> Iterator[str]:
        return iter(_FIELDS)

    def __len__(self) -> int:
        return len(_FIELDS)

    def __getitem__(self, name: str) -> Any:
        if name not in _FIELDS:
            raise KeyError(name)
        return getattr(self, name)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Mapping | Record) and dict(self) == dict(other)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in dict(self).items())
        return encodable(f"Recommendation({fields})")

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or one sent to another process, takes its reasons along but not the model."""
        return Record, (), dict(self)
