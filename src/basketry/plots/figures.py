"""What the charts share. A figure is a plain dict, because Plotly's objects are slow to build."""

import math
from typing import Any, NamedTuple

import numpy as np

from basketry.kernels.support.arrays import Floats
from basketry.plots.labels import FONT_SIZE

#: The least widths, in pixels, that a chart is laid out for. It may be stretched.
WIDE, NARROW = 860, 310
COLOUR_BAR_HEIGHT = 76

INK, MUTED, GRID, ACCENT = "#1d2733", "#55606e", "#e7e9ec", "#14706e"
_ABOVE_CHANCE = ("#d5ece6", "#6dbbb0", "#1b7c7e", "#123a5a")
_BELOW_CHANCE = "#d9822b"
_ROUND_NUMBERS = [step * 10.0**power for power in range(-9, 10) for step in (1, 2, 5)]


class Chart(NamedTuple):
    #: Plotly's `data` and `layout`.
    figure: dict[str, Any]
    #: How much of the result the chart shows, in plain text.
    caption: str


def chart(traces: list[dict[str, Any]], caption: str, height: float, **layout: Any) -> Chart:
    shared = {
        "height": round(height),
        "font": {"family": "Arial, Helvetica, sans-serif", "size": FONT_SIZE, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "showlegend": False,
        "hovermode": "closest",
        "hoverlabel": {
            "bgcolor": "white",
            "bordercolor": MUTED,
            "font": {"color": INK},
            "align": "left",
        },
    }
    return Chart({"data": traces, "layout": shared | layout}, caption)


def empty_chart(message: str) -> Chart:
    hidden = {"visible": False}
    return chart([], message, 40, xaxis=hidden, yaxis=hidden, margin=margin())


def margin(left: float = 0, right: float = 0, top: float = 0, bottom: float = 0) -> dict[str, int]:
    return {"l": round(left), "r": round(right), "t": round(top), "b": round(bottom)}


def label_axis(labels: list[str], **more: Any) -> dict[str, Any]:
    """Labels at 0, 1, 2 and so on. As categories, Plotly would merge or parse them."""
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "ticks": "",
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "ticklabelstandoff": 6,
        **more,
    }


def round_ticks(low: float, high: float, most: int = 6) -> list[float]:
    """Round values from `low` to `high`, for a logarithmic scale."""
    ticks = [tick for tick in _ROUND_NUMBERS if low <= tick <= high]
    if len(ticks) < 3:
        inside = np.geomspace(low, high, 7)[1::2]
        ticks = sorted({float(f"{tick:.2g}") for tick in inside})
    return ticks[:: math.ceil(len(ticks) / most)]


def lift_colours(
    lifts: Floats, palette: tuple[str, ...] = _ABOVE_CHANCE
) -> tuple[Floats, dict[str, Any]]:
    """A shade from 0 to 1 for each lift, and their colour axis: orange below 1, green above."""
    lifts = np.maximum(lifts, 0.01)
    low, high = min(float(lifts.min()), 1), max(float(lifts.max()), 1.5)
    if lifts.min() > 2 and high > 1.2 * lifts.min():
        low = float(lifts.min())  # far from chance, the colours go to telling rules apart

    def shade(lift: Any) -> Any:
        return np.log(np.divide(lift, low)) / math.log(high / low)

    chance = max(float(shade(1)), 0)
    stops = zip(np.linspace(chance, 1, len(palette)).tolist(), palette, strict=True)
    ticks = round_ticks(low, high, most=5)
    return shade(lifts), {
        "cmin": 0,
        "cmax": 1,
        "colorscale": ([[0, _BELOW_CHANCE]] if chance else []) + [list(stop) for stop in stops],
        "colorbar": {
            "title": {"text": "Lift", "side": "bottom"},
            "tickvals": shade(ticks).tolist(),
            "ticktext": [f"{tick:,g}×" for tick in ticks],
            "tickangle": 0,
            "orientation": "h",
            "lenmode": "pixels",
            "len": 230,
            "thickness": 10,
            "outlinewidth": 0,
            "x": 1,
            "xanchor": "right",
            "yref": "container",
            "y": 0,
            "yanchor": "bottom",
        },
    }
