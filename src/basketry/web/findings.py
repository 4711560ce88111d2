"""The main findings: sentences, in families."""

import math
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from basketry.analysis import adjust, families, sentences
from basketry.core.baskets import Baskets
from basketry.core.result_rows import ResultRows
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from basketry.output.display import printable
from basketry.plots.leading import Selection

_MOST_FINDINGS = 100
_PLACEHOLDER = re.compile(r"\{(\d+)\}")


class Sentence(NamedTuple):
    #: The sentence in pieces, of which every second one is an item's name.
    pieces: list[str]
    confidence: float
    #: The confidence that chance would give.
    chance: float


class Family(NamedTuple):
    name: str
    findings: list[Sentence]


def main_findings(selection: Selection, baskets: Baskets | None) -> list[Family]:
    """The leading rules by family, with the family of the best rule first."""
    chosen = selection.highlights.head(_MOST_FINDINGS)
    unadjusted = "excess" not in chosen.columns
    if unadjusted:
        chosen = chosen.filter(chosen.counts["count"] > 0)  # a recounted rule may have no baskets
    if len(chosen) == 0:
        return []
    if unadjusted and baskets is not None:
        chosen = adjust(chosen, baskets)  # for the money, and for what chance would give
    if "family" not in chosen.columns:
        chosen = families(chosen)
    by_family: dict[str, list[Sentence]] = {}
    shares = chosen["confidence"].fill_nan(0).to_list(), _chance(chosen)
    for name, finding in zip(
        chosen["family"], map(Sentence, _pieces(chosen), *shares), strict=True
    ):
        by_family.setdefault(printable(str(name)), []).append(finding)
    return [Family(*each) for each in by_family.items()]


def _chance(rules: Rules) -> list[float]:
    if "excess" not in rules.columns:
        return (rules["consequent_count"] / rules.basket_count).to_list()
    expected = (rules["count"] - rules["excess"]) / rules["antecedent_count"]
    return [each if math.isfinite(each) else 0 for each in expected]


def _pieces(rules: Rules) -> list[list[str]]:
    """Each sentence, cut around its items. It is written with placeholders, so no name misleads."""
    used, sides = compact_sides(rules)
    names = [printable(str(rules.vocabulary.labels[code])) for code in used]
    placeholders = Vocabulary(pl.Series([f"{{{number:09}}}" for number in range(len(used))]))
    cut = map(
        _PLACEHOLDER.split,
        sentences(
            replace(
                rules,
                rows=ResultRows(sides, rules.counts, rules.extras),
                ordered=True,
                vocabulary=placeholders,
            )
        ),
    )
    return [
        [names[int(piece)] if place % 2 else piece for place, piece in enumerate(pieces)]
        for pieces in cut
    ]


def compact_sides(rules: Rules) -> tuple[list[int], dict[str, Sets]]:
    """The codes of the items that `rules` name, and each side as positions in that list."""
    used = np.union1d(rules.antecedents.codes, rules.consequents.codes)
    return used.tolist(), {
        name: Sets(side.offsets, np.searchsorted(used, side.codes))
        for name, side in rules.sets.items()
    }
