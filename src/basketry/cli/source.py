"""The flags that say how to read baskets."""

import argparse
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from basketry.core.baskets import Baskets


def add_source(parser: argparse.ArgumentParser) -> None:
    """Add the FILE argument (`source`) and the reading flags."""
    parser.add_argument("source", metavar="FILE", help="the baskets, or - for standard input")
    add_reading_flags(parser)


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    raise NotImplementedError


def read_baskets(options: argparse.Namespace, **overrides: Any) -> "Baskets":
    """Read as the flags say. `overrides` replace them, such as `source=` or `where=`."""
    raise NotImplementedError
