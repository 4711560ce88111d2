"""Check the options of a method."""

from collections.abc import Mapping
from typing import Any

from basketry.core.thresholds import exact, whole_number
from basketry.errors import BasketryError, require_choice
from basketry.recommend.methods import METHODS

OPTIONS_OF = {name: method.options for name, method in METHODS.items()}


def checked(method: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `options` that are set. The miner checks the values of its own."""
    require_choice("method", method, OPTIONS_OF)
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if name not in OPTIONS_OF[method]:
            owner = next(each for each, names in OPTIONS_OF.items() if name in names)
            raise BasketryError(f"`{name}=` applies only to `method={owner!r}`.")
        if bounds := OPTIONS_OF[method][name].bounds:
            least, most = bounds
            if not exact(least, name) <= (number := exact(value, name)) <= most:
                raise BasketryError(f"`{name}=` must be from {least} to {most:,.0f}; got {value}.")
            whole = METHODS[method].config.__annotations__[name].__origin__ is int
            given[name] = whole_number(float(number), name, 0) if whole else float(number)
    return given
