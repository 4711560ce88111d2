"""What the workbook reader does not tell: how far a sheet reaches, and which cells it loses.

That reader sets aside memory for the whole rectangle around a sheet's cells, and ends the process
if there is none. It also reads an error such as #N/A as an empty cell.
"""

import io
import posixpath
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, TypeVar
from xml.etree import ElementTree

import polars as pl

from basketry.errors import BasketryError
from basketry.output.display import counted
from basketry.reading.options import log
from basketry.reading.sources.storage import check_expansion
from basketry.runtime.threads import parallel_map

Loaded = TypeVar("Loaded")

_ANY_AREA_UP_TO, _MOST_AREA, _MOST_AREA_PER_CELL = 5_000_000, 200_000_000, 1000
# A cell past Y199999, and one past CV49999. Either corner makes an area that is always allowed.
_PAST_SAFE_CORNERS = (
    r"""r=["'](?:Z|[A-Z](?:[A-Z]|[2-9][0-9]{5}|[0-9]{7}))""",
    r"""r=["'](?:C[W-Z]|[D-Z][A-Z]|[A-Z]{3}|[A-Z]+(?:[5-9][0-9]{4}|[0-9]{6}))""",
)
_CHUNK_BYTES = 1 << 22
_SMALL_SHEET_BYTES = 1 << 24
_CELL = r"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+\d+)["']"""
_FILLED = _CELL + r"(?:[^>]*[^>/])?>\s*<[^/]"
_FORMULA = r"\s*<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*</(?:\w+:)?f>)\s*"
_LOST = {
    "an error such as #N/A": _CELL + r"""[^>]*\bt=["']e["']""",
    "a formula with no stored value": _CELL
    + r"""(?:\s+(?:s=["']\d+["']|t=["']n["']))*\s*>"""
    + rf"{_FORMULA}(?:<v\s*/>|<v></v>)?\s*</(?:\w+:)?c>",
}
_FAILURES = (KeyError, ElementTree.ParseError, zipfile.error, zlib.error, EOFError, RuntimeError)


class SheetFiles:
    """The sheets of an XLSX file. For any other workbook there are none."""

    def __init__(self, data: bytes, source: str) -> None:
        self._data, self._source = data, source
        self._members: dict[str, zipfile.ZipInfo] = {}
        self._lost: dict[str, tuple[Counter[str], dict[str, str]]] = {}
        self.hidden: set[str] = set()
        try:
            archive = zipfile.ZipFile(io.BytesIO(data))
            unpacked = sum(member.file_size for member in archive.infolist())
            check_expansion(source, len(data), unpacked, "Save the sheet as CSV.")
            if "content.xml" in archive.namelist():
                _check_open_document(archive.read("content.xml"), source)
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
            for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(
                ".//{*}sheet"
            ):
                fields = {name.rpartition("}")[2]: value for name, value in sheet.items()}
                path = posixpath.join("xl", targets[fields["id"]]).lstrip("/")
                self._members[fields["name"]] = archive.getinfo(posixpath.normpath(path))
                if fields.get("state", "visible") != "visible":
                    self.hidden.add(fields["name"])
        except _FAILURES:  # the workbook reader says what is wrong, if anything is
            pass

    def checked(self, name: str, load: Callable[[], Loaded]) -> Loaded:
        """`load()`, unless the sheet is too large for it."""
        if name not in self._members:
            return load()
        if self._plainly_fits(name):  # so the other checks can run beside the loading
            tasks: list[Callable[[], Any]] = [load, lambda: self._scan(name, measures=False)]
            loaded: Loaded = parallel_map(lambda task: task(), tasks)[0]
            return loaded
        self._scan(name, measures=True)
        return load()

    def _plainly_fits(self, name: str) -> bool:
        size = self._members[name].file_size
        if size <= _SMALL_SHEET_BYTES:
            return any(
                not any(chunk.str.contains(past).any() for chunk in self._chunks(name))
                for past in _PAST_SAFE_CORNERS
            )
        # A large sheet says truly how far it reaches.
        start = next(self._chunks(name), pl.Series([""]))
        corner = start.str.extract(r"""dimension ref=["'][A-Z]+\d+:([A-Z]+\d+)""").drop_nulls()
        return bool(len(corner)) and _area(corner) < min(size, _MOST_AREA)

    def _scan(self, name: str, measures: bool) -> None:
        counts, firsts = self._lost[name] = Counter(), {}
        corners, filled = [pl.Series(["A1"])], 0
        for chunk in self._chunks(name):
            if chunk.str.contains(r"""t=["']e["']|[<:]f[ >/]""").any():
                for kind, pattern in _LOST.items():
                    if found := int(chunk.str.count_matches(pattern).sum()):
                        counts[kind] += found
                        firsts.setdefault(kind, chunk.str.extract(pattern)[0])
            if measures and len(cells := chunk.str.extract_all(_FILLED).explode().drop_nulls()):
                filled += len(cells)
                corners.append(_farthest(cells.str.extract(r"""["']([A-Z]+\d+)""")))
        farthest = _farthest(pl.concat(corners))
        if _is_too_large(_area(farthest), filled):
            raise BasketryError(
                f"Sheet {name!r} of {self._source} has {counted(filled, 'filled cell')}, but "
                f"reaches to {' and '.join(farthest.unique(maintain_order=True))}, which is past "
                "the limit. Delete any stray cell there, or save the sheet as CSV."
            )

    def _chunks(self, name: str) -> Iterator[pl.Series]:
        """The sheet's XML, in parts that end with a row."""
        try:
            with zipfile.ZipFile(io.BytesIO(self._data)).open(self._members[name]) as file:
                rest = b""
                while chunk := file.read(_CHUNK_BYTES):
                    end = chunk.rfind(b"row>") + 1 or len(chunk)
                    yield pl.Series([(rest + chunk[:end]).decode("latin-1")])
                    rest = chunk[end:]
        except _FAILURES as error:
            raise BasketryError(f"Cannot read {self._source}: {error}. Save it again.") from None

    def warn_of_lost_cells(self, name: str) -> None:
        counts, firsts = self._lost.get(name, (Counter(), {}))
        for kind, count in counts.items():
            fix = " Open the workbook in a spreadsheet, and save it." * ("formula" in kind)
            log.warning(
                f"Read as empty {counted(count, 'cell')} with {kind}, from {firsts[kind]} of "
                f"sheet {name!r}.{fix}"
            )


