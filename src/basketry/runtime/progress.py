"""Tell whoever listens what long work is going on. By default nobody does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float | None], None]
_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


def report(activity: str, done: float | None = None) -> None:
    """Name the present activity, with the fraction `done` where that is known."""
    if listener := _listener.get():
        listener(activity, done)


@contextmanager
def step(activity: str, number: int, steps: int) -> Iterator[None]:
    """Whatever the block reports counts as step `number`, from 0, of a longer `activity`."""
    outer = _listener.get() or (lambda *_: None)
    with listening(lambda _, done: outer(activity, (number + (done or 0)) / steps)):
        yield


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send this thread's reports to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
