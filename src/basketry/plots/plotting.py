"""The report's charts as Plotly figures, for a notebook."""

from typing import Any

from basketry.core.itemsets import Itemsets
from basketry.core.rules import Rules
from basketry.core.thresholds import whole_number
from basketry.errors import BasketryError, require_choice
from basketry.plots.charts import frequencies, scatter
from basketry.plots.figures import MUTED, WIDE, Chart
from basketry.plots.leading import Selection
from basketry.plots.matrix import matrix
from basketry.plots.network import network
from basketry.plots.trends import is_trend, trend_chart
from basketry.reading.reader import as_baskets

# Kind: (what draws it, its title, the greatest `top`)
_KINDS: dict[str, tuple[Any, str, int]] = {
    "network": (network, "What goes together", 100),
    "scatter": (scatter, "How common, and how reliable", 50_000),
    "matrix": (matrix, "The lift of the leading pairs", 16),
    "frequencies": (frequencies, "The commonest items", 200),
    "trend": (trend_chart, "How often each rule holds", 24),
}
_RULES = "rules, as discover() or mine_rules() make them"
_SOURCES = {"frequencies": "the baskets", "trend": "the table that trend() makes"}
_TITLE_HEIGHT = 70
_PADDING = 20


def plot(source: Any, kind: str | None = None, *, top: int | None = None) -> Any:
    """A Plotly figure of rules, of baskets or of a trend.

    Args:
        source: `Rules`; the table that `trend` gives; or for "frequencies", `Baskets` or anything
            that `basketry.read` takes.
        kind: "network" (the default for rules), "scatter", "matrix", "frequencies" or "trend".
        top: The most to draw: items of a network (36), rules of a scatter (1,000), rows and
            columns of a matrix (12), bars (15), or rules of a trend (6).
    """
    if isinstance(source, Itemsets):
        raise BasketryError("Itemsets have no plot. Plot itemsets.rules(), or the baskets.")
    of_rules, of_trend = isinstance(source, Rules), is_trend(source)
    usual = "network" if of_rules else "trend" if of_trend else "frequencies"
    require_choice("kind", kind := usual if kind is None else kind, _KINDS)
    if _SOURCES.get(kind, _RULES) != _SOURCES.get(usual, _RULES):
        raise BasketryError(f"For `kind={kind!r}`, give {_SOURCES.get(kind, _RULES)}.")
    draw, title, most = _KINDS[kind]
    if top is not None and whole_number(top, "top", least=2) > most:
        raise BasketryError(f"`top=` can be at most {most:,} for `kind={kind!r}`; got {top}.")
    limit = {} if top is None else {"top": int(top)}
    drawn = Selection(source) if of_rules else source if of_trend else as_baskets(source)
    return _titled(draw(drawn, **limit), title)


def _titled(chart: Chart, title: str) -> Any:
    """The chart as a figure that stands alone, with the words that the page puts around it."""
    from plotly.graph_objects import Figure  # slow to import, and the report does without it

    layout = chart.figure["layout"]
    margin = {side: pixels + _PADDING for side, pixels in layout["margin"].items()}
    alone = {
        "template": "none",
        # In the layout, and not in a config, this goes wherever the figure is shown or saved.
        "modebar": {"remove": ["sendChartToCloud"]},
        "width": WIDE + 2 * _PADDING,
        "height": layout["height"] + _TITLE_HEIGHT + 2 * _PADDING,
        "margin": margin | {"t": margin["t"] + _TITLE_HEIGHT},
        "title": {
            "text": f"<b>{title}</b>",
            "subtitle": {"text": chart.caption, "font": {"color": MUTED}},
            "x": 0.02,
            "y": 1,
            "yanchor": "top",
            "pad": {"t": _PADDING},
        },
    }
    return Figure(chart.figure["data"], layout | alone)
