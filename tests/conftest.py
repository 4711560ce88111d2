import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from basketry.cli.main import run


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
