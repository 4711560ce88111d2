"""Bring other baskets into the codes of a result, so that its rows can be counted in them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from basketry.core import upward
from basketry.core.baskets import Baskets
from basketry.core.matching import match_items
from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from basketry.kernels.support.gathering import tally
from basketry.output.display import counted, join_items


def in_codes_of(
    vocabulary: Vocabulary, source: Any, sets: Iterable[Sets]
) -> tuple[Baskets, dict[str, Any]]:
    """The baskets of `source` in these codes, and a recounted result's `source` and `note`."""
    other: Baskets = upward.read(source)
    baskets = other.without_context().recoded(match_items(other.vocabulary, vocabulary))
    used = sum(tally(each.codes, len(vocabulary)) for each in sets)
    absent = np.flatnonzero((used > 0) & (baskets.item_counts == 0))
    examples = join_items(vocabulary.names[absent[:3]])
    note = f"These baskets lack {counted(len(absent), 'item')}, such as {examples}."
    return baskets, {"source": other.source, "note": note if len(absent) else ""}
