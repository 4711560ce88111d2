"""Check a user's numbers, and turn each threshold into an exact fraction, once."""

import math
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Rational, Real
from typing import Any, TypeAlias

import numpy as np

from basketry.errors import BasketryError
from basketry.runtime.threads import MOST_THREADS, default_threads

Threshold: TypeAlias = float | Fraction | Decimal | str

DEFAULT_MAX_RESULTS = 20_000_000
DEFAULT_MIN_CONFIDENCE = 0.5
_NO_SIZE_LIMIT = 2**31
_LARGEST_TERM = 2**62  # kernels take a numerator and a denominator of 64 bits each


def exact(value: Any, option: str) -> Fraction:
    """The fraction that `value` stands for: a number, or text such as "7%", "0.07" or "2/3".

    A float stands for the simple fraction that rounds to it, so 0.07 is 7/100 and 5 / 6 is 5/6.
    """
    try:
        if isinstance(value, str):
            text = value.strip()
            return Fraction(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if isinstance(value, Rational | Decimal) and not isinstance(value, bool):
            return Fraction(str(value))
        if isinstance(value, float | np.floating):
            return _simple_fraction(float(str(value)))  # by way of text, for 32-bit floats
    except (ValueError, ZeroDivisionError, OverflowError):
        pass
    raise BasketryError(f"`{option}=` must be a number such as 0.05 or 5%; got {value!r}.")


def _simple_fraction(value: float) -> Fraction:
    binary = Fraction(value)
    for digits in (2, 4, 6, 8, 10):
        if float(simple := binary.limit_denominator(10**digits)) == value:
            return simple
    return Fraction(repr(value))


def whole_number(value: Any, option: str, least: int = 1) -> int:
    """`value` as an int of at least `least`."""
    whole = isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    if not whole or isinstance(value, bool) or value < least:
        raise BasketryError(f"`{option}=` must be a whole number, {least} or more; got {value!r}.")
    return min(int(value), _LARGEST_TERM)


def size_limit(value: int | None, option: str, least: int = 1) -> int:
    """A greatest number of items, where None is no limit."""
    return (
        _NO_SIZE_LIMIT if value is None else min(whole_number(value, option, least), _NO_SIZE_LIMIT)
    )


def result_limit(max_results: int | None) -> int:
    """The most rows that a result may have, where None is no limit but memory."""
    return _LARGEST_TERM if max_results is None else whole_number(max_results, "max_results")


def working_limit(limit: int) -> int:
    """The most sets that may be held on the way to a result. A small `limit` does not lower it."""
    return max(limit, DEFAULT_MAX_RESULTS)


def thread_count(threads: int | None) -> int:
    """The number of threads to use: every core unless told otherwise."""
    return (
        default_threads()
        if threads is None
        else min(whole_number(threads, "threads"), MOST_THREADS)
    )


def least_count(
    min_support: Threshold | None, min_count: int | None, basket_count: int, unit: str = "baskets"
) -> int:
    """The number of baskets that an itemset or a whole rule must be in."""
    if min_support is not None and min_count is not None:
        raise BasketryError("Give `min_support=` or `min_count=`, not both.")
    if min_count is not None:
        return whole_number(min_count, "min_count")
    if min_support is None:
        raise BasketryError(
            "Give `min_support=` (a share of the baskets) or `min_count=` (a number of baskets). "
            "To choose one, see `basketry inspect` or Baskets.summary(); "
            "to need none, use `basketry discover` or basketry.discover()."
        )
    support = exact(min_support, "min_support")
    if not 0 < support <= 1:
        fixes = _as_percentage(support, "min_support")
        if support > 1 and support.denominator == 1:
            fixes += f" For {support} {unit}, give `min_count={support}`."
        raise BasketryError(
            f"`min_support=` must be above 0 and at most 1; got {min_support}.{fixes}"
        )
    return max(1, math.ceil(support * basket_count))


def least_confidence(min_confidence: Threshold) -> Fraction:
    confidence = exact(min_confidence, "min_confidence")
    if not 0 <= confidence <= 1:
        raise BasketryError(
            f"`min_confidence=` must be from 0 to 1; got {min_confidence}."
            + _as_percentage(confidence, "min_confidence")
        )
    return _fit_for_kernels(confidence)


def least_lift(min_lift: Threshold | None) -> Fraction:
    lift = Fraction(0) if min_lift is None else exact(min_lift, "min_lift")
    if lift < 0:
        raise BasketryError(f"`min_lift=` must be 0 or more; got {min_lift}.")
    return _fit_for_kernels(min(lift, Fraction(2**32)))  # no lift exceeds the number of baskets


def _as_percentage(value: Fraction, option: str) -> str:
    if not 1 < value <= 100:
        return ""
    return f" For {float(value):g}%, give `{option}={float(value / 100):g}`."


def _fit_for_kernels(value: Fraction) -> Fraction:
    """`value` itself, or with over 18 digits the next fraction up that has no more."""
    denominator = _LARGEST_TERM // (math.ceil(value) + 1)
    if value.denominator <= denominator:
        return value
    return Fraction(math.ceil(value * denominator), denominator)
