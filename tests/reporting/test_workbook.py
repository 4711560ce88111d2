"""The XLSX output, read back with another library."""

from datetime import date, datetime
from decimal import Decimal

import openpyxl
import polars as pl
import pytest

import basketry as bk
from basketry.core.column_specs import SPECS
from basketry.output.writers import write_table


@pytest.fixture
def written(tmp_path):
    def write(table, specs=SPECS):
        write_table(pl.DataFrame(table), tmp_path / "table.xlsx", specs=specs)
        return openpyxl.load_workbook(tmp_path / "table.xlsx")["Results"]

    return write


def test_rules_are_fit_to_forward(shop, tmp_path):
    rules = bk.mine_rules(shop, min_support="3%", min_confidence=0.6)
    rules.write(tmp_path / "rules.xlsx")
    book = openpyxl.load_workbook(tmp_path / "rules.xlsx")
    sheet = book["Results"]
    header, *rows = sheet.values
    assert list(header) == rules.columns
    assert all(cell.font.bold for cell in sheet[1])
    assert sheet.freeze_panes == "A2"
    assert sheet.auto_filter.ref == f"A1:F{len(rules) + 1}"
    assert [row[0] for row in rows] == [", ".join(rule.antecedent) for rule in rules.sort()]
    assert [row[5] for row in rows] == pytest.approx(rules.sort()["lift"].to_list(), rel=1e-14)
    formats = ["@", "@", "#,##0", "0.0%", "0.0%", "#,##0.00"]
    assert [cell.number_format for cell in sheet[2]] == formats
    assert sheet.column_dimensions["A"].width > max(len(row[0]) for row in rows)
    settings = dict(book["Settings"].values)
    assert (settings["baskets"], settings["min_support"]) == (str(len(shop)), "3%")
    assert "min_lift" not in settings


def test_large_numbers_have_room_and_small_ones_show(written):
    sheet = written(
        {"money": [-123456789012.5, 1.0], "support": [0.5, 0.000012], "p_value": [0.0, 1.0]}
    )
    assert sheet.column_dimensions["A"].width > len("-123,456,789,012.50")
    assert [cell.number_format for cell in sheet[2][:2]] == ["#,##0.00", "0.0000%"]


def test_a_p_value_that_underflows_shows_as_a_bound(written):
    cells = written({"p_value": [0.0, 5e-324, 1e-200, None]})["A"][1:4]
    assert [cell.value for cell in cells] == [0, 0, 1e-200]
    positive, _, zero = cells[0].number_format.split(";")
    assert (positive, zero) == ("0.0E+00", '"<1E-300"')


def test_columns_with_no_spec_stay_as_they_are(written):
    moment = datetime(2010, 12, 1, 8, 26)
    columns = {
        "customer": ([17850], 17850, "0"),
        "invoice": ([536365000001.0], 536365000001, "0"),
        "confidence": (pl.Series([4.1], dtype=pl.Float32), 4.1, "General"),
        "price": ([Decimal("2.55")], 2.55, "General"),
        "when": ([moment], moment, "yyyy-mm-dd hh:mm:ss"),
        "zoned": (
            pl.Series([moment]).dt.replace_time_zone("Asia/Tokyo"),
            moment,
            "yyyy-mm-dd hh:mm:ss",
        ),
        "at": ([moment.time()], moment.time(), "hh:mm:ss"),
        "born": ([date(1850, 1, 2)], "1850-01-02", "@"),
    }
    row = written({name: column[0] for name, column in columns.items()}, specs=None)[2]
    assert [(cell.value, cell.number_format) for cell in row] == [c[1:] for c in columns.values()]


def test_text_stays_text(written):
    texts = ["=1+2", "{=A1}", "mailto:nobody", "007", "<r><t>x</t></r>", "a & <b>"]
    cells = written({"item": texts})["A"][1:]
    assert [cell.value for cell in cells] == texts
    assert all(cell.data_type == "s" and cell.hyperlink is None for cell in cells)


def test_values_that_a_number_cell_cannot_hold(written):
    sheet = written(
        {
            "conviction": [float("inf"), float("nan"), 1.5],
            "item": [2**60, None, 7],
            "day": [date(2025, 3, 1), None, None],
        }
    )
    assert list(sheet.values)[1:] == [
        ("inf", str(2**60), datetime(2025, 3, 1)),
        (None, None, None),
        (1.5, "7", None),
    ]


def test_an_empty_result_keeps_its_header(shop, tmp_path):
    bk.mine_rules(shop, min_support=0.9).write(tmp_path / "none.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "none.xlsx")["Results"].values)
    assert rows == [("antecedent", "consequent", "count", "support", "confidence", "lift")]


def test_text_too_long_for_a_cell_is_refused(written):
    with pytest.raises(bk.BasketryError, match="32,767"):
        written({"item": ["x" * 40_000]})
