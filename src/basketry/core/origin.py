"""How baskets were read."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from basketry.output.display import counted

_FILES = ("source", "labels", "group_items")


@dataclass(frozen=True)
class Origin:
    """The source, the options that `read` took or found, and what became of each line."""

    source: str
    options: Mapping[str, Any]
    #: The lines of the source, below its header if it has one.
    lines: int
    #: How many lines were left out for each reason.
    left_out: Mapping[str, int] = field(default_factory=dict)
    #: Why the options that were found were taken, where their names alone do not say.
    reasons: tuple[str, ...] = ()

    @property
    def has_line_per_item(self) -> bool:
        """Whether a line is one item of a basket. Otherwise it stays when an item goes."""
        return self.options["layout"] == "long" and not isinstance(self.options["item"], list)

    @property
    def kept(self) -> int:
        return self.lines - sum(self.left_out.values())

    @property
    def settings(self) -> dict[str, Any]:
        """The source and the options, for files that are passed around: so with no folders."""
        settings = {"source": self.source, **self.options}
        return {
            name: PurePath(value).name if name in _FILES and isinstance(value, str) else value
            for name, value in settings.items()
        }

    def with_options(self, options: Mapping[str, Any]) -> "Origin":
        """The same, with those of `options` that were given. A list adds to an earlier one."""
        merged = dict(self.options)
        for name, value in options.items():
            if value:
                merged[name] = [*merged.get(name, ()), *value] if type(value) is list else value
        return replace(self, options=merged)

    def leaving_out(self, counts: Mapping[str, int]) -> "Origin":
        """The same, with so many more lines left out for each reason."""
        return replace(self, left_out=dict(Counter(self.left_out) + Counter(counts)))

    def filtered(
        self, options: Mapping[str, Any], entries: int, baskets: int, reason: str
    ) -> "Origin":
        """The account after a filter with `options` dropped so many entries and baskets."""
        lost = entries if self.has_line_per_item else baskets
        return self.with_options(options).leaving_out({reason: lost})

    def __str__(self) -> str:
        options = " ".join(f"`{name}={value!r}`" for name, value in self.options.items())
        text = f"Read {counted(self.lines, 'line')} of {self.source} with {options}"
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in self.left_out.items())
        return "\n".join([text, *[f"Lines left out: {reasons}."] * bool(reasons), *self.reasons])
