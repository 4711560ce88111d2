"""The scatter of rules, the matrix of pairs and the bars of item frequencies."""

from itertools import chain

import numpy as np

from basketry.core.baskets import Baskets
from basketry.core.display import counted
from basketry.core.rules import Rules
from basketry.reporting import figures
from basketry.reporting.figures import ACCENT, GRID, MUTED, WIDE, Chart, label_axis, margin
from basketry.reporting.labels import fitted, hover_title, rule_hovers, share, side_name, widest
from basketry.reporting.leading import Selection, sizes
from basketry.reporting.placement import components

_COLOUR_BAR_HEIGHT = 70
_ROW_HEIGHT = 32
_BLANK = "#f5f6f7"
_MATRIX_CONTENDERS = 2_000

Side = tuple[int, ...]


def scatter(selection: Selection, top: int = 1_000) -> Chart:
    """A dot for each of the `top` rules: support across, confidence up and lift as colour."""
    rules, shown = selection.rules, selection.best(top)
    shown = shown.filter(shown.counts["count"] > 0)  # a recounted rule may have no baskets
    if len(shown) == 0:
        return figures.empty_chart("There are no rules to draw.")
    shown = shown.take(np.arange(len(shown))[::-1])  # the best are drawn last, on top
    support = shown["support"].to_numpy()
    shades, colours = figures.lift_colours(shown["lift"].to_numpy())
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": support.tolist(),
        "y": shown["confidence"].to_list(),
        "hovertext": rule_hovers(shown),
        "hoverinfo": "text",
        "cliponaxis": False,
        "marker": {
            "size": 11 if len(shown) <= 200 else 8,
            "color": shades.round(3).tolist(),
            "coloraxis": "coloraxis",
            "line": {"width": 0.6, "color": MUTED},
        },
    }
    axis = {"gridcolor": GRID, "zeroline": False, "ticklabelstandoff": 6}
    across = {**axis, "title": {"text": "Support: share of all baskets"}, "tickformat": ".3~p"}
    if support.max() > 8 * support.min():
        ticks = figures.round_ticks(support.min() * 0.8, support.max() * 1.2)
        across |= {"type": "log", "tickvals": ticks}
    up = {"title": {"text": "Confidence: how often the rule holds"}, "tickformat": ".0%"}
    whole = len(shown) == len(rules)
    return figures.chart(
        [dots],
        f"Shows {counted(len(shown), 'rule')}"
        + ("." if whole else f" of {len(rules):,}: those {selection.ranking}."),
        480,
        xaxis=across,
        yaxis={**axis, **up, "range": [0, 1.03]},
        coloraxis=colours,
        margin=margin(62, 14, 10, 44 + _COLOUR_BAR_HEIGHT),
    )


