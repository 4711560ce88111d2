"""The default number of threads."""

import os

import pytest

import basketry as bk
from basketry.runtime import threads


@pytest.fixture(autouse=True)
def eight_cores(monkeypatch, tmp_path):
    monkeypatch.delenv("BASKETRY_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(threads, "_CGROUP", tmp_path)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "200000 100000"}, 2),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "10000 100000"}, 1),
        ({"cpu.max": "6400000 100000"}, 8),
        ({"cpu.max": ""}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "150000", "cpu/cpu.cfs_period_us": "50000"}, 3),
    ],
)
def test_a_containers_quota_is_respected(files, expected, tmp_path):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n", encoding="ascii")
    assert threads.default_threads() == expected


@pytest.mark.parametrize(("value", "expected"), [("3", 3), (" 12 ", 12), ("", 8), ("99999", 1024)])
def test_the_variable_sets_the_default(value, expected, monkeypatch):
    monkeypatch.setenv("BASKETRY_THREADS", value)
    assert threads.default_threads() == expected


@pytest.mark.parametrize("value", ["0", "-1", "two", "1.5"])
def test_a_bad_variable_is_named(value, monkeypatch):
    monkeypatch.setenv("BASKETRY_THREADS", value)
    with pytest.raises(bk.BasketryError, match=f"BASKETRY_THREADS.*whole number.*'{value}'"):
        bk.mine_itemsets([["a"]], min_count=1)
