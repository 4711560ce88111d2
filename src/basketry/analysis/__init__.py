"""Which rules are real and worth acting on, and which differ between two sets of baskets."""

from basketry.analysis.adjusting import adjust, significant
from basketry.analysis.discovery import discover
from basketry.analysis.grouping import cross_category, families
from basketry.analysis.wording import sentences

__all__ = ["adjust", "cross_category", "discover", "families", "sentences", "significant"]
