import os
from pathlib import Path
from types import SimpleNamespace

import pytest

import basketry as bk
from basketry.cli.main import run
from basketry.example import write_shop


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    folder = os.environ.get("BASKETRY_DATA")
    if not folder:
        pytest.skip("set BASKETRY_DATA to the folder of real data sets")
    return Path(folder).resolve()


@pytest.fixture
def command(capfd):
    """Run the command in this process, and give its status, out and err."""

    def call(*arguments):
        capfd.readouterr()
        try:
            status = run([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call


@pytest.fixture(scope="session")
def shop_file(tmp_path_factory):
    """The bundled example, as a CSV file."""
    path = tmp_path_factory.mktemp("private-folder") / "shop.csv"
    write_shop(path)
    return path


@pytest.fixture(scope="session")
def shop(shop_file):
    return bk.read(shop_file)
