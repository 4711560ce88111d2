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
from basketry.reading.reader import read

# Kind: (what draws it, its title, the greatest `top`)
_KINDS: dict[str, tuple[Any, str, int]] = {
    "network": (network, "What goes together", 100),
    "scatter": (scatter, "How common, and how reliable", 50_000),
    "matrix": (matrix, "The lift of the leading pairs", 16),
    "frequencies": (frequencies, "The commonest items", 200),
}
_TITLE_HEIGHT = 70
_PADDING = 20


def plot(source: Any, kind: str | None = None, *, top: int | None = None) -> Any:
    """A Plotly figure of rules or of baskets.

    Args:
        source: `Rules`; or for "frequencies", `Baskets` or anything that `basketry.read` takes.
        kind: "network" (the default for rules), "scatter", "matrix" or "frequencies".
        top: The most to draw: items of a network (36), rules of a scatter (1,000), rows and
            columns of a matrix (12), or bars (15).
    """
    if isinstance(source, Itemsets):
        raise BasketryError("Itemsets have no plot. Plot itemsets.rules(), or the baskets.")
    of_rules = isinstance(source, Rules)
    kind = ("network" if of_rules else "frequencies") if kind is None else kind
    require_choice("kind", kind, _KINDS)
    if of_rules == (kind == "frequencies"):
        needed = "the baskets" if of_rules else "rules, as discover() or mine_rules() make them"
        raise BasketryError(f"For `kind={kind!r}`, give {needed}.")
    draw, title, most = _KINDS[kind]
    if top is not None and whole_number(top, "top", least=2) > most:
        raise BasketryError(f"`top=` can be at most {most:,} for `kind={kind!r}`; got {top}.")
    limit = {} if top is None else {"top": int(top)}
    return _titled(draw(Selection(source) if of_rules else read(source), **limit), title)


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
