"""Show a table to a person, in a terminal or a notebook. Items always stay plain text."""

import html
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import polars as pl

from basketry.output.columns import LEAST_P_VALUE, PLAIN, Format, Specs, readable

if TYPE_CHECKING:
    from rich.console import ConsoleOptions, RenderableType

# Control characters, line separators and the marks that reverse the direction of text.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_TEXT_WIDTH = 120
_NARROWEST_TEXT = 16
_COLUMN_GAP = 2


def printable(text: str) -> str:
    """`text` with each control character spelled out, so that it cannot steer a terminal."""
    return _INVISIBLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def encodable(text: str) -> str:
    """`text` with each character spelled out that standard output's encoding lacks."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def counted(number: int, noun: str) -> str:
    """Such as "1 rule" or "1,200 rules"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_items(items: Sequence[Any], most: int) -> str:
    """Such as "tea, jam and 3 more"."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return join_items(items[:most]) + more


def listed(items: Sequence[Any]) -> str:
    """Such as "tea, jam and scones"."""
    last = join_items(items[-1:])
    return f"{join_items(items[:-1])} and {last}" if len(items) > 1 else last


def join_items(items: Iterable[Any]) -> str:
    """Items with commas between them. One that has a comma of its own stands in quotes."""
    return ", ".join(
        json.dumps(text, ensure_ascii=False) if "," in text or text.startswith('"') else text
        for text in map(str, items)
    )


def format_cell(cell_format: Format, value: Any) -> str:
    """A value as a person reads it."""
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return printable(join_items(value) if isinstance(value, list) else str(value))
    if cell_format == "plain":
        return f"{value:.15g}" if isinstance(value, float) else str(value)
    if cell_format == "share":
        return f"{value:.1%}" if value >= 0.01 or value == 0 else f"{100 * value:.2g}%"
    if cell_format == "p_value" and value < LEAST_P_VALUE:
        return f"<{LEAST_P_VALUE}"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.2f}" if abs(value) >= 0.1 or value == 0 else f"{value:.2g}"


@dataclass(frozen=True)
class View:
    """The leading rows of a table, under a title, and how many more there are."""

    title: str
    table: pl.DataFrame
    unshown: int = 0
    note: str = ""
    specs: Specs = field(default_factory=dict)

    def _columns(self) -> list[tuple[str, bool, list[str]]]:
        """Each column on show: its name, whether it holds numbers, and its cells."""
        specs = {name: self.specs.get(name, PLAIN) for name in self.table.columns}
        displaced = {name for spec in specs.values() for name in spec.displaces}
        return [
            (
                column.name,
                column.dtype.is_numeric(),
                [
                    format_cell(specs[column.name].format, cell)
                    for cell in readable(column).to_list()
                ],
            )
            for column in self.table.iter_columns()
            if column.name not in displaced
        ]

    def _footnotes(self) -> list[str]:
        unshown = f"{counted(self.unshown, 'more row')} not shown." if self.unshown else ""
        return [printable(line) for line in (unshown, self.note) if line]

    def __rich_console__(self, _: object, options: "ConsoleOptions") -> Iterator["RenderableType"]:
        """Text wraps and numbers do not. The last columns give way before either is crushed."""
        from rich import box
        from rich.table import Table
        from rich.text import Text

        def text(words: str, style: str = "") -> Text:
            return Text(encodable(printable(words)), style)

        lines = box.SIMPLE_HEAD
        if options.ascii_only:
            lines = box.Box(str(lines).replace("─", "-"), ascii=True)
        table = Table(box=lines, show_edge=False, pad_edge=False, collapse_padding=True)
        columns, room = self._columns(), options.max_width
        for name, number, cells in columns:
            width = max(len(encodable(cell)) for cell in (name, *cells))
            room -= width if number else min(width, _NARROWEST_TEXT)
            if room < 0 and table.columns:
                break
            room -= _COLUMN_GAP
            justify: Any = "right" if number else "left"
            table.add_column(text(name), justify=justify, no_wrap=number, overflow="fold")
        fitted = len(table.columns)
        for row in zip(*(cells for _, _, cells in columns[:fitted]), strict=True):
            table.add_row(*map(text, row))
        yield text(self.title, "bold")
        if table.rows:
            yield table
        if table.rows and fitted < len(columns):
            yield text(f"No room for {', '.join(name for name, _, _ in columns[fitted:])}.")
        yield from map(text, self._footnotes())

    def to_text(self) -> str:
        return Page([self]).to_text()

    def to_html(self) -> str:
        columns = self._columns()
        sides = ["right;white-space:nowrap" if number else "left" for _, number, _ in columns]

        def row(tag: str, cells: Iterable[str]) -> str:
            aligned = zip(sides, map(html.escape, cells), strict=True)
            inner = (f'<{tag} style="text-align:{side}">{cell}</{tag}>' for side, cell in aligned)
            return f"<tr>{''.join(inner)}</tr>"

        header = row("th", (name for name, _, _ in columns))
        rows = zip(*(cells for _, _, cells in columns), strict=True)
        body = "".join(row("td", cells) for cells in rows)
        table = f"<table><thead>{header}</thead><tbody>{body}</tbody></table>"
        notes = "".join(f"<p>{html.escape(line)}</p>" for line in self._footnotes())
        # The classes keep a notebook from typesetting what stands between two dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{html.escape(self.title)}</b></p>'
            f"{table if body else ''}{notes}</div>"
        )


@dataclass(frozen=True)
class Page:
    """Several views, one below another."""

    views: Sequence[View]

    def __rich_console__(self, *_: object) -> Iterator["RenderableType"]:
        for position, view in enumerate(self.views):
            yield from ("", view) if position else (view,)

    def to_text(self) -> str:
        from rich.console import Console

        console = Console(width=_TEXT_WIDTH, force_jupyter=False, legacy_windows=False)
        text = "".join(segment.text for segment in console.render(self))
        return "\n".join(line.rstrip() for line in text.splitlines())

    def to_html(self) -> str:
        return "".join(view.to_html() for view in self.views)
