"""One row of a result."""

from collections.abc import KeysView
from types import SimpleNamespace
from typing import Any

from basketry.output.display import encodable


class Record(SimpleNamespace):
    """Fields by name: `rule.lift` and `rule["lift"]` both work, and so does `dict(rule)`."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __repr__(self) -> str:
        return encodable(super().__repr__())

    def keys(self) -> KeysView[str]:
        return vars(self).keys()
