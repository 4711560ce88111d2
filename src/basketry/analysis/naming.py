"""Name a family of items as a person would."""

import re
from collections import Counter
from itertools import pairwise

import polars as pl

from basketry.analysis.ranges import FILLERS, WORD, finest_categories, plain_names
from basketry.core.vocabulary import Vocabulary
from basketry.output.display import listed

_TOKEN = re.compile(r"\S*[^\W\d_]{2}\S*")
_MOST_LISTED = 3
_MOST = 2 / 3


def family_names(families: list[list[int]], vocabulary: Vocabulary) -> list[str]:
    """A different name for each list of codes, whose leading item comes first."""
    plain, categories = plain_names(vocabulary), finest_categories(vocabulary)
    if categories is None or categories.dtype not in (pl.String, pl.Categorical, pl.Enum):
        categories = None  # an aisle's number is no name
    taken: dict[str, None] = {}
    for codes in families:
        shelves = [] if categories is None else categories[codes].to_list()
        choices = _choices([*dict.fromkeys(plain[codes])], shelves)
        choices.append(f"{vocabulary.texts[codes[0]]} and what goes with it")  # no other has this
        taken[next(name for name in choices if name and name not in taken)] = None
    return list(taken)


def _choices(names: list[str], categories: list[str | None]) -> list[str]:
    """Possible names, the best first. Any may be empty."""
    leading = Counter(filter(None, categories)).most_common(2)
    covered = sum(count for _, count in leading) > _MOST * len(categories)
    return [
        _shared_words(names),
        listed(names) if len(names) <= _MOST_LISTED else "",
        listed([category for category, _ in leading]) if covered else "",
        _two_themes(names),
        f"{names[0]} and what goes with it",
    ]


def _shared_words(names: list[str]) -> str:
    """The words that most of the names have, as the best example spells them."""
    words = [_TOKEN.findall(name) for name in names]
    uses = Counter(word for each in words for word in {word.casefold() for word in each})
    common = {word for word, count in uses.items() if count > max(1, len(names) * _MOST)}
    shared = max(([word for word in each if word.casefold() in common] for each in words), key=len)
    for end in (0, -1):
        while shared and shared[end].casefold() in (*FILLERS, "of", "in"):
            del shared[end]
    # One word alone, such as "Organic" or "RED", seldom says what the products are.
    return " ".join(shared) if len(shared) > 1 else ""


def _two_themes(names: list[str]) -> str:
    """Such as "JUMBO BAG and LUNCH BAG", where most names have one of two pairs of words."""
    phrases = [[*map(" ".join, pairwise(re.findall(WORD, name)))] for name in names]
    themes = []
    for _ in range(2):
        for theme, count in Counter(each for own in phrases for each in own).most_common(1):
            if count > 1:
                themes.append(theme)
                phrases = [own for own in phrases if theme not in own]
    return listed(themes) if len(names) - len(phrases) > _MOST * len(names) else ""
