"""Tables for a terminal or a notebook."""

import io
import subprocess
import sys
from datetime import datetime

import polars as pl
import pytest

import basketry as bk
from basketry.core.column_specs import SPECS
from basketry.output.columns import ColumnSpec
from basketry.output.display import View


def test_a_column_with_no_spec_is_shown_as_it_is():
    table = pl.DataFrame(
        {
            "customer": [17850],
            "share": [1200.5],
            "confidence": pl.Series([4.1], dtype=pl.Float32),
            "top_p": [0.0],
            "when": [datetime(2010, 12, 1, 8, 26)],
        }
    )
    cells = View("Orders", table).to_text().splitlines()[-1].split()
    assert cells == ["17850", "1200.5", "4.1", "0", "2010-12-01", "08:26:00"]


def test_specs_set_formats_and_displace_columns():
    specs = {"a": ColumnSpec("count"), "b": ColumnSpec("share", displaces=("c",))}
    view = View("", pl.DataFrame({"a": [17850], "b": [0.25], "c": [777]}), specs=specs)
    assert view.to_text().splitlines()[-1].split() == ["17,850", "25.0%"]
    assert "777" not in view.to_html()


def test_a_p_value_that_underflows_prints_as_a_bound():
    view = View("", pl.DataFrame({"p_value": [0.0, 5e-324, 2e-200, 0.5]}), specs=SPECS)
    assert view.to_text().split()[-4:] == ["<1e-300", "<1e-300", "2e-200", "0.50"]
    rules = bk.mine_rules([["a", "b"], ["c"]] * 2000, min_count=1).with_measures("fisher_p")
    assert rules["fisher_p"].max() == 0
    assert repr(rules).endswith("<1e-300")
    assert "&lt;1e-300" in rules._repr_html_()


def test_only_a_spec_makes_the_lowest_the_best():
    rules = bk.mine_rules([["a", "b"]], min_count=1).with_columns(top_p=[1, 2], p_value=[0.2, 0.1])
    assert rules.sort("top_p")["top_p"].to_list() == [2, 1]
    assert rules.sort("p_value")["p_value"].to_list() == [0.1, 0.2]


def test_loaded_findings_print_the_same_without_analysis(shop, tmp_path):
    findings = bk.discover(shop)
    findings.write(tmp_path / "findings.parquet")
    script = (
        "import sys, basketry as bk; print(bk.load(sys.argv[1])._repr_html_());"
        "print('basketry.analysis' in sys.modules)"
    )
    command = [sys.executable, "-X", "utf8", "-c", script, tmp_path / "findings.parquet"]
    printed = subprocess.check_output(command, encoding="utf-8")
    assert printed.splitlines() == [findings._repr_html_(), "False"]
    assert ">lift<" not in printed


@pytest.mark.parametrize(("encoding", "coffee"), [("cp1252", "café"), ("ascii", r"caf\xe9")])
def test_everything_prints_in_a_narrow_encoding(encoding, coffee, monkeypatch):
    baskets = bk.read([["café", "茶"], ["café", "茶"], ["café"]])
    for shown in (
        bk.mine_rules(baskets, min_count=1),
        bk.mine_itemsets(baskets, min_count=1),
        bk.explain(baskets, min_count=1),
        baskets.summary(),
    ):
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
        print(shown, flush=True)
        printed = sys.stdout.buffer.getvalue().decode(encoding)
        assert coffee in printed
        assert r"\u8336" in printed
        assert r"\u2500" not in printed
