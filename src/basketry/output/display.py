"""Show a table to a person, in a terminal or a notebook. Items always stay plain text."""

import html
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    from rich.console import ConsoleOptions, RenderableType

# Control characters, line separators and the marks that reverse the direction of text.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_SHARES = {"support", "confidence", "share"}
_TEXT_WIDTH = 120
_NARROWEST_TEXT = 16
_COLUMN_GAP = 2


def printable(text: str) -> str:
    """`text` with each control character spelled out, so that it cannot steer a terminal."""
    return _INVISIBLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def counted(number: int, noun: str) -> str:
    """Such as "1 rule" or "1,200 rules"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def join_items(items: Iterable[Any]) -> str:
    """Items with commas between them. One that has a comma of its own stands in quotes."""
    return ", ".join(
        json.dumps(text, ensure_ascii=False) if "," in text or text.startswith('"') else text
        for text in map(str, items)
    )


def is_share(column: str) -> bool:
    """Whether a column reads best as a percentage."""
    return column.rsplit("_", 1)[-1] in _SHARES


def format_cell(column: str, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return printable(join_items(value))
    if isinstance(value, float):
        if is_share(column):
            return f"{value:.1%}" if value >= 0.01 or value == 0 else f"{100 * value:.2g}%"
        return f"{value:,.2f}" if abs(value) >= 0.1 or value == 0 else f"{value:.2g}"
    if isinstance(value, int) and not isinstance(value, bool) and column not in ("item", "basket"):
        return f"{value:,}"
    return printable(str(value))


@dataclass(frozen=True)
class View:
    """The leading rows of a table, under a title, and how many more there are."""

    title: str
    table: pl.DataFrame
    unshown: int = 0
    note: str = ""

    def _cells(self) -> list[list[str]]:
        rows = self.table.iter_rows(named=True)
        return [[format_cell(name, value) for name, value in row.items()] for row in rows]

    def _footnotes(self) -> list[str]:
        unshown = f"{counted(self.unshown, 'more row')} not shown." if self.unshown else ""
        return [printable(line) for line in (unshown, self.note) if line]

    def __rich_console__(self, _: object, options: "ConsoleOptions") -> Iterator["RenderableType"]:
        """Text wraps and numbers do not. The last columns give way before either is crushed."""
        from rich import box
        from rich.table import Table
        from rich.text import Text

        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        rows, room = self._cells(), options.max_width
        for position, (name, dtype) in enumerate(self.table.schema.items()):
            number = dtype.is_numeric()
            width = max([len(name), *(len(row[position]) for row in rows)])
            room -= width if number else min(width, _NARROWEST_TEXT)
            if room < 0 and position > 0:
                break
            room -= _COLUMN_GAP
            justify: Any = "right" if number else "left"
            heading = Text(printable(name))
            table.add_column(heading, justify=justify, no_wrap=number, overflow="fold")
        fitted = len(table.columns)
        for row in rows:
            table.add_row(*map(Text, row[:fitted]))
        yield Text(printable(self.title), style="bold")
        if rows:
            yield table
        if rows and fitted < self.table.width:
            yield Text(printable(f"No room for {', '.join(self.table.columns[fitted:])}."))
        yield from map(Text, self._footnotes())

    def to_text(self) -> str:
        return Page([self]).to_text()

    def to_html(self) -> str:
        sides = [
            "right;white-space:nowrap" if dtype.is_numeric() else "left"
            for dtype in self.table.dtypes
        ]

        def row(tag: str, cells: list[str]) -> str:
            aligned = zip(sides, map(html.escape, cells), strict=True)
            inner = (f'<{tag} style="text-align:{side}">{cell}</{tag}>' for side, cell in aligned)
            return f"<tr>{''.join(inner)}</tr>"

        body = "".join(row("td", cells) for cells in self._cells())
        table = (
            f"<table><thead>{row('th', self.table.columns)}</thead><tbody>{body}</tbody></table>"
        )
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

        text = io.StringIO()
        Console(file=text, width=_TEXT_WIDTH, color_system=None, force_jupyter=False).print(self)
        return "\n".join(line.rstrip() for line in text.getvalue().splitlines())

    def to_html(self) -> str:
        return "".join(view.to_html() for view in self.views)
