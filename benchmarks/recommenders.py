"""What the two recommender benchmarks share: the data as matrices, EASE and ALS."""

import numpy as np
import polars as pl
from implicit.cpu.als import AlternatingLeastSquares
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

import basketry as bk
from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from benchmarks.harness import read_dat

COMMONEST = 6000  # dense EASE cannot hold many more


def commonest(path, most=COMMONEST):
    """The baskets of a .dat file with only their `most` commonest items, numbered from 0."""
    baskets = bk.read(read_dat(path))
    numbers = np.argsort(np.argsort(-baskets.item_counts, kind="stable"))[baskets.sets.codes]
    sets = Sets(baskets.sets.offsets, numbers).keep_entries(numbers < most)
    labels = pl.Series(np.arange(min(most, len(baskets.vocabulary))))
    return bk.Baskets(sets, Vocabulary(labels)).take(np.flatnonzero(sets.sizes))


def matrix(sets, item_count):
    entries = np.ones(len(sets.codes), np.float32), sets.codes.copy(), sets.offsets.astype(np.int32)
    return sparse.csr_matrix(entries, shape=(len(sets), item_count))


def gram(training):
    return (training.T @ training).toarray()


def ease(gram, penalty):
    """The weights of EASE (Steck, 2019), by the quickest dense route: Cholesky, in 32 bits."""
    ridged = gram.copy()
    ridged[np.diag_indices(len(gram))] += penalty
    weights = np.ascontiguousarray(linalg.inv(ridged, overwrite_a=True, assume_a="pos"))
    weights /= -weights.diagonal().copy()
    np.fill_diagonal(weights, 0)
    return weights


def ease_as_published(gram, penalty):
    """The same weights by the paper's own route, `numpy.linalg.inv`."""
    precision = np.linalg.inv(gram + penalty * np.eye(len(gram), dtype=gram.dtype))
    weights = precision / -precision.diagonal()
    np.fill_diagonal(weights, 0)
    return weights


def als(training, factors, regularization, alpha, **options):
    with threadpool_limits(1, "blas"):  # as implicit asks: it brings its own threads
        model = AlternatingLeastSquares(factors, regularization, alpha, random_state=0, **options)
        model.fit(training, show_progress=False)
    return model


def als_rankings(model, baskets, k):
    """The best `k` items for baskets that the model was not trained on."""
    rows = np.arange(baskets.shape[0])
    return model.recommend(rows, baskets, N=k, recalculate_user=True)[0]
