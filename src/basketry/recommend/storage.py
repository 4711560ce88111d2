"""Open a saved model."""

import os
from pathlib import Path

from basketry.errors import BasketryError
from basketry.recommend.recommender import Recommender


def load_model(path: str | os.PathLike[str]) -> Recommender:
    """The model that `Recommender.save` or `basketry train` wrote to `path`."""
    try:
        data = Path(path).expanduser().read_bytes()
    except OSError as error:
        reason = error.strerror or error
        raise BasketryError(f"Cannot read {path}: {reason}. Check the path.") from None
    return Recommender.from_bytes(data, str(path))
