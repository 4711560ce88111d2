"""Writing to something other than a new plain file, and being stopped on the way."""

import os
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
import xlsxwriter

import basketry as bk
from basketry.output.writers import EXTENSIONS, write_table
from basketry.runtime import progress
from tests.platforms import posix, run_script

TABLE = pl.DataFrame({"item": ["tea", "jam"]})


@posix
@pytest.mark.parametrize(
    ("extension", "read"),
    [(".csv", pl.read_csv), (".parquet", pl.read_parquet), (".xlsx", pl.read_excel)],
)
def test_a_named_pipe_is_written_through(extension, read, tmp_path):
    pipe = tmp_path / f"pipe{extension}"
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(pipe.read_bytes)
        write_table(TABLE, pipe)
    assert pipe.is_fifo()
    assert read(received.result()).equals(TABLE)


@posix
def test_a_device_is_written_through(tmp_path):
    screen, terminal = os.openpty()
    (tmp_path / "out.csv").symlink_to(os.ttyname(terminal))
    write_table(TABLE, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").is_char_device()
    assert os.read(screen, 4) == b"item"
    os.close(screen)
    os.close(terminal)


def test_a_read_only_file_is_refused(tmp_path):
    path = tmp_path / "kept.csv"
    path.write_bytes(b"earlier")
    path.chmod(0o444)
    with pytest.raises(bk.BasketryError, match="read-only"):
        write_table(TABLE, path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"earlier"]


@posix
def test_a_loop_of_links_is_refused(command, shop_file, tmp_path):
    loop = tmp_path / "loop.csv"
    loop.symlink_to(loop)
    for attempt in (lambda: write_table(TABLE, loop), lambda: bk.load(loop)):
        with pytest.raises(bk.BasketryError, match="symbolic links"):
            attempt()
    assert "symbolic links" in command("train", shop_file, "--output", loop).err
    assert list(tmp_path.iterdir()) == [loop]


@posix
@pytest.mark.parametrize(
    ("name", "extension"), list(zip(("SIGINT", "SIGHUP", "SIGTERM"), EXTENSIONS, strict=False))
)
def test_a_signal_during_a_write_leaves_nothing(name, extension, tmp_path):
    path = tmp_path / f"out{extension}"
    path.write_bytes(b"earlier")
    script = f"""if True:
        import os, signal, sys, polars as pl
        from basketry.output.writers import write_table
        from basketry.runtime import progress
        signal.signal(signal.{name}, signal.SIG_DFL)
        os.fsync = progress.report = lambda *_: signal.raise_signal(signal.{name})
        write_table(pl.DataFrame({{"item": ["tea"]}}), sys.argv[1])"""
    done = subprocess.run(
        [sys.executable, "-c", script, path],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        capture_output=True,
        encoding="utf-8",
    )
    assert (done.returncode, done.stderr) == (
        -getattr(signal, name),
        f"Stopped while writing {path}.\n",
    )
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"earlier"]


def test_ctrl_c_does_not_wait_for_a_workbook_to_be_packed(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    packed = []
    monkeypatch.setattr(xlsxwriter.Workbook, "close", lambda book: packed.append(book))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(KeyboardInterrupt), progress.listening(interrupt):
        write_table(TABLE, tmp_path / "out.xlsx")
    assert (packed, list(tmp_path.iterdir())) == ([], [])


@posix
def test_a_write_leaves_other_signal_handlers_in_place(tmp_path):
    script = f"""
        import faulthandler, os, signal, basketry as bk
        faulthandler.register(signal.SIGTERM, open(os.devnull, "w"))
        bk.read([["tea"]]).write({str(tmp_path / "out.csv")!r})
        signal.raise_signal(signal.SIGTERM)
        print("alive")
    """
    assert run_script(tmp_path, script) == ["alive"]
