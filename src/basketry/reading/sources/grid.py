"""The cells of a text file or a worksheet, below its title and header."""

from basketry.errors import NoBasketsError
from basketry.reading.detect.headers import find_heading
from basketry.reading.options import ReadOptions, log
from basketry.reading.table import Table


class GridTable(Table):
    """`head` has the leading rows as trimmed text."""

    is_text = True

    def __init__(
        self, source: str, head: list[list[str]], separator: str | None, options: ReadOptions
    ) -> None:
        if not any(map(any, head)):
            raise NoBasketsError(f"{source} is empty. Export it again, or check the name.")
        self._head, self._heading = head, (heading := find_heading(head, options, separator))
        if titles := [" ".join(row).strip() for row in head[: heading.start] if any(row)]:
            log.info(f"Skipped the title above the data: {' / '.join(titles)[:200]!r}.")
        super().__init__(source, heading.names)
        self.has_header, self.labelling = heading.has_header, heading.labelling
        self.has_attributes = heading.has_attributes
        self.options = {} if self.has_header else {"header": False}

    def peek(self) -> list[list[str]]:
        header = self._head[self._heading.start] if self.has_header else None
        return [row for row in self._head[self._heading.end :] if any(row) and row != header]
