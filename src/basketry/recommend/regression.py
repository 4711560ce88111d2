"""What the regressions on single items and on pairs share."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from basketry.core.sets import Sets
from basketry.kernels import ridge
from basketry.kernels.arrays import Floats, Int32s, Int64s
from basketry.kernels.ridge import Singles

_STANDARD_ERRORS = 0.5
_LEAST_DROPOUT = 1e-3  # keeps identical items in very many baskets solvable in single precision


class Settings(NamedTuple):
    """The settings of weighted rules. Tuning starts from these values."""

    penalty: float = 60.0
    dropout: float = 0.3
    size_discount: float = 0.5
    pairs: int = 0
    popularity: float = 0.0

    def penalties(self, masses: Floats) -> Floats:
        """The ridge penalty on the rules of antecedents whose baskets weigh `masses` in all."""
        return self.penalty + max(self.dropout, _LEAST_DROPOUT) * masses


class Block(NamedTuple):
    """Some antecedents, the number of rules that each has, and those rules end to end."""

    antecedents: Sets
    antecedent_counts: Int64s
    sizes: Int64s
    consequents: Int32s
    counts: Int32s
    weights: Singles

    @staticmethod
    def of(antecedents: Sets, antecedent_counts: Int64s, chosen: ridge.Chosen) -> "Block":
        used = chosen.weights != 0
        rules: list[Any] = [column[used] for column in chosen]
        return Block(antecedents, antecedent_counts, used.sum(axis=1), *rules)


def noise(masses: Floats, penalties: Floats, total_mass: float) -> Floats:
    """Times the square root of a consequent's mass: how far a weight is moved towards zero.

    That is a fixed number of the standard errors that it would have if the items were unrelated.
    """
    errors: Floats = np.sqrt(masses / total_mass) / (masses + penalties)
    return _STANDARD_ERRORS * errors


def inverse(gram: Singles, penalties: Floats) -> Singles:
    """The inverse of `gram` with `penalties` added to its diagonal, in the same memory."""
    gram[np.diag_indices(len(gram))] += penalties
    factor, failed = lapack.spotrf(gram.T, overwrite_a=True, clean=False)
    if failed:
        raise ArithmeticError("A Gram matrix with a positive ridge was not positive definite.")
    inverted: Singles = lapack.spotri(factor, overwrite_c=True)[0].T
    ridge.mirror(inverted)
    return inverted
