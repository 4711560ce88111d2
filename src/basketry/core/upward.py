"""Where a documented method of a noun needs a higher layer. No other import may point upwards."""

from typing import Any


def read(source: Any) -> Any:
    """`recount` takes whatever `basketry.read` takes."""
    from basketry.reading import reader

    return reader.as_baskets(source)
