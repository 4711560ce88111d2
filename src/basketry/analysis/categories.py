"""Keep the rules that cross from one category of products to another."""

from typing import Any

import numpy as np

from basketry.analysis.adjusting import require_rules
from basketry.core.matching import look_up
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from basketry.kernels.support.arrays import Bools, Int64s
from basketry.reading.naming import read_mapping


def cross_category(rules: Rules, categories: Any, *, category_column: Any = None) -> Rules:
    """Those of `rules` whose consequent is in no category of the antecedent's.

    `categories` is a mapping from item to category, or a file or table with both as columns.
    `category_column` names the column of categories, where the table has several.
    """
    if len(require_rules(rules)) == 0:
        return rules
    numbers = category_numbers(rules.vocabulary, categories, category_column)
    return rules.take(np.flatnonzero(crosses(rules.antecedents, rules.consequents, numbers)))


def category_numbers(vocabulary: Vocabulary, categories: Any, column: Any) -> Int64s:
    """A number for each item's category. An item without one gets a number of its own."""
    mapping, _ = read_mapping(categories, "cross_category", vocabulary, None, column)
    found, _ = look_up(vocabulary, mapping, "cross_category", "category")
    numbers: dict[Any, int] = {}
    return np.array(
        [
            code if each is None else numbers.setdefault(each, code)
            for code, each in enumerate(found)
        ],
        np.int64,
    )


def crosses(antecedents: Sets, consequents: Sets, numbers: Int64s) -> Bools:
    """Whether the two sides of each rule have no category in common."""
    left, right = (side.owners << 32 | numbers[side.codes] for side in (antecedents, consequents))
    crossing = np.ones(len(consequents), np.bool_)
    crossing[consequents.owners[np.isin(right, left)]] = False
    return crossing
