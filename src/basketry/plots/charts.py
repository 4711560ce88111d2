"""The scatter of rules and the bars of item frequencies."""

import numpy as np

from basketry.core.baskets import Baskets
from basketry.core.rules import Rules
from basketry.output.display import counted
from basketry.plots import figures
from basketry.plots.figures import ACCENT, GRID, MUTED, WIDE, Chart, label_axis, margin
from basketry.plots.labels import fitted, hover_title, rule_hovers, share, widest
from basketry.plots.leading import Selection

_ROW_HEIGHT = 32


def scatter(selection: Selection, top: int = 1_000) -> Chart:
    """A dot for each of the `top` rules: support across, confidence up and lift as colour."""
    rules, held = selection.rules, selection.simplest_first
    shown = held.head(top) if top <= len(held) else rules.best(top)
    shown = shown.filter(shown.counts["count"] > 0)  # a recounted rule may have no baskets
    if len(shown) == 0:
        return figures.empty_chart("There are no rules to draw.")
    shown = shown.take(np.argsort(shown["lift"].to_numpy(), kind="stable"))  # the darkest on top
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
    axis = {"gridcolor": GRID, "zeroline": False, "ticklabelstandoff": 4}
    across = {**axis, "title": {"text": "Support: share of all baskets"}, "tickformat": ".3~p"}
    if support.max() > 8 * support.min():
        ticks = figures.round_ticks(support.min() * 0.8, support.max() * 1.2)
        across |= {"type": "log", "tickvals": ticks}
    up = {
        "title": {"text": "Confidence: how often the rule holds", "standoff": 10},
        "tickformat": ".3~p",
        "automargin": True,
    }
    leading = f"the leading {len(shown):,} of " if len(shown) < len(rules) else ""
    return figures.chart(
        [dots],
        f"Shows {leading}{counted(len(rules), 'rule')}.",
        470,
        xaxis=across,
        yaxis={**axis, **up, "range": _confidence_range(shown)},
        coloraxis=colours,
        margin=margin(66, 14, 10, 40 + figures.COLOUR_BAR_HEIGHT),
    )


def _confidence_range(rules: Rules) -> list[float]:
    """Around the dots, but never so far that the axis shows less than 0% or more than 100%."""
    confidence = rules["confidence"].to_numpy()
    spare = max(0.1 * float(np.ptp(confidence)), 0.02)
    return [max(confidence.min().item() - spare, 0), min(confidence.max().item() + spare, 1.001)]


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
        "The share of baskets that hold each. "
        f"Shows {len(codes):,} of {counted(len(counts), 'item')}.",
        _ROW_HEIGHT * len(codes) + 8,
        bargap=0.45,
        xaxis={"visible": False, "fixedrange": True},
        yaxis=label_axis(labels, autorange="reversed"),
        margin=margin(widest(labels) + 12, 44, 4, 4),
    )
