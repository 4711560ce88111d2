"""Each piece of LLVM code, and each kernel on Python objects, does what its plain twin does."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import tests.strategies  # noqa: F401  (the profile)
from basketry.kernels.sequences import bitsets as step_bitsets
from basketry.kernels.support import frozensets, intrinsics, objects, vectors
from basketry.kernels.support.arrays import Rows, offsets_of
from tests.platforms import compiled

pytestmark = compiled

words = st.integers(0, 2**64 - 1).map(np.uint64)
signed = st.integers(-(2**63), 2**63 - 1) | st.integers(-3, 3)
lengths, starts = st.integers(0, 70), st.integers(0, 5)
_OBJECT = object()


@st.composite
def bitsets(draw):
    length = 4 * draw(st.integers(0, 3))
    table = draw(arrays(np.uint64, 3 * length + 1, fill=st.nothing()))
    shifts = draw(arrays(np.uint64, length, elements=st.integers(0, 31)))
    target = draw(st.sampled_from([1, 1 + 2 * length]))  # a search also intersects in place
    return np.concatenate([table, shifts]), 1, 1 + length, target, 1 + 3 * length, length


@st.composite
def three_bitsets(draw):
    """Words of all ones and all zeros are common, so that carries cross words and vectors."""
    length = 8 * draw(st.integers(0, 3))
    cells = words | st.sampled_from([0, 0, 0, 1, 2**63, 2**64 - 1]).map(np.uint64)
    first, second, guards = draw(arrays(np.uint64, (3, length), elements=cells))
    table = np.concatenate([first & ~guards, second, guards, first, first])
    return table, 0, length, 2 * length, 3 * length, length


@st.composite
def insertions(draw):
    size = draw(lengths) + 1
    code, *run = draw(st.permutations(range(0, 3 * size, 3)))
    codes = np.full(200, 2**31 - 1, np.int32)
    codes[3 : 3 + len(run)] = sorted(run)
    return codes, 3, 101, size, code


ARGUMENTS = {
    intrinsics.popcount: st.tuples(words),
    intrinsics.trailing_zeros: st.tuples(
        words | st.integers(0, 64).map(lambda bit: np.uint64((1 << bit) % 2**64))
    ),
    intrinsics.product_at_least: st.tuples(*[signed] * 4),
    intrinsics.word_at: st.just((id(_OBJECT) + objects._TYPE_FIELD,)),
    intrinsics.eight_bytes: st.tuples(arrays(np.uint8, 13, fill=st.nothing()), starts),
    intrinsics.atomic_load: st.tuples(arrays(np.int64, 1)),
    intrinsics.prefetch: st.tuples(arrays(np.int32, 4), st.integers(0, 10**6)),
    intrinsics.compare_and_swap: st.tuples(
        arrays(np.uint64, (2, 2), elements=st.integers(0, 1)), st.integers(0, 3), words
    ),
    vectors.intersect: bitsets(),
    step_bitsets.count_common: three_bitsets().map(lambda each: (*each[:3], each[-1])),
    step_bitsets.mark_later: three_bitsets(),
    vectors.copy_codes: st.tuples(
        st.builds(np.arange, st.just(90), dtype=st.just(np.int32)),
        starts,
        arrays(np.int32, 90),
        starts,
        lengths,
    ),
    vectors.insert_code: insertions(),
    vectors.mask_at_least: st.tuples(
        arrays(
            np.uint32, 21, elements=st.sampled_from([0, 1, 2, 2**31, 2**32 - 1]), fill=st.nothing()
        ),
        starts,
        st.sampled_from([0, 1, 2, 2**31, 2**32 - 1]),
    ),
}


def test_every_twin_is_listed():
    defined = [*vars(intrinsics).values(), *vars(vectors).values(), *vars(step_bitsets).values()]
    assert {each for each in defined if hasattr(each, "py_func")} == set(ARGUMENTS)


@pytest.mark.parametrize("function", ARGUMENTS, ids=lambda function: function.__name__)
def test_llvm_code_does_what_its_definition_does(function):
    call = numba.njit(lambda arguments: function(*arguments))

    @given(ARGUMENTS[function])
    def check(arguments):
        first, second = (
            tuple(each.copy() if isinstance(each, np.ndarray) else each for each in arguments)
            for _ in range(2)
        )
        outcome = call(first)
        with pytest.MonkeyPatch.context() as patch:
            for module in (vectors, step_bitsets):
                patch.setattr(module, "popcount", intrinsics.popcount.py_func)
            with np.errstate(over="ignore"):
                assert outcome == function.py_func(*second)
        np.testing.assert_equal(first, second)

    check()


def without_gil(function, *arguments):
    """The function's outcome with no GIL, where a call to a kernel on objects fails the test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys._is_gil_enabled", lambda: False, raising=False)
        for module, name in ((objects, "_measure"), (objects, "_encode"), (frozensets, "_fill")):
            patch.delattr(module, name)
        return function(*arguments)


items = st.integers() | st.integers(-2, 2) | st.text(max_size=1) | st.floats() | st.booleans()
sequences = st.lists(items | st.none(), max_size=5)


@given(st.lists(sequences | sequences.map(tuple), max_size=6))
def test_items_are_numbered_alike_without_the_gil(baskets):
    (rows, labels), (plain_rows, plain_labels) = (
        objects.intern(baskets),
        without_gil(objects.intern, baskets),
    )
    for ours, theirs in zip(rows, plain_rows, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    assert list(map(id, labels)) == list(map(id, plain_labels))


@pytest.mark.parametrize("intern", [objects.intern, lambda b: without_gil(objects.intern, b)])
def test_other_baskets_and_items_are_turned_down_alike(intern):
    assert intern([[1], {2}]) is None
    with pytest.raises(TypeError, match="unhashable"):
        intern([[1], [[2]]])


@given(st.lists(st.lists(st.integers(0, 3)), min_size=1), st.data())
def test_frozensets_are_made_alike_without_the_gil(sets, data):
    labels = ["a", 1, (2, 3), None]
    order = np.array(data.draw(st.lists(st.integers(0, len(sets) - 1))), np.int64)
    codes = np.array([code for each in sets for code in each], np.int32)
    arguments = Rows(offsets_of(np.array(list(map(len, sets)))), codes), order, labels
    expected = [frozenset(labels[code] for code in sets[row]) for row in order]
    assert frozensets.make_frozensets(*arguments).tolist() == expected
    assert without_gil(frozensets.make_frozensets, *arguments).tolist() == expected
