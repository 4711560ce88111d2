"""Which sheet of a workbook holds the data."""

from collections.abc import Mapping

from basketry.reading.detect.headers import Row, header_by_name
from basketry.reading.detect.questions import Choice, question
from basketry.reading.options import ReadOptions


def sheet_with_data(
    sheets: Mapping[str, tuple[list[Row], int]], source: str, options: ReadOptions
) -> str:
    """The one with a fitting header, or else the one beside which the rest are just notes.

    `sheets` has the leading rows of each, and its number of cells.
    """
    largest = max(size for _, size in sheets.values())
    fitting = [
        name for name, (head, _) in sheets.items() if header_by_name(head, options) is not None
    ] or [name for name, (_, size) in sheets.items() if 4 * size > largest]
    if len(fitting) > 1:
        choices = [Choice({"sheet": name}) for name in fitting]
        raise question(f"{source} has data on {len(fitting)} sheets.", choices)
    return fitting[0]
