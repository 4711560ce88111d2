"""The errors that a user can cause.

A message names the cause and the fix. It writes an option in backticks as Python spells it, such
as `min_count=5` or `basket=`, and the command respells that as a flag (see `cli/messages.py`).
"""

from collections.abc import Collection, Mapping, Sequence


class BasketryError(ValueError):
    """The input or the options are at fault, and the message says how to fix them."""


class TooManyResultsError(BasketryError):
    """The result would have more rows than `max_results` allows."""


class NoBasketsError(BasketryError):
    """Every line of the input was left out."""


class AmbiguousInputError(BasketryError):
    """The source could be read in several ways. Each of `choices` has options that settle it."""

    choices: Sequence[Mapping[str, object]] = ()


def require_choice(option: str, value: object, choices: Collection[str]) -> None:
    """Refuse a `value` that is not one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise BasketryError(f"`{option}=` must be one of {', '.join(choices)}; got {value!r}.")


def missing_extra(extra: str, purpose: str) -> BasketryError:
    """The error for a feature whose optional dependencies are not installed."""
    return BasketryError(
        f'{purpose} needs the "{extra}" extra. In a basketry clone, run: pip install ".[{extra}]"'
    )
