"""mlxtend's `TransactionEncoder`."""

import logging
from collections.abc import Iterable
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from basketry.core.sets import Sets, collector_paused
from basketry.kernels.support.arrays import Rows
from basketry.kernels.support.objects import intern
from basketry.mlxtend.errors import NotFoundError, WrongTypeError

Transactions = Iterable[Iterable[Any]]


class TransactionEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns lists of items into a one-hot array, and back.

    Attributes:
        columns_: The distinct items, sorted.
        columns_mapping_: The column of each item.

    >>> TransactionEncoder().fit_transform([["tea", "jam"], ["tea"]]).tolist()
    [[True, True], [False, True]]
    """

    def fit(self, X: Transactions, y: Any = None) -> Self:  # noqa: N803
        """Learn the items. `y` is what a pipeline passes, and is ignored."""
        self._learn(_numbered(X)[1])
        return self

    def transform(self, X: Transactions, sparse: bool = False) -> Any:  # noqa: N803
        """A boolean array with a row for each transaction, or if `sparse` a CSR matrix."""
        check_is_fitted(self, "columns_")
        return self._encode(*_numbered(X), sparse)

    def fit_transform(self, X: Transactions, sparse: Any = False, y: Any = None) -> Any:  # noqa: N803
        """`fit` and `transform` in one pass."""
        rows, items = _numbered(X)
        self._learn(items)
        # A pipeline passes its targets second, where mlxtend has `sparse`.
        return self._encode(rows, items, isinstance(sparse, Integral | np.bool_) and bool(sparse))

    def inverse_transform(self, array: Any) -> list[list[Any]]:
        """The items of each row of a dense or sparse array, or of a frame."""
        check_is_fitted(self, "columns_")
        matrix = csr_matrix(array != 0 if issparse(array) else np.asarray(array, bool))
        matrix.sort_indices()
        return Sets(matrix.indptr, matrix.indices).to_lists(self.columns_)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The items, as the names of the columns that `set_output` gives."""
        check_is_fitted(self, "columns_")
        return np.fromiter(self.columns_, object, len(self.columns_))

    def _learn(self, items: list[Any]) -> None:
        try:
            self.columns_ = sorted(items)
        except TypeError:
            kinds = " and ".join(sorted({type(item).__name__ for item in items}))
            raise WrongTypeError(
                f"The items cannot be sorted, because they mix {kinds}. Drop any None and NaN "
                "that pad short rows, and give the other items one type."
            ) from None
        self.columns_mapping_ = {item: column for column, item in enumerate(self.columns_)}

    def _encode(self, rows: Rows, items: list[Any], sparse: bool) -> Any:
        try:
            columns = np.array([self.columns_mapping_[item] for item in items], np.int32)
        except KeyError as error:
            raise NotFoundError(
                f"The item {error} was not there when the encoder was fitted. Leave it out, or "
                "fit on all the transactions."
            ) from None
        sets = Sets(rows.offsets, columns[rows.codes])
        shape = len(sets), len(self.columns_)
        if sparse:
            matrix = csr_matrix((np.ones(len(sets.codes), bool), sets.codes, sets.offsets), shape)
            matrix.sum_duplicates()
            return matrix
        array = np.zeros(shape, bool)
        array[sets.owners, sets.codes] = True
        return array


def _numbered(transactions: Transactions) -> tuple[Rows, list[Any]]:
    """The transactions as rows of codes, and the distinct items by code."""
    try:
        baskets = list(transactions)
        with collector_paused():
            numbered = intern(baskets) or intern(list(map(tuple, baskets)))
    except TypeError as error:
        raise WrongTypeError(
            f"Give a list of transactions, each a list of items: {error}."
        ) from None
    if baskets and isinstance(baskets[0], str):
        logging.getLogger("basketry").warning(
            f"The transaction {baskets[0]!r} is text, so as in mlxtend each letter is an item. "
            "Split it into a list if that is not meant."
        )
    assert numbered
    return numbered
