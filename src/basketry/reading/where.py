"""The option `where`: a condition on the columns of a table."""

from collections.abc import Mapping

from basketry.core.cells.column import Column
from basketry.core.conditions.errors import ConditionError, explained
from basketry.kernels.support.arrays import Bools
from basketry.reading.options import ReadOptions
from basketry.reading.table import Table

_ADVICE = "Put a value in 'single quotes', and a name with spaces in \"double\" ones."


class Condition:
    def __init__(self, where: str, table: Table, options: ReadOptions) -> None:
        from basketry.core.conditions.evaluation import TextCondition  # sqlglot is slow to import

        def find(name: str) -> None:
            if name not in self._named:
                self._named[name] = table.find(name, "where", _ADVICE)

        self._named: dict[str, int] = {}
        self._formats = table.formats(options)
        self._condition = TextCondition(where, "`where=`", find, aggregates=False)
        #: The positions in the table of the columns that it names.
        self.positions = list(dict.fromkeys(self._named.values()))
        if not self.positions:
            with explained("`where=`", where):
                raise ConditionError("it names no column")

    def passes(self, columns: Mapping[int, Column]) -> Bools:
        """For each row, whether it meets the condition."""
        row_count = len(columns[self.positions[0]].codes)
        return self._condition.passes(
            row_count, lambda name: columns[self._named[name]], self._formats
        )
