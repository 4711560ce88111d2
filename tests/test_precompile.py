import subprocess
import sys

LIST_UNCOMPILED = """
import importlib, pkgutil
from basketry import kernels
from basketry.cli.main import run

assert run(["compile"]) == 0
for module in pkgutil.walk_packages(kernels.__path__, "basketry.kernels."):
    for name, value in vars(importlib.import_module(module.name)).items():
        options = getattr(value, "targetoptions", None)
        is_entry = options and not options.get("no_cpython_wrapper")
        if is_entry and value.__module__ == module.name and not value.signatures:
            print(module.name, name)
"""


def test_compile_reaches_every_kernel():
    assert subprocess.check_output([sys.executable, "-c", LIST_UNCOMPILED], text=True) == ""
