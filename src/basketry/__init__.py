"""basketry finds what goes together: frequent itemsets, association rules and recommendations.

>>> import basketry as bk
>>> rules = bk.mine_rules([["tea", "jam"], ["tea", "jam"], ["tea"]], min_count=2, min_confidence=1)
>>> [(rule.antecedent, rule.consequent) for rule in rules]
[(['jam'], ['tea'])]
"""

# Python refuses this import once the main thread has ended, and Polars needs it.
import concurrent.futures.thread  # noqa: F401
from importlib import import_module
from typing import TYPE_CHECKING

from basketry.errors import AmbiguousInputError as AmbiguousInputError
from basketry.errors import BasketryError as BasketryError
from basketry.errors import TooManyResultsError as TooManyResultsError

__version__ = "0.1.0"

# Each name is imported on first use, so that `import basketry` loads nothing heavy.
_HOME_OF = {
    "Apriori": "mining.tutorial",
    "Baskets": "core.baskets",
    "Itemsets": "core.itemsets",
    "Recommender": "recommend",
    "Rules": "core.rules",
    "Sequences": "core.sequences",
    "adjust": "analysis",
    "compare": "analysis",
    "cross_category": "analysis",
    "discover": "analysis",
    "evaluate": "recommend",
    "explain": "mining.explanation",
    "families": "analysis",
    "follows": "analysis.following",
    "load": "loading",
    "mine_itemsets": "mining.itemsets",
    "mine_rules": "mining.rules",
    "mine_sequences": "mining.sequences",
    "non_redundant": "analysis",
    "plot": "plots.plotting",
    "read": "reading.reader",
    "reorders": "analysis.reordering",
    "related": "analysis",
    "sentences": "analysis",
    "significant": "analysis",
    "substitutes": "analysis",
    "trend": "analysis",
    "write_report": "web.report",
}
__all__ = ["AmbiguousInputError", "BasketryError", "TooManyResultsError", *_HOME_OF]

if TYPE_CHECKING:
    from basketry.analysis import adjust as adjust
    from basketry.analysis import compare as compare
    from basketry.analysis import cross_category as cross_category
    from basketry.analysis import discover as discover
    from basketry.analysis import families as families
    from basketry.analysis import non_redundant as non_redundant
    from basketry.analysis import related as related
    from basketry.analysis import sentences as sentences
    from basketry.analysis import significant as significant
    from basketry.analysis import substitutes as substitutes
    from basketry.analysis import trend as trend
    from basketry.analysis.following import follows as follows
    from basketry.analysis.reordering import reorders as reorders
    from basketry.core.baskets import Baskets as Baskets
    from basketry.core.itemsets import Itemsets as Itemsets
    from basketry.core.rules import Rules as Rules
    from basketry.core.sequences import Sequences as Sequences
    from basketry.loading import load as load
    from basketry.mining.explanation import explain as explain
    from basketry.mining.itemsets import mine_itemsets as mine_itemsets
    from basketry.mining.rules import mine_rules as mine_rules
    from basketry.mining.sequences import mine_sequences as mine_sequences
    from basketry.mining.tutorial import Apriori as Apriori
    from basketry.plots.plotting import plot as plot
    from basketry.reading.reader import read as read
    from basketry.recommend import Recommender as Recommender
    from basketry.recommend import evaluate as evaluate
    from basketry.web.report import write_report as write_report
else:

    def __getattr__(name: str) -> object:
        if name not in _HOME_OF:
            raise AttributeError(f"module 'basketry' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"basketry.{_HOME_OF[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
