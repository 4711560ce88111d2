"""Name a family of items as a person would."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from basketry.analysis.ranges import FILLERS, WORD, category_columns, plain_names
from basketry.core.vocabulary import Vocabulary
from basketry.output.display import listed

_TOKEN = re.compile(r"\S*[^\W\d_]{2}\S*")
_MOST_LISTED = 3
_SHORT = 40  # characters, in which more names may be listed
_MOST = 2 / 3


def family_names(families: list[list[int]], vocabulary: Vocabulary) -> list[str]:
    """A different name for each list of codes, whose leading item comes first."""
    used = np.unique(np.concatenate(families))
    # An aisle's number is no name.
    columns = [each for each in category_columns(vocabulary) if not each.dtype.is_numeric()]
    few = vocabulary.take(used)
    facts = zip(few.texts, plain_names(few), *(each[used] for each in columns), strict=True)
    known = dict(zip(used.tolist(), facts, strict=True))
    taken: dict[str, None] = {}
    for codes in families:
        labels, names, *categories = zip(*map(known.__getitem__, codes), strict=True)
        choices = _choices([*dict.fromkeys(names)], categories)
        unique = f"{labels[0]} and what goes with it"  # no other family has that item
        taken[next((name for name in choices if name and name not in taken), unique)] = None
    return list(taken)


def _choices(names: list[str], categories: list[tuple[Any, ...]]) -> Iterator[str]:
    """Possible names, the best first. Any may be empty. `categories` has one column a level."""
    yield _shared_words(names)
    if len(names) <= _MOST_LISTED or sum(map(len, names)) <= _SHORT:
        yield listed(names)
    for level, column in enumerate(categories):
        leading = Counter(filter(None, column)).most_common(1 if level else 2)
        if sum(count for _, count in leading) > _MOST * len(column):
            shelves = listed([category for category, _ in leading])
            yield f"{names[0]} and other {shelves}" if level else shelves
    yield _two_themes(names)
    yield f"{names[0]} and what goes with it"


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
