"""mlxtend's frequent-pattern functions, on basketry's engine. See docs/mlxtend.md.

>>> import pandas as pd
>>> from basketry.mlxtend import apriori, association_rules
>>> table = pd.DataFrame({"tea": [True, True, True], "jam": [True, True, False]})
>>> rules = association_rules(apriori(table, use_colnames=True), min_threshold=1)
>>> rules.antecedents[0], rules.consequents[0]
(frozenset({'jam'}), frozenset({'tea'}))
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from basketry.errors import missing_extra

if find_spec("pandas") is None:
    raise missing_extra("pandas", "basketry.mlxtend")

from basketry.mlxtend.itemsets import apriori, fpgrowth, fpmax, hmine
from basketry.mlxtend.rules import association_rules

__all__ = ["TransactionEncoder", "apriori", "association_rules", "fpgrowth", "fpmax", "hmine"]

if TYPE_CHECKING:
    from basketry.mlxtend.encoder import TransactionEncoder
else:

    def __getattr__(name: str) -> object:
        if name != "TransactionEncoder":
            raise AttributeError(f"module 'basketry.mlxtend' has no attribute {name!r}")
        if find_spec("sklearn") is None:
            raise missing_extra("pandas", "TransactionEncoder")
        from basketry.mlxtend.encoder import TransactionEncoder  # scikit-learn is slow to import

        return TransactionEncoder
