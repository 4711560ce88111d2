"""A panel for each rule of a trend: its confidence with an interval, beside what chance gives."""

from typing import Any

import polars as pl

from basketry.output.display import counted
from basketry.plots import figures
from basketry.plots.figures import ACCENT, GRID, MUTED, WIDE, Chart, label_axis, margin
from basketry.plots.labels import fitted, share

_NEEDED = {"antecedent", "consequent", "confidence", "confidence_low", "confidence_high"}
_NEEDED |= {"expected_confidence", "count", "antecedent_count"}
_PANEL_HEIGHT = 210
_ABOVE_PANEL, _BELOW_PANEL = 30, 50
_MOST_VALUES = 24  # of a column such as the store; periods are all drawn


def is_trend(source: Any) -> bool:
    return isinstance(source, pl.DataFrame) and set(source.columns) >= _NEEDED


def trend_chart(table: pl.DataFrame, top: int = 6) -> Chart:
    """The first `top` rules of the table that `trend` gives."""
    by = table.columns[2]
    table = table.rename({by: "where"}).filter(pl.col("where").is_not_null())
    rules = table.partition_by("antecedent", "consequent", maintain_order=True)
    if not rules:
        return figures.empty_chart("There are no rules to draw.")
    shown, is_time = rules[:top], table["where"].dtype in (pl.Date, pl.Datetime)
    height, traces = _PANEL_HEIGHT * len(shown), []
    layout: dict[str, Any] = {"annotations": []}
    for panel, rows in enumerate(shown):
        title = " → ".join(" + ".join(map(str, side)) for side in rows.row(0)[:2])
        if not is_time:
            rows = rows.filter(
                pl.col("antecedent_count").rank("ordinal", descending=True) <= _MOST_VALUES
            )
        number = str(panel + 1) if panel else ""
        axes = {"xaxis": f"x{number}", "yaxis": f"y{number}"}
        traces += [trace | axes for trace in _traces(rows, is_time)]
        ceiling = 1 - (panel * _PANEL_HEIGHT + _ABOVE_PANEL) / height
        floor = 1 - ((panel + 1) * _PANEL_HEIGHT - _BELOW_PANEL) / height
        labels = [fitted(str(each), 60) for each in rows["where"]]
        across = {"type": "date", "showgrid": False} if is_time else label_axis(labels)
        layout[f"xaxis{number}"] = across | {"anchor": axes["yaxis"]}
        layout[f"yaxis{number}"] = {
            "anchor": axes["xaxis"],
            "domain": [floor, ceiling],
            "rangemode": "tozero",
            "tickformat": ".3~p",
            "gridcolor": GRID,
            "zerolinecolor": MUTED,
        }
        place = {"x": 0, "y": ceiling, "xref": "paper", "yref": "paper", "showarrow": False}
        heading = {
            "text": f"<b>{fitted(title, WIDE - 120)}</b>",
            "xanchor": "left",
            "yanchor": "bottom",
        }
        layout["annotations"].append(place | heading)
    caption = (
        f"Confidence by {fitted(by, 160)}, with 95% intervals. Grey is what chance would give."
    )
    if len(shown) < len(rules):
        caption += f" Shows {len(shown)} of {counted(len(rules), 'rule')}."
    if not is_time and len(rules[0]) > _MOST_VALUES:
        caption += f" Shows the busiest {_MOST_VALUES} of {len(rules[0]):,}."
    return figures.chart(traces, caption, height, margin=margin(40, 10), **layout)


def _traces(rows: pl.DataFrame, is_time: bool) -> list[dict[str, Any]]:
    across = rows["where"].cast(pl.String).to_list() if is_time else list(range(len(rows)))
    shared = {"type": "scatter", "x": across, "mode": "lines+markers" if is_time else "markers"}
    confidence = rows["confidence"]
    chance = {
        "y": rows["expected_confidence"].to_list(),
        "line": {"color": MUTED, "dash": "dot", "width": 1.5},
        "marker": {"symbol": "line-ew-open", "color": MUTED, "size": 10},
        "hoverinfo": "skip",
    }
    observed = {
        "y": confidence.to_list(),
        "error_y": {
            "array": (rows["confidence_high"] - confidence).to_list(),
            "arrayminus": (confidence - rows["confidence_low"]).to_list(),
            "thickness": 1,
            "width": 0,
        },
        "marker": {"color": ACCENT, "size": 7 if len(rows) <= 60 else 3},
        "hovertext": [_hover(row) for row in rows.iter_rows(named=True)],
        "hoverinfo": "text",
    }
    return [shared | chance, shared | observed]


def _hover(row: dict[str, Any]) -> str:
    if row["confidence"] is None:
        return ""
    return (
        f"<b>{fitted(str(row['where']), 260)}</b><br>{row['count']:,} of "
        f"{counted(row['antecedent_count'], 'basket')}: {share(row['confidence'])} "
        f"({share(row['confidence_low'])} to {share(row['confidence_high'])})<br>"
        f"Chance would give {share(row['expected_confidence'])}"
    )
