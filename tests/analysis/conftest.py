import pytest

import basketry as bk
from basketry.example import write_shop


@pytest.fixture(scope="session")
def shop_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("analysis") / "shop.csv"
    write_shop(path)
    return path


@pytest.fixture(scope="session")
def shop(shop_file):
    return bk.read(shop_file)
