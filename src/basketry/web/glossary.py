"""The heading of each column, and what it means to someone who has never met it."""

from basketry.core.column_specs import spec_of
from basketry.core.rules import Rules


def heading(column: str) -> str:
    return spec_of(column).heading or column.replace("_", " ").capitalize()


def definitions(rules: Rules) -> list[tuple[str, str]]:
    """The heading and meaning of each measure that `rules` have."""
    meanings = {column: spec_of(column).meaning for column in rules.columns if column != "count"}
    return [(heading(column), meaning) for column, meaning in meanings.items() if meaning]
