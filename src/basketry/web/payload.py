"""The rules as JSON, for the page's search, table and download."""

import json
from typing import Any

import polars as pl

from basketry.core.column_specs import spec_of
from basketry.core.list_columns import code_column
from basketry.core.rules import Rules
from basketry.output.display import printable
from basketry.web import glossary
from basketry.web.findings import compact_sides


def rules_json(held: Rules, total: int) -> str:
    """`held`, the page's share of `total` rules, column by column. `assets/rules.js` reads it."""
    used, sides = compact_sides(held)
    names = [str(held.vocabulary.labels[code]) for code in used]
    measures = [name for name in held.columns if name not in sides]
    side_counts = [name for name in held.counts if name not in measures]
    table = pl.DataFrame(
        {name: code_column(side) for name, side in sides.items()}
        | {name: _for_json(held[name]) for name in (*measures, *side_counts)}
    )
    about = {
        "total": total,
        "basketCount": held.basket_count,
        # `discover` gives one rule for a pair, which stands for both directions.
        "pairsGoBothWays": "alpha" in held.options,
        "names": names,
        "shownNames": {
            code: shown for code, name in enumerate(names) if (shown := printable(name)) != name
        },
        "columns": [_describe(held, name) for name in held.columns],
    }
    values = table.select(pl.all().implode()).write_ndjson()
    return script_text(f'{{"about":{json.dumps(about, ensure_ascii=False)},"values":{values}}}')


def script_text(text: str) -> str:
    """JSON that can stand inside a script element: with no "<", nothing in it can end that."""
    return text.replace("<", "\\u003c")


def _for_json(column: pl.Series) -> pl.Series:
    """JSON has no infinity, so a column with one goes as text."""
    if column.dtype.is_float() and column.is_infinite().any():
        return column.fill_nan(None).cast(pl.String).str.replace("inf", "Infinity")
    return column


def _describe(rules: Rules, name: str) -> dict[str, Any]:
    return {
        "name": name,
        "heading": glossary.heading(name),
        "meaning": spec_of(name).meaning,
        "kind": _kind(rules, name),
        "shown": spec_of(name).in_report,
        "highestIsBest": spec_of(name).highest_is_best,
    }


def _kind(rules: Rules, name: str) -> str:
    if name in rules.sets:
        return "items"
    return spec_of(name).format if rules[name].dtype.is_numeric() else "text"