def _check_open_document(content: bytes, source: str) -> None:
    """An ODS file says in a few bytes that an empty row or cell repeats a million times."""
    for sheet in content.decode("latin-1").split("<table:table ")[1:]:
        row = pl.first()
        filled = row.str.extract(r"(?s)^(.*)office:value-type")  # up to its last filled cell
        repeats = filled.str.extract_all(r'columns-repeated="\d+').list.eval(
            pl.element().str.extract(r"(\d+)").cast(pl.Float64)
        )
        rows = (
            pl.DataFrame({"row": sheet.split("<table:table-row")[1:]}, {"row": pl.String})
            .select(
                bottom=row.str.extract(r'^[^>]*rows-repeated="(\d+)')
                .cast(pl.Float64)
                .fill_null(1)
                .cum_sum(),
                width=filled.str.count_matches("<table:table-cell") + repeats.list.sum(),
                cells=row.str.count_matches("office:value-type"),
            )
            .drop_nulls()
        )
        if len(rows) and _is_too_large(
            rows.select(pl.max("bottom") * pl.max("width")).item(), int(rows["cells"].sum())
        ):
            raise BasketryError(
                f"A sheet of {source} has a cell far from all the others, which is past the "
                "limit. Delete that cell, or save the sheet as CSV."
            )


def _is_too_large(area: float, filled: int) -> bool:
    return area > min(max(_ANY_AREA_UP_TO, _MOST_AREA_PER_CELL * filled), _MOST_AREA)


def _farthest(cells: pl.Series) -> pl.Series:
    """Of some cells such as B7, one of those farthest to the right, and one of the lowest."""
    letters = cells.str.strip_chars_end("0123456789").str.pad_start(8)
    rightmost = cells.filter(letters == letters.max()).head(1)
    rows = cells.str.extract(r"(\d+)").cast(pl.Float64)
    return pl.concat([rightmost, cells.filter(rows == rows.max()).head(1)])


def _area(cells: pl.Series) -> int:
    """The size of the rectangle from A1 that holds these cells."""
    places = [re.split(r"(?<=[A-Z])(?=\d)", cell) for cell in cells]
    columns = (sum((ord(c) - 64) * 26**i for i, c in enumerate(name[::-1])) for name, _ in places)
    return max(columns) * max(int(row) for _, row in places)
