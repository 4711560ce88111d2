"""basketry's errors, each also of the type that mlxtend raises, so that `except` still works."""

from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from basketry.errors import BasketryError


class WrongTypeError(BasketryError, TypeError):
    """An argument is absent, or of the wrong kind."""


class NotFoundError(BasketryError, KeyError):
    """An item, a subset or a measure is not there."""

    __str__ = BasketryError.__str__  # KeyError would put the message in quotes


class NotAFrameError(BasketryError, AttributeError):
    """Something other than a pandas DataFrame was given."""


def require_frame(value: Any, option: str) -> None:
    if not isinstance(value, pd.DataFrame):
        raise NotAFrameError(
            f"`{option}` must be a pandas DataFrame; got {type(value).__name__}. For lists, files "
            "and other tables, use basketry.mine_itemsets or basketry.mine_rules."
        )


def require_number(value: Any, option: str) -> None:
    if not isinstance(value, Number | np.bool_):
        raise WrongTypeError(f"`{option}=` must be a number; got {value!r}.")
