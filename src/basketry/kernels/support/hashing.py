"""Hash integers."""

import numpy as np

from basketry.kernels.support.jit import subroutine


@subroutine
def scramble(value: int) -> np.uint64:
    """64 well-mixed bits that depend on every bit of `value`, as in the SplitMix64 generator."""
    mixed = np.uint64(value + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))
