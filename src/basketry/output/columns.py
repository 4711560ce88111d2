"""Say how a column is to be shown, and turn what no format holds into text."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import polars as pl

#: A smaller p-value may have underflowed, so people are shown this bound instead.
LEAST_P_VALUE = 1e-300

#: "plain" leaves a value as it is. A "count" may be an estimate, which the report rounds.
Format: TypeAlias = Literal["plain", "count", "number", "share", "p_value"]


@dataclass(frozen=True)
class ColumnSpec:
    """What a column's type does not say about how to show it. Nothing is guessed from its name."""

    format: Format = "plain"
    #: In plain words, for someone who has never met the column.
    heading: str = ""
    meaning: str = ""
    highest_is_best: bool = True
    #: The columns that this one makes less useful, which a view leaves out to make room.
    displaces: tuple[str, ...] = ()
    #: Whether the report's table shows it. The download has every column.
    in_report: bool = True


#: Specs by column name. A column that has none is `PLAIN`.
Specs: TypeAlias = Mapping[str, ColumnSpec]
PLAIN = ColumnSpec()


def readable(column: pl.Series) -> pl.Series:
    """The column with text for the values, at any depth, that CSV and JSON have no form for."""
    if column.dtype == pl.Float32:  # by way of text, or 4.1 would read as 4.0999999
        return column.cast(pl.String).cast(pl.Float64)
    if not _needs_text(column.dtype):
        return column
    values = [_as_text(value, column.dtype) for value in column.to_list()]
    return pl.Series(column.name, values, None if column.dtype.is_nested() else pl.String)


def _needs_text(dtype: Any) -> bool:
    if isinstance(dtype, pl.List | pl.Array):
        return _needs_text(dtype.inner)
    if isinstance(dtype, pl.Struct):
        return any(_needs_text(field.dtype) for field in dtype.fields)
    return isinstance(dtype, pl.Binary | pl.Duration | pl.Object | pl.BaseExtension)


def _as_text(value: Any, dtype: Any) -> Any:
    if value is None or not _needs_text(dtype):
        return value
    if isinstance(dtype, pl.List | pl.Array):
        return [_as_text(each, dtype.inner) for each in value]
    if isinstance(dtype, pl.Struct):
        return {field.name: _as_text(value[field.name], field.dtype) for field in dtype.fields}
    return _bytes_as_text(value) if isinstance(value, bytes) else str(value)


def _bytes_as_text(value: bytes) -> str:
    """The text that the bytes spell, or else hexadecimal. Polars reads a UUID as 16 plain bytes."""
    text = value.decode(errors="surrogateescape")
    if text.isprintable():
        return text
    return str(uuid.UUID(bytes=value)) if len(value) == 16 else f"0x{value.hex()}"
