"""Seeded one-hot frames, and comparisons that ignore only the order of rows."""

import numpy as np
import pandas as pd

FORMS = {
    "bool": lambda frame: frame,
    "row-major": lambda frame: pd.DataFrame(
        np.ascontiguousarray(frame), columns=frame.columns, copy=False
    ),
    "int": lambda frame: frame.astype(int),
    "float": lambda frame: frame.astype(float),
    "object": lambda frame: frame.astype(object),
    "mixed": lambda frame: frame.astype({frame.columns[0]: np.uint8}),
    "boolean": lambda frame: frame.astype("boolean"),
    "Int64": lambda frame: frame.astype("Int64"),
    "sparse": lambda frame: frame.astype(pd.SparseDtype(bool, False)),
    "sparse int": lambda frame: frame.astype(int).astype(pd.SparseDtype(int, 0)),
}


def one_hot(seed, rows=None, columns=None):
    """Columns of varied density, in no order. Some are copies, full or empty."""
    random = np.random.default_rng(seed)
    rows, columns = rows or random.integers(5, 60), columns or random.integers(3, 8)
    cells = random.random((rows, columns)) < random.uniform(0.3, 0.9, columns)
    cells[:, -1] = [cells[:, -1], cells[:, 0], True, False][seed % 4]
    return pd.DataFrame(cells, columns=[f"item {n}" for n in random.permutation(columns)])


def with_gaps(frame, seed, share=0.15):
    return frame.astype(float).mask(np.random.default_rng(seed).random(frame.shape) < share)


def in_order(frame):
    sides = [name for name in ("itemsets", "antecedents", "consequents") if name in frame]
    keys = [[sorted(each) for each in row] for row in zip(*map(frame.get, sides), strict=True)]
    return frame.iloc[sorted(range(len(frame)), key=keys.__getitem__)].reset_index(drop=True)


def assert_same(ours, theirs):
    assert isinstance(ours.index, pd.RangeIndex)
    ours, theirs = in_order(ours), in_order(theirs)
    assert list(ours.dtypes.items()) == list(theirs.dtypes.items())
    for name in ours:
        if name in ("itemsets", "antecedents", "consequents"):
            assert ours[name].tolist() == theirs[name].tolist()
            assert all(type(each) is frozenset for each in ours[name])
        else:
            values = [frame[name].to_numpy(float) for frame in (ours, theirs)]
            np.testing.assert_allclose(*values, rtol=1e-9, atol=1e-9, err_msg=name)
