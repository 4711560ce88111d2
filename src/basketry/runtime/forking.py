"""Turn the hang that Polars suffers in a forked process into an error.

A forked child inherits Polars' thread pool but not its threads. Whether the parent had started that
pool cannot be asked, so a child tries it once, on a thread that it can afford to lose.
"""

import functools
import os
import sys
import threading

import polars as pl

from basketry.errors import BasketryError

_PATIENCE_SECONDS = 3
_IMPORTING_PROCESS = os.getpid()


def require_working_polars() -> None:
    multiprocessing = sys.modules.get("multiprocessing")
    is_child = os.getpid() != _IMPORTING_PROCESS or (
        multiprocessing is not None and multiprocessing.parent_process() is not None
    )
    if is_child and not _polars_answers(os.getpid()):
        raise BasketryError(
            "This process was forked from one that had used Polars, which would now hang. Start "
            'workers with multiprocessing.get_context("spawn") or "forkserver", or use threads.'
        )


@functools.cache
def _polars_answers(_process: int) -> bool:
    frame = pl.DataFrame({"key": [2, 1, 2]})
    trial = threading.Thread(target=lambda: frame.group_by("key").len().sort("key"), daemon=True)
    trial.start()
    trial.join(_PATIENCE_SECONDS)
    return not trial.is_alive()
