"""Mine and recommend on Spark DataFrames, with the same kernels and results as on one machine."""

from importlib.util import find_spec

from basketry.errors import missing_extra

if not (find_spec("pyspark") and find_spec("pandas")):  # mapInArrow insists on pandas
    raise missing_extra("spark", "Running on Spark")

from basketry.spark.mining import mine_itemsets, mine_rules
from basketry.spark.recommending import recommend_many

__all__ = ["mine_itemsets", "mine_rules", "recommend_many"]
