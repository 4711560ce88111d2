import io

import numpy as np
import openpyxl
import polars as pl
import pytest

import basketry as bk
from basketry.core.conditions.filtering import rows_passing
from basketry.errors import NoBasketsError


def _filtered(frame, condition):
    return np.flatnonzero(rows_passing(condition, len(frame), frame.get_column)).tolist()


def _read(source, where):
    try:
        baskets = bk.read(source, basket="row", item="row_item", quantity="", where=where)
    except NoBasketsError:
        return []
    return sorted(map(int, baskets.items))


@pytest.fixture(scope="session")
def filtered():
    """The rows of a frame that pass a condition given to `filter`."""
    return _filtered


@pytest.fixture(scope="session")
def everywhere(tmp_path_factory):
    """The rows of a frame that pass a condition, once every source and caller has agreed."""
    folder = tmp_path_factory.mktemp("sources")

    def passing(frame, condition, workbook=True):
        frame = frame.with_columns(row=pl.row_index(), row_item=pl.row_index())
        pandas = frame.to_pandas(
            use_pyarrow_extension_array=pl.Int64 in frame.dtypes and not workbook
        )
        frame.write_csv(folder / "polars.csv")
        pandas.to_csv(folder / "pandas.csv", index=False)
        frame.write_parquet(folder / "data.parquet")
        files = ["polars.csv", "pandas.csv", "data.parquet"]
        if workbook:  # it holds no infinity, nor a number of more than 15 digits
            book = openpyxl.Workbook()
            for row in [frame.columns, *frame.fill_nan(None).rows()]:
                book.active.append(row)
            book.save(folder / "data.xlsx")
            files.append("data.xlsx")
        cells = pl.read_csv(io.StringIO(frame.write_csv()), infer_schema=False)
        found = {
            **{name: _read(folder / name, condition) for name in files},
            "polars": _read(frame, condition),
            "pandas": _read(pandas, condition),
            "filter on text": _filtered(cells, condition),
        }
        rows = _filtered(frame, condition)
        assert found == dict.fromkeys(found, rows)
        return rows

    return passing
