"""How far ahead to look: a duration, or a number of steps."""

import re
from datetime import timedelta
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from basketry.core.thresholds import whole_number
from basketry.errors import BasketryError
from basketry.output.display import counted

#: Times are in microseconds.
SECOND = 1_000_000
DAY = 86_400 * SECOND
_LONGEST = 2**61
# Short form: (name, length), longest first
_UNITS = {
    "w": ("week", 7 * DAY),
    "d": ("day", DAY),
    "h": ("hour", 3600 * SECOND),
    "min": ("minute", 60 * SECOND),
    "s": ("second", SECOND),
}
_SPELLINGS = {
    spelling: length
    for short, (name, length) in _UNITS.items()
    for spelling in (short, name, f"{name}s")
}
_TEXT = re.compile(r"\s*(\d{1,18}(?:\.\d{1,18})?)\s*([a-z]*)\s*")


class Window(NamedTuple):
    #: In steps, or else in microseconds.
    length: int
    in_steps: bool

    @staticmethod
    def of(value: Any, option: str) -> "Window":
        """From a number of steps, text such as "30d" or "3 steps", or a `timedelta`.

        >>> str(Window.of("2w", "within")), str(Window.of(1, "within"))
        ('14 days', '1 step')
        """
        length: Any = None
        if isinstance(value, np.timedelta64):
            length = 0 if np.isnat(value) else int(value.astype("m8[us]").astype(np.int64))
        elif isinstance(value, timedelta):
            length = value // timedelta(microseconds=1)
        elif not isinstance(value, str):
            return Window(min(whole_number(value, option), _LONGEST), True)
        elif found := _TEXT.fullmatch(value.lower()):
            if found[2] in ("", "step", "steps") and found[1].isdigit():
                return Window.of(int(found[1]), option)
            length = int(Fraction(found[1]) * _SPELLINGS.get(found[2], 0))
        if length is None or length <= 0:
            raise BasketryError(
                f"`{option}=` must be a number of steps, such as `{option}=3`, or a duration in w, "
                f"d, h, min or s, such as `{option}='30d'`; got {value!r}."
            )
        return Window(min(length, _LONGEST), False)

    @property
    def _in_units(self) -> tuple[int | str, str]:
        for short, (_, length) in _UNITS.items():
            if short != "w" and self.length % length == 0:
                return self.length // length, short
        return f"{self.length // SECOND}.{self.length % SECOND:06}".rstrip("0"), "s"

    @property
    def as_option(self) -> int | str:
        """The value that gives this window again."""
        number, short = self._in_units
        return self.length if self.in_steps else f"{number}{short}"

    def __str__(self) -> str:
        number, short = (self.length, "") if self.in_steps else self._in_units
        noun = _UNITS[short][0] if short else "step"
        return f"{number} {noun}s" if isinstance(number, str) else counted(number, noun)


def roughly(microseconds: float) -> str:
    """A duration in whole days, or in the longest unit that it has one of."""
    name, length = next(
        (unit for unit in _UNITS.values() if unit[1] <= min(microseconds, DAY)), _UNITS["s"]
    )
    return counted(round(microseconds / length), name)
