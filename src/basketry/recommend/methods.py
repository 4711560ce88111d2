"""The methods of recommending, each a typed config and a way to fit it.

The command builds its flags from this table, so nothing heavy is imported until a fit.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from basketry.core.baskets import Baskets
    from basketry.core.rules import Rules
    from basketry.core.thresholds import Threshold
    from basketry.recommend.table import RuleTable

#: The rules of a model, and the options that the fit used.
Fit: TypeAlias = tuple["RuleTable", dict[str, Any]]


class Option(NamedTuple):
    """What a field of a config is for, and its least and greatest values."""

    summary: str
    #: None where the miner checks the value.
    bounds: tuple[float, float] | None = None
    placeholder: str = "X"


class WeightedConfig(NamedTuple):
    """A ridge regression; each option is tuned unless given."""

    penalty: Annotated[float, Option("ridge penalty on every weight", (0.001, 1e9))] = 60.0
    dropout: Annotated[
        float, Option("further penalty in proportion to an antecedent's count", (0, 1000))
    ] = 0.3
    size_discount: Annotated[
        float, Option("a basket of n items counts for 1 / n to this power", (0, 2))
    ] = 0.5
    pairs: Annotated[int, Option("most pairs of items to use as antecedents", (0, 5000))] = 0
    popularity: Annotated[
        float, Option("share of an item's support that is added to its score", (0, 1000))
    ] = 0.0


class ConfidenceConfig(NamedTuple):
    """The best confidence among mined rules."""

    min_confidence: Annotated["Threshold", Option("default: 0", None, "SHARE")] = 0
    min_support: Annotated["Threshold | None", Option("such as 2% or 0.02", None, "SHARE")] = None
    max_size: Annotated[int | None, Option("most items in a rule", None, "N")] = None
    min_count: Annotated[int | None, Option("least number of baskets", None, "N")] = None


class PopularConfig(NamedTuple):
    """An item's support, whatever the basket."""


class Method(NamedTuple):
    config: type[NamedTuple]
    #: From baskets, and those fields of the config that the user gave.
    fit: Callable[["Baskets", Mapping[str, Any]], Fit]
    #: From rules that the user mined, where the method can use them.
    fit_rules: Callable[["Rules"], Fit] | None = None
    #: As in `RuleTable`. The model file does not store it.
    additive: bool = True

    @property
    def options(self) -> dict[str, Option]:
        return {name: hint.__metadata__[0] for name, hint in self.config.__annotations__.items()}


def _fit_weighted(baskets: "Baskets", given: Mapping[str, Any]) -> Fit:
    from basketry.recommend import tuning, weighted

    item_count = len(baskets.vocabulary)
    config = tuning.tune(baskets.sets, item_count, given)
    return weighted.fit(weighted.Corpus(baskets.sets, item_count), config), config._asdict()


def _fit_confidence(baskets: "Baskets", given: Mapping[str, Any]) -> Fit:
    from basketry.recommend import confidence

    return confidence.fit(baskets, ConfidenceConfig(**given))


def _fit_confidence_to_rules(rules: "Rules") -> Fit:
    from basketry.recommend import confidence

    return confidence.index_rules(rules, confidence.known_item_counts(rules)), {}


def _fit_popular(baskets: "Baskets", _: Mapping[str, Any]) -> Fit:
    from basketry.recommend.table import RuleTable

    return RuleTable(basket_count=len(baskets), item_counts=baskets.item_counts, popularity=1.0), {}


METHODS = {
    "weighted": Method(WeightedConfig, _fit_weighted),
    "confidence": Method(ConfidenceConfig, _fit_confidence, _fit_confidence_to_rules, False),
    "popular": Method(PopularConfig, _fit_popular),
}
