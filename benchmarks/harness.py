"""What every benchmark needs: timing, a capped process of its own, and a table."""

import gc
import math
import multiprocessing
import os
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

_CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def data_folder():
    """The folder of real data sets, from the command line."""
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_dir():
        sys.exit("Give the folder of real data sets; docs/performance.md says what it holds.")
    return Path(sys.argv[1]).resolve()


def read_dat(path):
    """A file with a basket on each line, as lists of ints."""
    with open(path) as lines:
        return [[int(item) for item in line.split()] for line in lines if line.strip()]


def use_cores(count):
    """Confine this process, where the system can, so that "one thread" covers every library."""
    for thread in psutil.Process().threads() if hasattr(os, "sched_setaffinity") else ():
        os.sched_setaffinity(thread.id, _CORES[:count])


def best_time(call, repeats=5, budget=2.0):
    """The least seconds that `call` takes, and its result. It repeats within `budget` seconds."""
    best, spent = math.inf, 0.0
    for _ in range(repeats):
        result = None  # free the last result before the clock starts
        gc.collect()
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
        best, spent = min(best, seconds), spent + seconds
        if spent > budget:
            break
    return best, result


def peak_memory(call):
    """The most bytes that `call` adds to this process (Linux only, else NaN), and its result."""
    if sys.platform != "linux":
        return math.nan, call()
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = psutil.Process().memory_info().rss
    result = call()
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 - before, result


@dataclass
class Outcome:
    """What a function returned in its own process, or why it did not."""

    value: object = None
    failure: str = ""
    seconds: float = math.nan  # of the whole process
    peak_bytes: int = 0  # of the whole process, sampled


def isolated(function, *arguments, seconds=60, memory=8e9):
    """Run a module-level `function` in a new process, which is killed if it passes either cap."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_run_and_send, args=(sender, function, arguments))
    start, outcome = time.perf_counter(), Outcome()
    child.start()
    sender.close()
    watched = psutil.Process(child.pid)
    while not outcome.failure and not receiver.poll(0.02):
        outcome.peak_bytes = max(outcome.peak_bytes, watched.memory_info().rss)
        if outcome.peak_bytes > memory:
            outcome.failure = f"over {memory / 1e9:g} GB"
        elif time.perf_counter() - start > seconds:
            outcome.failure = f"over {seconds:g} s"
    if not outcome.failure:
        try:
            outcome.value, outcome.failure = receiver.recv()
        except EOFError:
            child.join()
            outcome.failure = "timed out" if child.exitcode == -signal.SIGALRM else "crashed"
    outcome.seconds = time.perf_counter() - start
    child.kill()
    child.join()
    return outcome


def _run_and_send(sender, function, arguments):
    try:
        sender.send((function(*arguments), ""))
    except MemoryError:
        sender.send((None, "out of memory"))


def markdown_table(rows):
    """A table from dicts that share their keys. Floats get three significant digits."""

    def cell(value):
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        return f"{value:,}" if isinstance(value, int) else str(value)

    header = list(rows[0])
    lines = [header, ["---"] * len(header), *([cell(row[key]) for key in header] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
