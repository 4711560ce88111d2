"""Threads, processes, interrupts and the compile cache."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import basketry as bk
from basketry.example import shop
from tests.platforms import posix, run_script, start

JOB = "import basketry as bk; print(len(bk.mine_rules([[1, 2, 3], [1, 2], [2, 3]], min_count=1)))"


def test_several_threads_at_once():
    baskets = bk.read(shop())

    def mine(count):
        return bk.mine_rules(baskets, min_count=count, algorithm=("eclat", "apriori")[count % 2])

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(mine, range(4, 16))) == [mine(count) for count in range(4, 16)]


@pytest.mark.parametrize(
    "method", ["spawn", pytest.param("forkserver", marks=posix), pytest.param("fork", marks=posix)]
)
def test_worker_processes(method, tmp_path):
    lines = run_script(
        tmp_path,
        f"""
        import multiprocessing
        import basketry as bk
        from basketry.example import shop

        def job(_):
            try:
                return len(bk.mine_rules(shop(), min_count=5).sort().to_polars())
            except bk.BasketryError as error:
                return error

        if __name__ == "__main__":
            print(job(0))
            with multiprocessing.get_context({method!r}).Pool(1) as pool:
                print(pool.map(job, [0])[0])
        """,
    )
    assert lines[1] == lines[0] or (method == "fork" and "spawn" in lines[1])


def test_mining_in_a_thread_that_outlives_the_main_thread(tmp_path):
    lines = run_script(
        tmp_path,
        """
        import threading
        import basketry as bk

        def job():
            threading.main_thread().join()
            from basketry.runtime.threads import parallel_map

            gaps = [[item for item in range(17) if item != gap] for gap in range(17)]
            found = bk.mine_itemsets(gaps, min_count=1, threads=2)
            print(len(found.filter("count > 0").to_polars()))
            print(parallel_map(lambda _, meet=threading.Barrier(2): meet.wait(60) < 2, [0, 1], 2))
            try:
                parallel_map(int, ["1", "x"], 2)
            except ValueError:
                print("raised")

        threading.Thread(target=job).start()
        """,
    )
    assert lines == [str(2**17 - 2), "[True, True]", "raised"]


@posix
@pytest.mark.parametrize(
    "endless",
    [
        "bk.mine_itemsets(gaps(60), min_count=1, kind='closed', max_results=None)",
        "bk.mine_itemsets(gaps(60), min_count=1, algorithm='apriori', max_results=None)",
        "bk.mine_rules(gaps(22), min_count=1, min_confidence=0, max_results=None)",
    ],
)
def test_ctrl_c_stops_the_kernels_and_leaves_the_library_working(endless, tmp_path):
    lines = run_script(
        tmp_path,
        f"""
        import signal
        import basketry as bk

        def gaps(width):
            return [[item for item in range(width) if item != gap] for gap in range(width)]

        def small():
            return len(bk.mine_rules(gaps(5), min_count=1, algorithm="apriori").sort())

        print(small(), len(bk.mine_itemsets(gaps(5), min_count=1, kind="closed")))
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.7)
        try:
            {endless}
        except KeyboardInterrupt:
            print(small(), "after the interrupt")
        """,
    )  # the process could not end if a kernel ran on
    assert lines == ["100 30", "100 after the interrupt"]


def test_processes_compile_at_once_and_later_runs_use_the_cache(tmp_path):
    racing = [start("-c", JOB, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    outs, errs = zip(*(job.communicate() for job in racing), strict=True)
    assert outs == ("11\n", "11\n")
    assert "Compiling" in "".join(errs)
    for _ in range(2):
        assert start("-c", JOB, NUMBA_CACHE_DIR=str(tmp_path)).communicate() == ("11\n", "")


@posix  # Windows does not find the home folder by these variables
def test_with_nowhere_to_cache(tmp_path):
    package = tmp_path / "basketry"
    shutil.copytree(Path(bk.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for marker in list(package.rglob("__init__.py")):
        blocked = marker.with_name("__pycache__")  # a file in a folder's place stops even root
        blocked.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    out, err = start("-c", JOB, PYTHONPATH=str(tmp_path), **homes).communicate()
    assert (out, "Compiling" in err) == ("11\n", True)
    assert not list(tmp_path.rglob("*.nbi"))
