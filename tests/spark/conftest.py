import polars as pl
import pytest

from tests.spark.session import require_spark, start


@pytest.fixture(scope="session")
def spark():
    """One session for all, with two cores and two tries at each task."""
    require_spark()
    session = start("local[2,2]")
    yield session
    session.stop()


@pytest.fixture(scope="session")
def shop(shop_file):
    return pl.read_csv(shop_file, try_parse_dates=True)
