"""What is wrong with a condition, in one short message."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from basketry.errors import BasketryError

_MOST_SHOWN = 120
_EXAMPLES = {"`where=`": "Country = 'France' AND Quantity >= 2"}


class ConditionError(Exception):
    """The message is a clause, such as "a quote is not closed", for `explained` to complete."""


def shortened(text: str) -> str:
    """`text` in quotes, cut short if it is long."""
    return repr(text if len(text) <= _MOST_SHOWN else f"{text[:_MOST_SHOWN]}...")


@contextmanager
def explained(option: str, condition: str) -> Iterator[None]:
    """Turn what goes wrong with the `condition` given as `option` into the user's error."""
    try:
        yield
    except (ConditionError, pl.exceptions.PolarsError) as error:
        problem = str(error).partition("\n")[0][:500]
        example = _EXAMPLES.get(option, "one_column > 2 AND another = 'text'")
        raise BasketryError(
            f"Cannot use {option} {shortened(condition)}: {problem}. "
            f"Write a condition such as: {example}"
        ) from None
