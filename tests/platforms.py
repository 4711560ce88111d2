"""Marks for tests that cannot run everywhere, and ways to run Python in a new process."""

import os
import subprocess
import sys
import textwrap

import pytest

from basketry.kernels.support.jit import COMPILES

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")
compiled = pytest.mark.skipif(not COMPILES, reason="needs compiled kernels")


def start(*arguments, **environment):
    """Start Python with further variables. Its kernels are compiled as usual unless those say."""
    usual = {"NUMBA_DISABLE_JIT": "0", "NUMBA_BOUNDSCHECK": "0", "PYTHONIOENCODING": "utf-8"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(
        [sys.executable, *arguments], env={**os.environ, **usual, **environment}, **pipes
    )


def run_script(folder, text, **environment):
    """The lines that a script prints."""
    (folder / "script.py").write_text(textwrap.dedent(text), encoding="utf-8")
    with start(folder / "script.py", **environment) as process:
        try:
            out, err = process.communicate(timeout=300)
        finally:
            process.kill()
    assert "Traceback" not in err, err
    assert process.returncode == 0, err
    return out.splitlines()
