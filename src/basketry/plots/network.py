"""The network of products: the leading links, thinned until it can be read."""

from collections import Counter
from itertools import product
from typing import Any

import numpy as np

from basketry.core.rules import Rules
from basketry.output.display import counted
from basketry.plots import figures
from basketry.plots.figures import WIDE, Chart
from basketry.plots.labels import fitted, hover_title, rule_hovers, side_name
from basketry.plots.leading import Selection, with_a_lift
from basketry.plots.placement import components, in_view, place

_MOST_LINKS_OF_AN_ITEM = 4
_LARGEST_GROUP = 9
_ROW_HEIGHT = 82
# Fill and outline. Groups also stand apart, so nothing rests on telling the colours apart.
_COLOURS = (
    ("#dcefec", "#14706e"),
    ("#fbe9d5", "#a85a10"),
    ("#e1e8f7", "#3a5ba0"),
    ("#f6e1e8", "#a23b62"),
    ("#e8efd6", "#5c7420"),
    ("#ebe3f5", "#6c4a9e"),
    ("#f7f0cd", "#80690c"),
    ("#e6e9ed", "#55606e"),
)

Link = tuple[int, int]


def network(selection: Selection, top: int = 36, width: int = WIDE) -> Chart:
    """Up to `top` items, with a line between those that a leading rule links."""
    wide = width >= WIDE
    rules, contenders = selection.rules, with_a_lift(selection.highlights)
    links = _thinned(contenders, top if wide else min(top, 18), _LARGEST_GROUP if wide else 5)
    if not links:
        return figures.empty_chart("There are no rules to draw.")
    columns = 6 if wide else 2
    positions = place(list(links), columns)
    links = _untangled(links, positions)
    behind = contenders.take(np.array(list(links.values())))
    across, down = np.array(list(positions.values())).max(axis=0).tolist()
    cell_width = width / (columns + 0.5)
    colours = {
        item: _COLOURS[number % len(_COLOURS)]
        for number, group in enumerate(components(links))
        for item in group
    }
    boxes = [
        _box(side_name(rules, [item]), positions[item], colours[item], cell_width - 24)
        | {"hovertext": _item_hover(rules, item, links)}
        for item in positions
    ]
    spare = (columns - 0.5 - across) / 2
    hidden = {"visible": False, "fixedrange": True}
    return figures.chart(
        _lines(behind, [(positions[a], positions[b], colours[a][1]) for a, b in links]),
        f"Shows {counted(len(links), 'leading link')} among {len(positions):,} items, "
        f"from {counted(len(rules), 'rule')}; any others are left out for clarity.",
        _ROW_HEIGHT * (down + 1),
        annotations=boxes,
        xaxis=hidden | {"range": [-0.5 - spare, across + 0.5 + spare]},
        yaxis=hidden | {"range": [down + 0.5, -0.5]},
        margin=figures.margin(),
    )


def _thinned(rules: Rules, most_items: int, largest_group: int) -> dict[Link, int]:
    """Best first, take each link unless it would crowd an item or merge groups into a tangle."""
    links: dict[Link, int] = {}
    degrees: Counter[int] = Counter()
    groups: dict[int, frozenset[int]] = {}
    for link, position in _links(rules).items():
        group = frozenset(link).union(*(groups.get(end, ()) for end in link))
        items = len(groups) + sum(end not in groups for end in link)
        crowded = max(degrees[end] for end in link) >= _MOST_LINKS_OF_AN_ITEM
        if not crowded and len(group) <= largest_group and items <= most_items:
            links[link] = position
            degrees.update(link)
            groups |= dict.fromkeys(group, group)
    return links


def _links(rules: Rules) -> dict[Link, int]:
    """Each two items on opposite sides of a rule, with the position of the first such rule."""
    links: dict[Link, int] = {}
    sides = zip(rules.antecedents.to_lists(), rules.consequents.to_lists(), strict=True)
    for position, (left, right) in enumerate(sides):
        for one, other in product(left, right):
            links.setdefault((one, other) if one < other else (other, one), position)
    return links


def _untangled(
    links: dict[Link, int], positions: dict[int, tuple[float, float]]
) -> dict[Link, int]:
    """`links` without those that would run behind a label, unless a group needs them to hold."""
    groups = len(components(links))
    for link in reversed(list(links)):
        if not in_view(*np.abs(np.subtract(positions[link[0]], positions[link[1]]))):
            rest = {other: rule for other, rule in links.items() if other != link}
            holding = components(rest)
            if len(holding) == groups and sum(map(len, holding)) == len(positions):
                links = rest
    return links


def _box(name: str, at: tuple[float, float], colours: tuple[str, str], pixels: float) -> Any:
    return {
        "x": at[0],
        "y": at[1],
        "xanchor": "center",
        "yanchor": "middle",
        "text": fitted(name, pixels * 12 / 11, 4),
        "font": {"size": 11},
        "showarrow": False,
        "bgcolor": colours[0],
        "bordercolor": colours[1],
        "borderpad": 4,
    }


def _item_hover(rules: Rules, item: int, links: dict[Link, int]) -> str:
    partners = [sum(link) - item for link in links if item in link]
    lines = [f"• {fitted(side_name(rules, [partner]), 260, 2)}" for partner in partners]
    return "<br>".join([hover_title(side_name(rules, [item])), "Linked here to:", *lines])


def _lines(rules: Rules, ends: list[Any]) -> list[dict[str, Any]]:
    """A line for each rule, thicker for a higher lift, and a dot on it that has the hover."""
    lifts = rules["lift"].to_numpy()
    widths = (1.2 + 3 * figures.lift_colours(lifts)[0]).round(1).tolist()
    lines = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": [start[0], end[0]],
            "y": [start[1], end[1]],
            "line": {"width": width, "color": colour, "dash": "solid" if lift > 1 else "dot"},
            "opacity": 0.6,
            "hoverinfo": "skip",
        }
        for (start, end, colour), width, lift in zip(ends, widths, lifts, strict=True)
    ]
    starts, stops = np.array([(start, end) for start, end, _ in ends]).transpose(1, 0, 2)
    # A long link can cross a short one at its middle, so its dot stands short of that.
    along = np.where(np.abs(stops - starts)[:, 1:] > 1, 0.35, 0.5)
    middles = starts + along * (stops - starts)
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": middles[:, 0].tolist(),
        "y": middles[:, 1].tolist(),
        "marker": {"size": 14, "opacity": 0},
        "hovertext": rule_hovers(rules),
        "hoverinfo": "text",
    }
    return [*lines, dots]
