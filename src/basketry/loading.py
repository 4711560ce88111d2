"""Open what basketry saved."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from basketry.errors import BasketryError

if TYPE_CHECKING:
    from basketry.recommend import Recommender

_PARQUET_MAGIC = b"PAR1"


def load(path: str | os.PathLike[str]) -> Any:
    """A saved `Recommender`, or the rules, itemsets or sequences that `write` put in Parquet."""
    path = Path(os.path.expanduser(path))
    if _read(path, len(_PARQUET_MAGIC)) != _PARQUET_MAGIC:
        if path.suffix.lower() in (".csv", ".jsonl", ".xlsx"):
            raise BasketryError(
                f"Cannot load {path}: results load only from Parquet, so write a .parquet file. "
                "To read baskets, use basketry.read()."
            )
        return load_model(path)

    from basketry.core import stored
    from basketry.core.follow_rules import FollowRules
    from basketry.core.itemsets import Itemsets
    from basketry.core.rules import Rules
    from basketry.core.sequences import Sequences
    from basketry.runtime.forking import require_working_polars

    require_working_polars()
    return stored.read(_read(path), str(path), (Rules, Itemsets, Sequences, FollowRules))


def load_model(path: str | os.PathLike[str]) -> "Recommender":
    """The model that `Recommender.save` or `basketry train` wrote to `path`."""
    from basketry.recommend import Recommender

    return Recommender.from_bytes(_read(path), str(path))


def _read(path: str | os.PathLike[str], size: int = -1) -> bytes:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return file.read(size)
    except OSError as error:
        raise BasketryError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
