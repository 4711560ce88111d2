"""The compile cache, the checking modes, and what they use of Numba's internals."""

import errno
import json
from types import SimpleNamespace

import numpy as np
import pytest
from numba.core import caching

from basketry.kernels.support import gathering, jit
from tests.platforms import compiled, run_script, start

pytestmark = compiled

TALLY = """
import numpy as np
from basketry.kernels.support.gathering import tally
print(tally(np.array([1, 1], np.int32), 2))
"""


def compiles(cache, script=TALLY, **environment):
    """Whether a new process had to compile in order to give the right tally."""
    out, err = start("-c", script, NUMBA_CACHE_DIR=str(cache), **environment).communicate()
    assert out == "[0 2]\n", err
    return "Compiling" in err


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_an_empty_or_cut_file_is_compiled_again(pattern, tmp_path):
    assert compiles(tmp_path)
    for share in (0, 0.5):
        (path,) = tmp_path.rglob(pattern)
        path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
        assert compiles(tmp_path)
    assert not compiles(tmp_path)


def test_loading_skips_the_compiler_and_works_without_that_shortcut(tmp_path):
    assert compiles(tmp_path)
    imported = "import sys; assert {} ('numba.np.linalg' in sys.modules)\n"
    quiet = TALLY.replace("print(", "found = (")
    assert not compiles(tmp_path, quiet + imported.format("not") + "print(found)")
    renamed = "import numba.core.runtime.context, numba; del numba.core.runtime.rtsys\n"
    assert not compiles(tmp_path, renamed + quiet + imported.format("") + "print(found)")


def test_a_file_that_windows_has_locked_is_a_miss_and_is_left_alone(monkeypatch):
    def locked(*_):
        raise PermissionError(errno.EACCES, "in use")

    cache, flushes = gathering._tally._cache, []
    monkeypatch.setattr(caching, "os", SimpleNamespace(name="nt"))
    monkeypatch.setattr(cache, "_load_overload", locked)
    monkeypatch.setattr(cache, "flush", lambda: flushes.append(1))
    assert cache.load_overload((), gathering._tally.targetctx) is None
    assert not flushes


def test_a_kernel_works_if_its_code_cannot_be_saved(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "no space")

    monkeypatch.setattr(caching.IndexDataCacheFile, "load", lambda *_: None)
    monkeypatch.setattr(caching.IndexDataCacheFile, "save", full)
    monkeypatch.setattr(gathering._tally.py_func, "__qualname__", "_tally")
    counts = np.zeros(2, np.int64)
    jit.kernel(gathering._tally.py_func)(np.ones(2, np.uint32), counts)
    assert counts.tolist() == [0, 2]


def test_checked_and_unchecked_code_are_cached_apart(tmp_path):
    for expected in (True, False):
        assert [compiles(tmp_path, NUMBA_BOUNDSCHECK=flag) for flag in "01"] == [expected] * 2


def test_bounds_checking_reaches_kernels_and_vector_loops(tmp_path):
    script = """
        import numba, numpy as np
        from basketry.kernels.support.gathering import tally
        from basketry.kernels.support.vectors import copy_codes

        copy = numba.njit(lambda codes: copy_codes(codes, 0, codes, 0, 1))
        for call in (lambda codes: tally(codes, 2), copy):
            try:
                call(np.arange(15, dtype=np.int32))
            except IndexError:
                print("caught")
        """
    assert run_script(tmp_path, script, NUMBA_BOUNDSCHECK="1") == ["caught"] * 2


def test_other_code_compiles_undisturbed(tmp_path):
    assert compiles(tmp_path)
    other = """
import numba
from numba.experimental import jitclass

@jitclass([("value", numba.int64)])
class Box:
    def __init__(self, value):
        self.value = value

assert Box(3).value == 3
"""
    assert not compiles(tmp_path, TALLY + other)
    assert not compiles(tmp_path, other + TALLY)
    assert not compiles(tmp_path, "import basketry.kernels.support.jit" + other + TALLY)


EVERY_FEATURE = """
    import io, json, warnings
    import pandas as pd
    import polars as pl
    import basketry as bk
    from basketry import mlxtend
    from basketry.example import shop

    warnings.simplefilter("error", RuntimeWarning)
    baskets = bk.read(io.StringIO(shop().head(3000).reverse().write_csv(quote_style="always")))
    rules = bk.mine_rules(baskets, min_count=15)
    asked = [["Tea"], ["Gin", "Limes"], []]
    weighted = bk.Recommender(penalty=60, dropout=0.3, size_discount=0.5, pairs=20, popularity=0)
    encoder = mlxtend.TransactionEncoder()
    lists = shop().head(600).group_by("Invoice", maintain_order=True).agg("Item")["Item"].to_list()
    frame = pd.DataFrame(encoder.fit(lists).transform(lists), columns=encoder.columns_)
    dropin = mlxtend.association_rules(mlxtend.apriori(frame, 0.03, use_colnames=True))
    tables = [
        rules.with_measures().sort().to_polars(),
        bk.non_redundant(bk.significant(rules, baskets), baskets).sort().to_polars(),
        bk.discover(baskets).sort().to_polars(),
        weighted.fit(baskets).recommend_many(asked),
        bk.Recommender("confidence").fit(baskets).recommend_many(asked),
        pl.DataFrame({"items": [sorted(s) for s in dropin.antecedents], "lift": list(dropin.lift)}),
    ]
    for table in tables:
        rounded = table.with_columns(pl.selectors.float().round_sig_figs(3))
        print(json.dumps([table.height, rounded.rows()]))
    """


def test_the_whole_library_gives_the_same_with_the_jit_off(tmp_path):
    plain = run_script(tmp_path, EVERY_FEATURE, NUMBA_DISABLE_JIT="1")
    assert [json.loads(line)[0] > 0 for line in plain] == [True] * 6
    assert plain == run_script(tmp_path, EVERY_FEATURE)