def matrix(selection: Selection, top: int = 14, width: int = WIDE) -> Chart:
    """The leading pairs as cells coloured by lift, in at most `top` rows and columns."""
    wide = width >= WIDE
    shown = _leading_cells(selection.held, top, top if wide else min(top, 6))
    if len(shown) == 0:
        return figures.empty_chart("There are no rules to draw.")
    cells = _cells(shown)
    rows, columns = _in_blocks(cells)
    shades, colours = figures.lift_colours(shown["lift"].to_numpy())
    texts = [f"{lift:,.0f}" if lift >= 10 else f"{lift:.1f}" for lift in shown["lift"]]

    def grid(values: list[object], blank: object) -> list[list[object]]:
        by_cell = dict(zip(cells, values, strict=True))
        return [[by_cell.get((row, column), blank) for column in columns] for row in rows]

    tiles = {"type": "heatmap", "xgap": 2, "ygap": 2}
    blanks = {
        "z": [[0] * len(columns)] * len(rows),
        "colorscale": [[0, _BLANK], [1, _BLANK]],
        "showscale": False,
        "hoverinfo": "skip",
    }
    filled = {
        "z": grid(shades.round(3).tolist(), None),
        "text": grid([*texts], ""),
        "texttemplate": "%{text}",
        "textfont": {"size": 11},
        "hovertext": grid([*rule_hovers(shown)], ""),
        "hoverinfo": "text",
        "hoverongaps": False,
        "coloraxis": "coloraxis",
    }
    room = 220 if wide else 122
    left, above = (
        [fitted(side_name(shown, side), pixels, 2) for side in sides]
        for sides, pixels in ((rows, room), (columns, 170 if wide else 130))
    )
    left_margin, top_margin = (widest(labels) + 34 for labels in (left, above))
    titled = {"font": {"color": MUTED}, "standoff": 8}
    return figures.chart(
        [tiles | blanks, tiles | filled],
        f"Shows {len(shown):,} of {counted(len(selection.rules), 'rule')}.",
        top_margin + _ROW_HEIGHT * len(rows) + _COLOUR_BAR_HEIGHT,
        xaxis=label_axis(above, side="top", tickangle=-90, title={"text": "…also have", **titled}),
        yaxis=label_axis(left, autorange="reversed", title={"text": "Baskets with…", **titled}),
        coloraxis=colours,
        margin=margin(left_margin, 2, top_margin, _COLOUR_BAR_HEIGHT),
    )


def _cells(rules: Rules) -> list[tuple[Side, Side]]:
    left, right = (map(tuple, side.to_lists()) for side in rules.sets.values())
    return list(zip(left, right, strict=True))


def _leading_cells(held: Rules, most_rows: int, most_columns: int) -> Rules:
    """The best rules whose sides fit in the rows and columns. Pairs only, if there are any."""
    pairs = np.flatnonzero(sizes(held) == 2)
    contenders = (held.take(pairs) if len(pairs) else held).head(_MATRIX_CONTENDERS)
    rows: set[Side] = set()
    columns: set[Side] = set()
    kept = []
    for position, (row, column) in enumerate(_cells(contenders)):
        fits_down = row in rows or len(rows) < most_rows
        if fits_down and (column in columns or len(columns) < most_columns):
            rows.add(row)
            columns.add(column)
            kept.append(position)
    return contenders.take(np.array(kept, np.int64))


def _in_blocks(cells: list[tuple[Side, Side]]) -> tuple[list[Side], list[Side]]:
    """The rows and the columns, with linked sides next to each other."""
    order = {side: place for place, side in enumerate(chain(*components(cells)))}
    rows, columns = (
        sorted(set(sides), key=order.__getitem__) for sides in zip(*cells, strict=True)
    )
    return rows, columns


def frequencies(baskets: Baskets, top: int = 15, width: int = WIDE) -> Chart:
    """A bar for each of the `top` commonest items."""
    counts = baskets.item_counts
    codes = np.argsort(-counts, kind="stable")[:top]
    if len(codes) == 0 or counts[codes[0]] == 0:
        return figures.empty_chart("There are no items to draw.")
    names = [str(baskets.vocabulary.labels[code]) for code in codes]
    shares = (counts[codes] / len(baskets)).tolist()
    labels = [fitted(name, 300 if width >= WIDE else 150, 2) for name in names]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": shares,
        "y": list(range(len(codes))),
        "text": [share(each) for each in shares],
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": [
            f"{hover_title(name)}<br>In {count:,} of {counted(len(baskets), 'basket')}"
            for name, count in zip(names, counts[codes].tolist(), strict=True)
        ],
        "hoverinfo": "text",
        "marker": {"color": ACCENT},
    }
    return figures.chart(
        [bars],
        f"The share of baskets that hold each of the {len(codes):,} commonest items, "
        f"of {len(counts):,}.",
        _ROW_HEIGHT * len(codes) + 8,
        bargap=0.45,
        xaxis={"visible": False, "fixedrange": True},
        yaxis=label_axis(labels, autorange="reversed"),
        margin=margin(widest(labels) + 12, 44, 4, 4),
    )
