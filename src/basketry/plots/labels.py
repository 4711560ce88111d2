"""Turn item names into chart labels and hovers. Plotly reads both as markup, so all is escaped."""

import html
import textwrap
import unicodedata
from collections.abc import Iterable
from functools import cache

from basketry.core.rules import Rules
from basketry.output.display import counted, format_cell, printable

FONT_SIZE = 12
# Plotly knows few named entities. Dollars would start LaTeX, and a brace a template.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;", "{": "&#123;"})
_HOVER_WIDTH = 260
_HOVER_LINES = 4
_HOVER_ITEMS = 5  # on each side; a taller hover would not fit in its chart


def fitted(text: str, pixels: float, lines: int = 1) -> str:
    """`text` as markup, wrapped to `lines` lines of about `pixels` each.

    What does not fit is cut from the middle, because related products differ at either end.
    """
    text = printable(text)
    columns = int(pixels * len(text) / max(_width(text), 1))
    wrapped = [text]
    while max(map(_width, wrapped), default=0) > pixels:  # wide letters can bunch on one line
        wrapped = _wrapped(text, columns, lines)
        columns -= 1
    return "<br>".join(line.translate(_ENTITIES) for line in wrapped)


def _wrapped(text: str, columns: int, lines: int) -> list[str]:
    room = min(len(text), columns * lines)
    while len(wrapped := textwrap.wrap(_shortened(text, room), columns)) > lines:
        room -= 1
    return wrapped


def widest(labels: Iterable[str]) -> float:
    """The pixels that the longest line of any of `labels` takes, as `fitted` made them."""
    lines = (html.unescape(line) for label in labels for line in label.split("<br>"))
    return max(map(_width, lines))


def _shortened(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    half = max(room - 2, 2) // 2
    head, tail = text[: half + 1], text[-half - 1 :]
    # Cut between words, where there are any.
    return f"{head.rpartition(' ')[0] or head[:-1]}… {tail.partition(' ')[2] or tail[1:]}"


def _width(text: str) -> float:
    return sum(map(_pixels, text))


@cache
def _pixels(character: str) -> float:
    """Roughly the width of a character in Arial, erring on the wide side."""
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@%":
        return FONT_SIZE * 0.95
    if character in " iljtfrI.,:;'!()/-":
        return FONT_SIZE * 0.34
    return FONT_SIZE * (0.73 if character.isupper() else 0.58)


def side_name(rules: Rules, codes: Iterable[int]) -> str:
    """One side of a rule, as plain text."""
    return " + ".join(str(rules.vocabulary.labels[code]) for code in codes)


def hover_title(text: str) -> str:
    return f"<b>{fitted(text, _HOVER_WIDTH, _HOVER_LINES)}</b>"


def share(value: float) -> str:
    return format_cell("share", value)


def rule_hovers(rules: Rules) -> list[str]:
    """For each rule, its items and its measures."""
    title = cache(lambda code: hover_title(side_name(rules, [code])))

    def listed(codes: list[int]) -> str:
        rest = len(codes) - _HOVER_ITEMS
        return "<br>+ ".join([*map(title, codes[:_HOVER_ITEMS]), *[f"{rest} more"] * (rest > 0)])

    left, right = (map(listed, side.to_lists()) for side in rules.sets.values())
    names = "count", "antecedent_count", "confidence", "support", "lift"
    rows = zip(left, right, *(rules[name].to_list() for name in names), strict=True)
    return [
        f"{antecedent}<br>→ {consequent}<br>"
        f"{count:,} of {counted(out_of, 'basket')} (confidence {share(confidence)})<br>"
        f"Support {share(support)}, lift {lift:,.2f}"
        for antecedent, consequent, count, out_of, confidence, support, lift in rows
    ]
