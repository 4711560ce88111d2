"""Check the quoting of delimited text."""

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.support.jit import kernel

_QUOTE, _LINE_END = b'"\n'


@kernel
def quotes_are_regular(text: NDArray[np.uint8], separator: int) -> bool:
    """Whether every quote opens a cell, closes one, or is doubled inside one."""
    inside = False
    for place in range(len(text)):
        if text[np.uint64(place)] != _QUOTE:  # unsigned, to spare the test for a negative index
            continue
        outside = place + 1 if inside else place - 1
        if 0 <= outside < len(text):
            neighbour = text[outside]
            if neighbour != separator and neighbour != _LINE_END and neighbour != _QUOTE:
                return False
        inside = not inside
    return not inside
