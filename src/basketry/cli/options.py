"""The flags that several commands share. Each has the name of the library option that it sets."""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

if TYPE_CHECKING:
    Flags: TypeAlias = argparse._ActionsContainer


def add_command(
    commands: Commands, name: str, run: Callable[[argparse.Namespace], None], summary: str
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(run=run)
    return parser


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of `names` that the user set, so that the library's defaults apply to the rest."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def add_support(flags: "Flags") -> None:
    flags.add_argument(
        "--min-support", metavar="SHARE", help="least share of baskets, such as 2%% or 0.02"
    )
    flags.add_argument("--min-count", type=int, metavar="N", help="least number of baskets")


def add_confidence(flags: "Flags") -> None:
    flags.add_argument("--min-confidence", metavar="SHARE", help="least confidence (default 0.5)")


def add_sides(flags: "Flags") -> None:
    for side, place in (("antecedent", "left"), ("consequent", "right")):
        flags.add_argument(
            f"--{side}",
            action="append",
            metavar="ITEM",
            help=f"an item allowed on the {place} of a rule; repeat for more",
        )
