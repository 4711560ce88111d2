"""Find the rules that a simpler rule does as well as."""

import numpy as np

from basketry.kernels.support.arrays import Bools, Int64s, Rows, Words, as_int64
from basketry.kernels.support.jit import allocating_kernel
from basketry.kernels.support.set_index import ABSENT, find, fingerprint_of, key_of, plus


@allocating_kernel
def mark_redundant(
    slots: Words, antecedents: Rows, consequents: Rows, grades: Int64s, redundant: Bools
) -> None:
    """Mark each rule for which some part of its antecedent earns at least the same grade.

    `slots` gives the grade of a consequent joined with an antecedent, whose codes are disjoint. It
    also holds every leading part of an antecedent, so a part that is absent need not be extended.
    """
    for rule in range(len(grades)):
        items = antecedents.codes[antecedents.offsets[rule] : antecedents.offsets[rule + 1]]
        right = consequents.codes[consequents.offsets[rule] : consequents.offsets[rule + 1]]
        # At each depth: the fingerprint of the part so far, and the next item to add to it.
        parts, following = np.empty((len(items), 2), np.uint64), np.zeros(len(items), np.int64)
        parts[0, 0], parts[0, 1] = fingerprint_of(right)
        depth = 0
        while depth >= 0 and not redundant[rule]:
            place = following[depth]
            if place == len(items) or depth == len(items) - 1:
                depth -= 1
                continue
            following[depth] += 1
            part = plus((parts[depth, 0], parts[depth, 1]), key_of(as_int64(items[place])))
            grade = find(slots, part)
            redundant[rule] = grade >= grades[rule]
            if grade != ABSENT:
                depth += 1
                parts[depth, 0], parts[depth, 1] = part
                following[depth] = place + 1
