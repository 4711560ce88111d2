"""Which rules are real and worth acting on, and which differ between two sets of baskets."""

from basketry.analysis.adjusting import adjust, significant
from basketry.analysis.avoidance import substitutes
from basketry.analysis.categories import cross_category
from basketry.analysis.comparison import compare
from basketry.analysis.discovery import discover
from basketry.analysis.grouping import families
from basketry.analysis.partners import related
from basketry.analysis.redundancy import non_redundant
from basketry.analysis.trends import trend
from basketry.analysis.wording import sentences

__all__ = [
    "adjust",
    "compare",
    "cross_category",
    "discover",
    "families",
    "non_redundant",
    "related",
    "sentences",
    "significant",
    "substitutes",
    "trend",
]
