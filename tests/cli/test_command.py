import os
import shlex
import signal
import subprocess
import sys

import pytest

import basketry as bk
from tests.platforms import posix

COMMAND = [sys.executable, "-m", "basketry"]


def test_the_table_says_what_it_leaves_out(command, shop_file):
    total = len(bk.mine_rules(shop_file, min_support=0.02))
    done = command(
        "rules", shop_file, "--min-support", "2%", "--show", 3, "--measures", "phi,zhang"
    )
    title, header, _, *rows, unshown, more = done.out.splitlines()
    assert title.startswith(f"{total} rules from")
    assert header.split()[-3:] == ["lift", "phi", "zhang"]
    assert (len(rows), unshown) == (3, f"{total - 3} more rows not shown.")
    assert "--show" in more


def test_output_is_sorted_and_the_same_for_any_engine(command, shop_file, tmp_path):
    flags = "rules", shop_file, "--min-support", "0.5%"
    printed = command(*flags, "--format", "csv", "--threads", 1).out
    assert command(*flags, "--format", "csv", "--algorithm", "apriori").out == printed
    assert command(*flags, "--output", tmp_path / "rules.csv").out == ""
    assert (tmp_path / "rules.csv").read_text("utf-8-sig") == printed


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "--min-support"),
        (("--min_suport", "2%"), "Did you mean --min-support?"),
        (("--min-support", 5), "--min-support 0.05. For 5 baskets, give --min-count 5"),
        (("--min-support", "2%", "--item", "Prodct"), "Category"),
        (("--min-support", "2%", "--where", "Region ="), "--where"),
        (("--min-support", "2%", "--measures", "joy"), "leverage"),
        (("--min-support", "2%", "--sort", "joy"), "confidence"),
        (("--min-support", "2%", "--max-results", 5), "would fit: --min-support 0."),
        (("--min-support", "2%", "--output", "rules.doc"), ".xlsx"),
        (("--min-support", "2%", "--output", "nowhere/rules.csv"), "no such folder"),
    ],
)
def test_a_mistake_gives_one_message(command, shop_file, flags, message):
    done = command("rules", shop_file, *flags)
    assert (done.status, done.out, done.err.count("error:")) == (2, "", 1)
    assert message in done.err


def test_a_missing_file(command):
    done = command("rules", "absent.csv", "--min-count", 2)
    assert done.status == 2
    assert "absent.csv" in done.err


@posix
def test_inputs_are_never_overwritten(command, shop_file, tmp_path):
    before = shop_file.read_bytes()
    (tmp_path / "link.csv").symlink_to(shop_file)
    done = command("rules", shop_file, "--min-count", 50, "--output", tmp_path / "link.csv")
    assert "is an input" in done.err
    assert "exists already" in command("example", shop_file).err
    assert shop_file.read_bytes() == before


def in_shell(line, folder):
    """Run a shell line, in which `rules` mines and `basketry` is the command."""
    (folder / "in.csv").write_text("order,item\n1,tea\n1,jam\n2,tea\n", "utf-8")
    script = f"""
        basketry() {{ {shlex.join(COMMAND)} "$@"; }}
        rules() {{ basketry rules --min-count 1 "$@"; }}
        {line}"""
    return subprocess.run(["sh", "-c", script], cwd=folder, capture_output=True, encoding="utf-8")


@posix
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rules - --output in.csv < in.csv", "is an input"),
        ("HOME=$PWD; rules '~/in.csv' --output '~/in.csv'", "is an input"),
        ("HOME=$PWD; basketry example '~/in.csv'", "exists already"),
        ("rules in.csv >&-", "standard output: it is closed"),
        ("rules in.csv --format csv >&-", "standard output: it is closed"),
        ("rules in.csv > /dev/full", "standard output: No space"),
        ("rules in.csv --format jsonl > /dev/full", "standard output: No space"),
        ("unset PYTHONUNBUFFERED; basketry --version > /dev/full", "standard output: No space"),
    ],
)
def test_bad_redirections_give_one_message(line, message, tmp_path):
    if "/dev/full" in line and not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    done = in_shell(line, tmp_path)
    assert (done.returncode, done.stderr.count("error:")) == (2, 1)
    assert message in done.stderr.splitlines()[-1]
    assert (tmp_path / "in.csv").read_text("utf-8").startswith("order,item\n1,tea")


@posix
def test_a_closed_stream_that_is_not_needed_does_no_harm(tmp_path):
    done = in_shell("rules in.csv -o out.csv >&- && rules in.csv --format csv 2>&-", tmp_path)
    assert (done.returncode, done.stdout) == (0, (tmp_path / "out.csv").read_text("utf-8"))


@posix
def test_a_link_to_standard_output_appends_where_the_shell_does(tmp_path):
    (tmp_path / "out.csv").symlink_to("/dev/stdout")
    done = in_shell("echo first > log; rules in.csv -o out.csv >> log; cat log", tmp_path)
    assert done.stdout.startswith("first\nantecedent,consequent,")


def test_an_empty_result_gives_the_best_support(command, tmp_path):
    (tmp_path / "abc.dat").write_text("a\nb\nc\n", "utf-8")
    done = command("itemsets", tmp_path / "abc.dat", "--min-support", 0.9, "--format", "csv")
    assert (done.status, done.out) == (0, "items,count,support\n")
    assert "best support is 1/3" in done.err


def test_help_and_import_load_nothing_heavy():
    script = (
        "import sys, basketry.cli.main as main; main.build_parser().format_help();"
        "print({'numpy', 'numba', 'polars', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], encoding="utf-8") == "set()\n"


@posix
@pytest.mark.parametrize("output_format", ["csv", "table"])
def test_a_closed_pipe_ends_quietly(shop_file, output_format):
    flags = ["rules", shop_file, "--min-count", "4", "--format", output_format, "--show", "2000"]
    with subprocess.Popen(
        [*COMMAND, *flags], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as job:
        job.stdout.readline()
        job.stdout.close()
        assert b"Error" not in job.stderr.read()


@posix
def test_a_terminal_shows_progress_and_ctrl_c_ends_the_work(tmp_path):
    endless = tmp_path / "endless.dat"  # each basket lacks one item, so every set is closed
    endless.write_text(
        "".join(" ".join(str(i) for i in range(60) if i != n) + "\n" for n in range(60)), "utf-8"
    )
    flags = ["itemsets", endless, "--min-count", "1", "--kind", "closed", "--max-results", "9" * 12]
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [*COMMAND, *flags],
        stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        os.close(terminal)
        shown = b""
        while b"itemsets so far" not in shown:
            shown += os.read(screen, 4096)
        job.send_signal(signal.SIGINT)
        assert job.wait() == -signal.SIGINT
    os.close(screen)
