"""What is known of each line, such as its amount. A job pays only for what it asks for."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from numpy.typing import NDArray


class LineValues(Mapping[str, NDArray[Any]]):
    """Arrays by name, each worked out when it is first asked for."""

    def __init__(self, makers: Mapping[str, Callable[[], NDArray[Any]]]) -> None:
        self._values: dict[str, Any] = dict(makers)

    @staticmethod
    def derived(
        source: Mapping[str, NDArray[Any]], change: Callable[[str, NDArray[Any]], NDArray[Any]]
    ) -> "LineValues":
        """`change(name, values)` for each array of `source`."""
        # From the makers, so that an array that is only a step on the way is not kept.
        before = source._values if isinstance(source, LineValues) else source

        def make(name: str, values: Any) -> NDArray[Any]:
            return change(name, values() if callable(values) else values)

        return LineValues({name: partial(make, name, each) for name, each in before.items()})

    def __getitem__(self, name: str) -> NDArray[Any]:
        if callable(values := self._values[name]):
            values = self._values[name] = values()
        found: NDArray[Any] = values
        return found

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
