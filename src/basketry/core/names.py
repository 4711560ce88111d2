"""Find a column by a name that a person typed."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from basketry.errors import BasketryError


def fold(name: Any) -> str:
    """A name without case, spaces or punctuation, so that "Invoice No." is invoice_no."""
    return _fold_text(str(name))


@lru_cache(maxsize=4096)  # seeking the header folds the same cells for each role
def _fold_text(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def positions_named(name: Any, names: Sequence[Any]) -> list[int]:
    """Where `names` has this name, or failing that, one like it."""
    for spell in (str, lambda each: str(each).strip().casefold(), fold):
        wanted = spell(name)
        if wanted and (found := [p for p, each in enumerate(names) if spell(each) == wanted]):
            return found
    return []


def column_named(name: str, names: Sequence[str]) -> str:
    """The first of `names` that `name` stands for."""
    if found := positions_named(name, names):
        return names[found[0]]
    raise BasketryError(f"There is no column {name!r}. The columns are {', '.join(names)}.")
