"""Run work on Spark, and bring a task's results and errors back in the caller's terms."""

import functools
import gc
import re
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, functions
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from basketry.core.result import Result
from basketry.errors import BasketryError, TooManyResultsError
from basketry.runtime.threads import spans

Batches: TypeAlias = Iterator[pa.RecordBatch]

_ROWS_PER_BATCH = 50_000
_BYTES_PER_BLOCK = 1 << 24
_ERRORS = {error.__name__: error for error in (BasketryError, TooManyResultsError)}
_RAISED_IN_A_TASK = re.compile(
    rf"^basketry\.errors\.({'|'.join(_ERRORS)}): (.+(?:\n(?!\tat ).+)*)", re.MULTILINE
)
# The reader counts rows from the start of a task's block, which would mislead.
_ROW_OF_A_BLOCK = re.compile(r" in data row [\d,]+|(?<=^Row) [\d,]+")
_MERGE_SMALL_PARTITIONS = "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning"


def map_tasks(
    frame: DataFrame, task: Callable[[Batches], Batches], schema: StructType | str
) -> DataFrame:
    """Run `task` on each partition, in a Python worker."""

    def run(batches: Batches) -> Batches:
        yield from task(batches)
        _freeze_libraries(len(sys.modules))

    return frame.mapInArrow(run, schema)


@functools.cache
def _freeze_libraries(module_count: int) -> None:
    """Hide what has been imported from the garbage collector, once after any new import.

    Spark collects after every task, and walking Numba's objects takes longer than a small task.
    """
    gc.collect()
    gc.freeze()


def task_threads() -> int:
    """The cores that Spark gave this task."""
    context = TaskContext.get()
    return max(1, int(context.cpus())) if context else 1


def gathered(batches: Batches) -> Iterator[pa.Table]:
    """Spark's small batches, in blocks that are worth a call of a kernel. None is empty."""
    block, size = [], 0
    for batch in filter(len, batches):
        block.append(batch)
        size += batch.nbytes
        if size >= _BYTES_PER_BLOCK:
            yield pa.Table.from_batches(block)
            block, size = [], 0
    if block:
        yield pa.Table.from_batches(block)


def arrow_schema(frame: DataFrame, schema: StructType) -> pa.Schema:
    """What a task on `frame` must give for `schema`."""
    zone = frame.sparkSession.conf.get("spark.sql.session.timeZone")
    return to_arrow_schema(schema, timezone=zone)


def as_batches(frame: pl.DataFrame, schema: pa.Schema) -> Batches:
    for part in frame.iter_slices(_ROWS_PER_BATCH):
        yield from part.to_arrow().cast(schema).to_batches()


@contextmanager
def task_errors() -> Iterator[None]:
    """Raise a task's `BasketryError` as itself. Spark passes on only the text of a traceback."""
    try:
        yield
    except BasketryError:
        raise
    except Exception as error:
        if found := _RAISED_IN_A_TASK.search(str(error)):
            raise _ERRORS[found[1]](_ROW_OF_A_BLOCK.sub("", found[2])) from None
        raise


def persisted(frame: DataFrame, level: StorageLevel) -> DataFrame:
    """`frame`, to be kept on the executors once it has been computed."""
    # Spark would reuse what it kept for an equal plan, even if the files have changed since.
    frame = frame.where(functions.lit(uuid.uuid4().hex).isNotNull())
    # By default a kept frame has all of its last shuffle's 200 partitions, however small it is.
    with _setting(frame, _MERGE_SMALL_PARTITIONS, "true"):
        return frame.persist(level)


@contextmanager
def _setting(frame: DataFrame, name: str, value: str) -> Iterator[None]:
    settings = frame.sparkSession.conf
    before = str(settings.get(name))
    settings.set(name, value)
    try:
        yield
    finally:
        settings.set(name, before)


def compute_results(
    parcels: DataFrame, task: Callable[[Batches], Iterable[Result]], schema: StructType
) -> DataFrame:
    """Run `task` on each partition now, so that it runs once and its errors are raised here."""
    wanted = arrow_schema(parcels, schema)

    def tabulate(batches: Batches) -> Batches:
        for result in map(Result.unsorted, task(batches)):
            for span in spans(len(result), _ROWS_PER_BATCH):
                yield from as_batches(result.take(np.arange(*span)).to_polars(), wanted)

    # Java's serializer holds on to 100 batches, which at the usual size would fill a small heap.
    with _setting(parcels, "spark.sql.inMemoryColumnarStorage.batchSize", "1000"):
        results = persisted(
            map_tasks(parcels, tabulate, schema), StorageLevel.MEMORY_AND_DISK_DESER
        )
        try:
            results.select().write.save(format="noop", mode="overwrite")
        except BaseException:
            results.unpersist()
            raise
    return results
