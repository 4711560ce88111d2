import logging

import openpyxl
import pytest

import basketry as bk


@pytest.fixture
def saved(tmp_path):
    """Write text, bytes or (as a workbook) rows to a file, and give its path."""

    def save(content, name=None, encoding="utf-8"):
        if isinstance(content, str | bytes):
            path = tmp_path / (name or "data.csv")
            path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
            return path
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in (content if isinstance(content, dict) else {"Data": content}).items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return save


@pytest.fixture
def baskets_of():
    """Read a source, and give its baskets as sorted lists."""
    return lambda source, **options: [sorted(each) for each in bk.read(source, **options)]


@pytest.fixture
def notes(caplog):
    """`notes.text` is what the library has said."""
    caplog.set_level(logging.INFO, "basketry")
    return caplog
