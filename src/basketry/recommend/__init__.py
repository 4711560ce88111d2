"""Recommend items from rules, with a reason for each: models, their evaluation and a server."""

from importlib import import_module
from typing import TYPE_CHECKING

# Imported on first use, so that the command's --help can read `methods` quickly.
_HOME_OF = {"Recommender": "recommender", "evaluate": "evaluation"}
__all__ = ["Recommender", "evaluate"]

if TYPE_CHECKING:
    from basketry.recommend.evaluation import evaluate
    from basketry.recommend.recommender import Recommender
else:

    def __getattr__(name: str) -> object:
        if name not in _HOME_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)
