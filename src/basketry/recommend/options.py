"""The methods, the options that each takes, and their checks."""

from collections.abc import Mapping
from typing import Any

from basketry.core.thresholds import exact, whole_number
from basketry.errors import BasketryError, require_choice

OPTIONS_OF = {
    "weighted": ("penalty", "dropout", "size_discount", "pairs", "popularity"),
    "confidence": ("min_support", "min_count", "min_confidence", "max_size"),
    "popular": (),
}
_RANGES = {
    "penalty": (0.001, 1e9),
    "dropout": (0, 1000),
    "size_discount": (0, 2),
    "pairs": (0, 5000),
    "popularity": (0, 1000),
}


def checked(method: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `options` that are set. The miner checks the values of its own."""
    require_choice("method", method, OPTIONS_OF)
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if name not in OPTIONS_OF[method]:
            owner = next(each for each, names in OPTIONS_OF.items() if name in names)
            raise BasketryError(f"`{name}=` applies only to `method={owner!r}`.")
        if name in _RANGES:
            least, most = _RANGES[name]
            if not exact(least, name) <= (number := exact(value, name)) <= most:
                raise BasketryError(f"`{name}=` must be from {least} to {most:,.0f}; got {value}.")
            given[name] = whole_number(float(number), name, 0) if name == "pairs" else float(number)
    return given
