import random

import numpy as np
import pandas as pd
import pytest
from mlxtend.preprocessing import TransactionEncoder as Theirs
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from basketry.mlxtend import TransactionEncoder

BASKETS = [["tea", "jam"], ["tea", "tea"], [], ["milk"]]


@pytest.mark.parametrize("container", [list, tuple, set, np.array])
@pytest.mark.parametrize("items", [["b", " a", "a", "", "C"], [10, 9, -1, 2.5]], ids=str)
def test_same_as_mlxtend(container, items):
    draw = random.Random(0)
    baskets = [container(draw.choices(items, k=draw.randrange(6))) for _ in range(30)]
    ours, theirs = TransactionEncoder().fit(baskets), Theirs().fit(baskets)
    assert vars(ours) == vars(theirs)
    expected = theirs.transform(baskets)
    for array in (ours.transform(baskets), clone(ours).fit_transform(pd.Series(baskets))):
        np.testing.assert_array_equal(array, expected, strict=True)
    for matrix in (ours.transform(baskets, True), clone(ours).fit_transform(iter(baskets), True)):
        assert type(matrix) is type(theirs.transform(baskets, sparse=True))
        assert matrix.nnz == expected.sum()
        np.testing.assert_array_equal(matrix.toarray(), expected, strict=True)
    for encoded in (expected, expected.astype(int).tolist(), matrix, pd.DataFrame(expected)):
        assert ours.inverse_transform(encoded) == theirs.inverse_transform(expected)
    names = [encoder.get_feature_names_out() for encoder in (ours, theirs)]
    np.testing.assert_array_equal(*names, strict=True)


def test_set_output():
    baskets = pd.Series(BASKETS, index=list("wxyz"))
    ours, theirs = (kind().set_output(transform="pandas") for kind in (TransactionEncoder, Theirs))
    pd.testing.assert_frame_equal(ours.fit_transform(baskets), theirs.fit_transform(baskets))
    pd.testing.assert_frame_equal(ours.transform(BASKETS), theirs.transform(BASKETS))


def test_sparse_has_every_column():
    assert TransactionEncoder().fit(BASKETS).transform([["jam"]], sparse=True).shape == (1, 3)


def test_pipelines():
    targets = np.array([1, 1, 0, 0])
    model = make_pipeline(TransactionEncoder(), DecisionTreeClassifier(random_state=0))
    assert model.fit(BASKETS, targets).predict(BASKETS).tolist() == [1, 1, 0, 0]
    alone = make_pipeline(TransactionEncoder()).fit(BASKETS, targets)
    assert alone.get_feature_names_out().tolist() == ["jam", "milk", "tea"]


@pytest.mark.parametrize("kind", [TransactionEncoder, Theirs])
def test_errors_have_the_same_types(kind):
    with pytest.raises(AttributeError):
        kind().transform(BASKETS)
    with pytest.raises(KeyError, match="coffee"):
        kind().fit(BASKETS).transform([["coffee"]])
    for baskets in ([["tea", np.nan]], [1, 2], [[["tea"]]]):
        with pytest.raises(TypeError):
            kind().fit(baskets)


def test_text_for_a_transaction_is_pointed_out(caplog):
    assert TransactionEncoder().fit(["ab", "b"]).columns_ == Theirs().fit(["ab", "b"]).columns_
    assert "each letter" in caplog.text
