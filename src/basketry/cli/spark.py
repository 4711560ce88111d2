"""`--spark MASTER`, for the commands that mine."""

import argparse
import os
import re
import shutil
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from basketry.cli.messages import say, showing_progress
from basketry.cli.options import given
from basketry.cli.output import refuse_bad_target
from basketry.errors import BasketryError
from basketry.reading.options import DECLARED, ReadOptions

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_TO_READ = [name for name, option in DECLARED.items() if option.on_spark]
_ON_FRAMES = [name for name, option in DECLARED.items() if option.on_spark == "frames"]
_TO_MINE = (
    *("min_support", "min_count", "min_size", "max_size", "max_results"),
    *("min_confidence", "min_lift", "max_consequent", "antecedent", "consequent", "measures"),
)
_HONOURED = {"run", "source", "output", "spark", *_TO_READ, *_TO_MINE}
# What Spark does in any case, and the defaults of the flags that have one.
_NO_CHANGE = {"kind": ("all",), "algorithm": ("auto", "eclat"), "format": ("table",), "show": (20,)}
_MASTER = re.compile(r"local(\[(\*|[1-9]\d*)( *, *\d+)?\]|-cluster\[.+\])?|yarn|(spark|k8s)://.+")
_ON_THIS_MACHINE = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
}


def add_spark(parser: argparse.ArgumentParser) -> None:
    parser.add_argument_group("Spark").add_argument(
        "--spark",
        metavar="MASTER",
        help='mine Parquet or CSV on Spark, such as "local[*]"; needs --output NAME.parquet',
    )


def run_on_spark(options: argparse.Namespace, noun: str) -> None:
    """Mine each "itemset" or "rule" on Spark, and write them as Parquet."""
    # Only Arrow passes between Spark and basketry, so the version of pandas does not matter.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    from basketry import spark as distributed
    from basketry.output.display import counted
    from basketry.spark import files, writing

    _check(options)
    to_open = ReadOptions.among(vars(options))
    to_mine = given(options, *(name for name in (*_ON_FRAMES, *_TO_MINE) if name in options))
    mine = distributed.mine_rules if noun == "rule" else distributed.mine_itemsets
    with _session(options.spark) as spark, showing_progress():
        df, found = files.open_files(spark, options.source, to_open)
        result = mine(df, **to_mine | found)
        try:
            writing.write_folder(result, options.output)
            size = result.count()
        finally:
            result.unpersist()
    advice = "" if size else " Lower the thresholds to find some."
    say(f"Wrote {counted(size, noun)} to {options.output}.{advice}", options)


def _check(options: argparse.Namespace) -> None:
    """Starting Spark takes seconds, so refuse what it cannot do first."""
    from basketry.core.thresholds import least_count
    from basketry.spark import files, writing

    for name, value in vars(options).items():
        is_set = value is not None and value is not False
        if is_set and name not in _HONOURED and value not in _NO_CHANGE.get(name, ()):
            raise BasketryError(f"`{name}=` is not available with `spark=`. Leave out one of them.")
    if not _MASTER.fullmatch(options.spark):
        raise BasketryError(
            '`spark=` takes a master: "local[*]", yarn, spark://HOST:PORT or k8s://ADDRESS; '
            f"got {options.spark!r}."
        )
    if options.source == "-" or isinstance(options.source, list):
        raise BasketryError("Spark cannot read standard input or a list. Give a file or a folder.")
    if not options.output:
        raise BasketryError("With `spark=`, name a folder to write: `output=result.parquet`.")
    if not files.is_remote(options.output):
        refuse_bad_target(options.output, options)
    writing.check_target(options.output, options.source)
    least_count(options.min_support, options.min_count, basket_count=1)


@contextmanager
def _session(master: str) -> Iterator["SparkSession"]:
    """A session in which Spark's own failures become one message."""
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    spark = running = SparkSession.getActiveSession()
    try:
        spark = running or _start(master)
        yield spark
    except (Py4JError, PySparkException) as error:
        reason: Any = getattr(error, "java_exception", error)
        raise BasketryError(f"Spark failed: {_first_lines(str(reason))}") from None
    finally:
        if spark and not running:
            spark.stop()


def _start(master: str) -> "SparkSession":
    from pyspark.sql import SparkSession

    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise BasketryError("Spark needs Java 17 or later. Install it, or set JAVA_HOME.")
    settings: dict[str, Any] = {"spark.log.level": "OFF", "spark.ui.showConsoleProgress": "false"}
    if master.startswith("local"):
        settings |= _ON_THIS_MACHINE
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    on_interrupt = signal.getsignal(signal.SIGINT)
    spark = (
        SparkSession.builder.master(master).appName("basketry").config(map=settings).getOrCreate()
    )
    signal.signal(signal.SIGINT, on_interrupt)  # Spark took it over, and would print a traceback
    return spark


def _first_lines(report: str) -> str:
    """A Java error without its stack."""
    return re.split(r"\n\s+at |\n\s*JVM stacktrace", report.strip())[0]
