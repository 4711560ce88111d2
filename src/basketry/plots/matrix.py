"""The matrix of leading pairs."""

from itertools import chain
from typing import Any

import numpy as np

from basketry.core.rules import Rules
from basketry.output.display import counted
from basketry.plots import figures
from basketry.plots.figures import INK, WIDE, Chart, label_axis
from basketry.plots.labels import fitted, rule_hovers, side_name, widest
from basketry.plots.leading import Selection, sizes, with_a_lift
from basketry.plots.placement import components

_ROW_HEIGHT = 36
_BLANK = "#f4f5f6"
_PALE_ENOUGH_FOR_TEXT = ("#dff0eb", "#aad9cf", "#78c2b7", "#45a89f")

Side = tuple[int, ...]
Cell = tuple[Side, Side]


def matrix(selection: Selection, top: int = 12, width: int = WIDE) -> Chart:
    """`top` items against each other, with the lift of each pair that has a rule."""
    wide = width >= WIDE
    shown, pairs = _leading_pairs(selection.held, top if wide else min(top, 7))
    if not pairs:
        return figures.empty_chart("There are no rules to draw.")
    sides = list(chain(*components(pairs)))  # linked items stand together, so that blocks show
    # Lift is the same both ways, so a rule also fills the opposite cell unless that has its own.
    rule_at = {pair[::-1]: rule for rule, pair in enumerate(pairs)}
    rule_at |= {pair: rule for rule, pair in enumerate(pairs)}

    def grid(values: list[Any], blank: Any) -> list[list[Any]]:
        cells = [[rule_at.get((row, column)) for column in sides] for row in sides]
        return [[blank if rule is None else values[rule] for rule in row] for row in cells]

    lifts = shown["lift"].to_numpy()
    shades, colours = figures.lift_colours(lifts, _PALE_ENOUGH_FOR_TEXT)
    tiles = {"type": "heatmap", "xgap": 2, "ygap": 2}
    blanks = {
        "z": [[0] * len(sides)] * len(sides),
        "colorscale": [[0, _BLANK], [1, _BLANK]],
        "showscale": False,
        "hoverinfo": "skip",
    }
    filled = {
        "z": grid(shades.round(3).tolist(), None),
        "text": grid([f"{lift:.0f}" if lift >= 9.95 else f"{lift:.1f}" for lift in lifts], ""),
        "texttemplate": "%{text}",
        "textfont": {"size": 12 if wide else 10, "color": INK},
        "hovertext": grid(rule_hovers(shown), ""),
        "hoverinfo": "text",
        "hoverongaps": False,
        "coloraxis": "coloraxis",
    }
    names = [side_name(shown, side) for side in sides]
    return figures.chart(
        [tiles | blanks, tiles | filled],
        f"Shows {len(shown):,} of {counted(len(selection.rules), 'rule')}."
        + ("" if wide else " The columns are numbered like the rows."),
        coloraxis=colours,
        **(_named_columns(names) if wide else _numbered_columns(names)),
    )


def _leading_pairs(held: Rules, most_sides: int) -> tuple[Rules, list[Cell]]:
    """The best rules that have `most_sides` sides between them. Single items only, if any are."""
    held = with_a_lift(held)
    single = sizes(held) == 2
    contenders = held.filter(single) if single.any() else held
    left, right = (map(tuple, side.to_lists()) for side in contenders.sets.values())
    sides: set[Side] = set()
    kept: dict[int, Cell] = {}
    for position, pair in enumerate(zip(left, right, strict=True)):
        if len(sides.union(pair)) <= most_sides:
            sides.update(pair)
            kept[position] = pair
    return contenders.take(np.array(list(kept), np.int64)), list(kept.values())


def _named_columns(names: list[str]) -> dict[str, Any]:
    labels = [fitted(name, 190, 2) for name in names]
    room = widest(labels)
    above, beyond = 0.87 * room + 24, 0.5 * widest(labels[-2:])  # the sine and cosine of the slant
    return _axes(labels, label_axis(labels, tickangle=-60), room + 14, above, beyond)


def _numbered_columns(names: list[str]) -> dict[str, Any]:
    labels = [fitted(f"{number}. {name}", 150, 2) for number, name in enumerate(names, 1)]
    numbers = label_axis([str(number + 1) for number in range(len(names))], tickangle=0)
    return _axes(labels, numbers, widest(labels) + 10, 26, 0)


def _axes(
    rows: list[str], columns: dict[str, Any], left: float, top: float, right: float
) -> dict[str, Any]:
    return {
        "height": top + _ROW_HEIGHT * len(rows) + figures.COLOUR_BAR_HEIGHT,
        "xaxis": columns | {"side": "top"},
        "yaxis": label_axis(rows, autorange="reversed"),
        "margin": figures.margin(left, right, top, figures.COLOUR_BAR_HEIGHT),
    }
