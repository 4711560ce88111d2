"""Fill the report's template. Its text, style and scripts are in assets/."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from basketry.core.baskets import Baskets
from basketry.core.rules import Rules
from basketry.output.display import counted, printable
from basketry.plots import charts
from basketry.plots.figures import NARROW, WIDE, Chart
from basketry.plots.labels import share
from basketry.plots.leading import MOST_RULES, Selection
from basketry.plots.matrix import matrix
from basketry.plots.network import network
from basketry.web import account, glossary
from basketry.web.findings import main_findings
from basketry.web.payload import rules_json, script_text

_ASSETS = files("basketry.web") / "assets"
_SCRIPTS = ("rules.js", "table.js", "search.js")


def render(rules: Rules, baskets: Baskets | None, title: str) -> list[bytes]:
    """The page, in parts. Plotly comes last, so that the text shows while it loads."""
    selection = Selection(rules)
    drawn = _charts(selection, baskets)
    page = _template().render(
        title=printable(title),
        rules=rules,
        selection=selection,
        most_rules=MOST_RULES,
        families=main_findings(selection, baskets),
        definitions=glossary.definitions(rules),
        baskets=baskets,
        source=account.source(baskets),
        period=account.period(baskets),
        data_facts=account.data_facts(baskets, rules.basket_count),
        line_facts=account.line_facts(baskets),
        reading_settings=account.reading_settings(baskets),
        rule_settings=account.rule_settings(rules),
        charts=drawn,
        style=_asset("report.css"),
        scripts=[_asset(name) for name in _SCRIPTS],
        rules_json=Markup(rules_json(selection.held, len(rules))),
    )
    parts = [page.encode(errors="replace")]  # a file's name may not be valid Unicode
    if drawn:
        figures = script_text(json.dumps(drawn, ensure_ascii=False, separators=(",", ":")))
        parts += [
            f'<script type="application/json" id="figures">{figures}</script>'.encode(),
            b"\n<script>",
            (files("plotly") / "package_data" / "plotly.min.js").read_bytes(),
            f"</script>\n<script>{_asset('charts.js')}</script>".encode(),
        ]
    return [*parts, b"\n</body>\n</html>\n"]


def _charts(selection: Selection, baskets: Baskets | None) -> dict[str, dict[int, Chart]]:
    """Each chart, by the least width that it is laid out for."""
    drawn = {}
    widths = WIDE, NARROW
    if len(selection.held):
        drawn["network"] = {width: network(selection, width=width) for width in widths}
        drawn["scatter"] = {NARROW: charts.scatter(selection)}
        drawn["matrix"] = {width: matrix(selection, width=width) for width in widths}
    if baskets is not None and len(baskets.sets.codes):
        drawn["frequencies"] = {width: charts.frequencies(baskets, 10, width) for width in widths}
    return drawn


@cache
def _asset(name: str) -> Markup:
    return Markup((_ASSETS / name).read_text("utf-8"))


@cache
def _template() -> Any:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "counted": counted,
        "printable": printable,
        "share": share,
        "commas": "{:,}".format,
    }
    return environment.from_string(str(_asset("report.html.jinja")))
