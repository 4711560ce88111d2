"""Start Spark on loopback, and compare its results with the local ones."""

import os
import shutil
import sys

import polars as pl
import pytest

from tests.platforms import posix

marks = [
    posix,  # on Windows, Spark cannot write files without Hadoop's own tools
    pytest.mark.xdist_group("spark"),
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
]


def require_spark():
    pytest.importorskip("pyspark")
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        pytest.skip("Spark needs Java 17 or later")


def start(master, **settings):
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings |= {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.session.timeZone": "Asia/Tokyo",
    }
    return SparkSession.builder.master(master).config(map=settings).getOrCreate()


def assert_same(distributed, local):
    """The same columns and, in any order, the same rows, to the last bit of each measure."""
    table = distributed if isinstance(distributed, pl.DataFrame) else distributed.toArrow()
    table, expected = pl.DataFrame(table), local.to_polars()
    assert len(expected) > 0
    assert table.columns == expected.columns
    assert sorted(table.rows()) == sorted(expected.rows())
