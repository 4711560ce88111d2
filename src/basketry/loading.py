"""Open what basketry saved."""

import os
from pathlib import Path
from typing import Any

from basketry.errors import BasketryError

_PARQUET_MAGIC = b"PAR1"


def load(path: str | os.PathLike[str]) -> Any:
    """A saved `Recommender`, or the `Rules` or `Itemsets` that `write` put in a Parquet file."""
    path = Path(path).expanduser()
    try:
        with path.open("rb") as file:
            magic = file.read(len(_PARQUET_MAGIC))
    except OSError as error:
        raise BasketryError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
    if magic != _PARQUET_MAGIC:
        if path.suffix.lower() in (".csv", ".jsonl", ".xlsx"):
            raise BasketryError(
                f"Cannot load {path}: results load only from Parquet, so write a .parquet file. "
                "To read baskets, use basketry.read()."
            )
        from basketry.recommend.storage import load_model

        return load_model(path)

    from basketry.core import stored
    from basketry.core.itemsets import Itemsets
    from basketry.core.rules import Rules

    noun, fields = stored.read(path)
    return Rules(**fields) if noun == Rules.noun else Itemsets(**fields)
