"""Files, frames and iterables in; Baskets out."""

from basketry.reading.reader import read

__all__ = ["read"]
