"""How baskets were read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from basketry.output.display import counted


@dataclass(frozen=True)
class Origin:
    """The source, the options that `read` took or found, and what became of each line."""

    source: str
    options: Mapping[str, Any]
    #: The lines of the source, below its header if it has one.
    lines: int
    #: How many lines were left out for each reason.
    left_out: Mapping[str, int] = field(default_factory=dict)

    @property
    def kept(self) -> int:
        return self.lines - sum(self.left_out.values())

    def __str__(self) -> str:
        options = " ".join(f"`{name}={value!r}`" for name, value in self.options.items())
        text = f"Read {counted(self.lines, 'line')} of {self.source} with {options}"
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in self.left_out.items())
        return f"{text}\nLines left out: {reasons}." if reasons else text
