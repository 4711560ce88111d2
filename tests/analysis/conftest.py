import pytest

from benchmarks.calibration import SHOPS, read_shop


@pytest.fixture(scope="session")
def shops(data):
    return {name: read_shop(data, name) for name in SHOPS}
