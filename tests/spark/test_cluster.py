"""Executors that are processes of their own, and must compile the kernels themselves."""

import os
import subprocess
import sys
from pathlib import Path

import polars as pl

import basketry as bk
from tests.spark.session import assert_same, marks, require_spark

pytestmark = marks


def test_the_command_on_separate_executors_with_a_cold_cache(shop_file, tmp_path):
    require_spark()
    import pyspark

    home, cache, target = tmp_path / "spark", tmp_path / "cache", tmp_path / "rules.parquet"
    (home / "conf").mkdir(parents=True)  # a home of its own, because workers write in it
    for folder in ("bin", "jars", "python"):
        (home / folder).symlink_to(Path(pyspark.__file__).parent / folder)
    (home / "conf" / "spark-defaults.conf").write_text(
        f"spark.executorEnv.NUMBA_CACHE_DIR {cache}\nspark.sql.shuffle.partitions 2\n"
    )
    flags = "--spark", "local-cluster[2,1,1024]", "--min-count", "10", "--output", target
    done = subprocess.run(
        [sys.executable, "-m", "basketry", "rules", shop_file, *flags],
        env=os.environ | {"SPARK_HOME": str(home), "SPARK_CONF_DIR": str(home / "conf")},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout == ""
    assert len(list(home.glob("work/*/*/stderr"))) == 2
    assert list(cache.rglob("search.*.nbi"))
    assert_same(pl.read_parquet(target / "*.parquet"), bk.mine_rules(shop_file, min_count=10))
