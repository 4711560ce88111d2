"""Keep the best few of many scored entries, in a heap whose root is the worst one kept."""

from typing import NamedTuple

from basketry.kernels.support.arrays import Floats, Int64s
from basketry.kernels.support.jit import subroutine


class Shortlist(NamedTuple):
    """Of two entries with the same score, the one with the lower number is the better."""

    scores: Floats
    numbers: Int64s


@subroutine
def clear(shortlist: Shortlist, floor: float) -> None:
    """Fill the list with blanks, numbered -1, that any score above `floor` displaces."""
    for place in range(len(shortlist.scores)):
        shortlist.scores[place], shortlist.numbers[place] = floor, -1


@subroutine
def offer(shortlist: Shortlist, score: float, number: int) -> float:
    """Keep the entry if it beats the worst one. Gives the worst score that is now kept."""
    if _worse(shortlist.scores[0], shortlist.numbers[0], score, number):
        _replace_root(shortlist, len(shortlist.scores), score, number)
    worst: float = shortlist.scores[0]
    return worst


@subroutine
def sort(shortlist: Shortlist) -> None:
    """Put the best entry first and the blanks last. The list is then no longer a heap."""
    scores, numbers = shortlist
    for last in range(len(scores) - 1, 0, -1):
        score, number = scores[last], numbers[last]
        scores[last], numbers[last] = scores[0], numbers[0]
        _replace_root(shortlist, last, score, number)


@subroutine
def _worse(score: float, number: int, other_score: float, other_number: int) -> bool:
    return (score < other_score) | ((score == other_score) & (number > other_number))


@subroutine
def _replace_root(shortlist: Shortlist, size: int, score: float, number: int) -> None:
    scores, numbers = shortlist
    place, child = 0, 1
    while child < size:
        if child + 1 < size:
            child += _worse(scores[child + 1], numbers[child + 1], scores[child], numbers[child])
        if not _worse(scores[child], numbers[child], score, number):
            break
        scores[place], numbers[place] = scores[child], numbers[child]
        place, child = child, 2 * child + 1
    scores[place], numbers[place] = score, number
