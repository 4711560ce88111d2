"""The flags that several commands share. Each has the name of the library option that it sets."""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

if TYPE_CHECKING:
    Flags: TypeAlias = argparse._ActionsContainer

SUPPORT = ("min_support", "min_count")
SIDES = ("antecedent", "consequent")
# Option: (placeholder, help)
_SHARED = {
    "min_support": ("SHARE", "least share of baskets, such as 2%% or 0.02"),
    "min_count": ("N", "least number of baskets"),
    "min_confidence": ("SHARE", "least confidence (default 0.5)"),
    "min_lift": ("RATIO", "least lift"),
    "max_size": ("N", "most items in a set or a rule"),
    "max_consequent": ("N", "most items on the right"),
    "antecedent": ("ITEM", "an item allowed on the left of a rule; repeat for more"),
    "consequent": ("ITEM", "an item allowed on the right of a rule; repeat for more"),
    "algorithm": ("NAME", "auto (the default), eclat or apriori"),
    "threads": ("N", "default: BASKETRY_THREADS, or one for each core"),
    "max_results": ("N", "refuse more rows than this (default 20 million)"),
    "top": ("N", "most findings (default 100)"),
    "by": ("RANKING", "excess (the default), adjusted_lift, money or margin"),
    "within": ("COLUMN", 'a basket column or a period to hold fixed; repeat for more; "" for none'),
    "same_range": ("", "keep only rules within one range of products, or only the others"),
    "diverse": ("", "keep the list varied (the default), or give the plain ranking"),
    "alpha": ("RATE", "the error rate to allow (default 0.05)"),
}


def add_command(
    commands: Commands, name: str, run: Callable[[argparse.Namespace], None], summary: str
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(run=run)
    return parser


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of `names` that the user set, so that the library's defaults apply to the rest."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def add_flag(
    group: "Flags", name: str, placeholder: str, summary: str, repeated: bool = False
) -> None:
    """Add the flag for a library option. The placeholder N is a whole number; none is yes or no."""
    flag, action = "--" + name.replace("_", "-"), "append" if repeated else "store"
    if placeholder:
        kind = int if placeholder == "N" else str
        group.add_argument(flag, action=action, type=kind, metavar=placeholder, help=summary)
    else:
        group.add_argument(flag, action=argparse.BooleanOptionalAction, help=summary)


def add_flags(group: "Flags", *names: str) -> None:
    """Add the flag for each of these shared options."""
    for name in names:
        add_flag(group, name, *_SHARED[name], repeated=name in (*SIDES, "within"))
