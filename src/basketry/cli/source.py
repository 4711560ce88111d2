"""The flags that say how to read baskets."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from basketry.cli.options import add_flag, given
from basketry.reading.options import DECLARED

if TYPE_CHECKING:
    from basketry.core.baskets import Baskets


_SOURCE = "the baskets: files, a folder, a pattern, a database, or - for standard input"


class _OneOrSeveral(argparse.Action):
    def __call__(self, parser: Any, options: Any, values: Any, flag: Any = None) -> None:
        setattr(options, self.dest, values[0] if len(values) == 1 else [*map(Path, values)])


def add_source(parser: argparse.ArgumentParser) -> None:
    """Add the FILE argument (`source`) and the reading flags."""
    parser.add_argument("source", metavar="FILE", nargs="+", action=_OneOrSeveral, help=_SOURCE)
    add_reading_flags(parser)


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("reading (what is not given is found from the file)")
    for name, option in DECLARED.items():
        add_flag(flags, name, option.placeholder, option.summary, option.repeated)


def read_baskets(options: argparse.Namespace, **overrides: Any) -> "Baskets":
    """Read as the flags say. `overrides` replace them, such as `source=` or `where=`."""
    from basketry.reading.reader import read

    settings = given(options, *DECLARED) | overrides
    baskets = read(settings.pop("source") if "source" in settings else options.source, **settings)
    options.read_as = baskets.source  # for a workbook's sheet of settings
    return baskets
