"""How to ask when a source could be read in two ways."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from basketry.errors import AmbiguousInputError

_MOST_CHOICES = 30


class Choice(NamedTuple):
    """Options of `read` that settle the question just as they are, and when they are right."""

    options: dict[str, Any]
    when: str = ""


class UndecidedError(Exception):
    """A question about a table, before its choices have been tried out."""

    def __init__(self, problem: str, choices: Sequence[Choice], advice: str = "") -> None:
        self.problem, self.choices, self.advice = problem, choices, advice


def question(problem: str, choices: Sequence[Choice], advice: str = "") -> AmbiguousInputError:
    lines = [problem]
    if choices:
        lines.append("Give one of:" if len(choices) > 1 else "Give:")
    for options, when in choices[:_MOST_CHOICES]:
        lines.append(
            "  " + " ".join([*(f"`{k}={v!r}`" for k, v in options.items()), when]).rstrip()
        )
    if len(choices) > _MOST_CHOICES:
        lines.append(f"  or likewise for {len(choices) - _MOST_CHOICES:,} others")
    error = AmbiguousInputError("\n".join([*lines, advice]).rstrip())
    error.choices = [choice.options for choice in choices]
    return error
