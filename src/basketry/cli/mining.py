"""The commands that mine: itemsets, rules and explain."""

from basketry.cli.options import Commands


def register(commands: Commands) -> None:
    pass
