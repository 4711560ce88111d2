"""Recommend items from rules, with a reason for each: models, their evaluation and a server."""

from basketry.recommend.evaluation import evaluate
from basketry.recommend.recommender import Recommender

__all__ = ["Recommender", "evaluate"]
