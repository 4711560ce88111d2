"""The depth-first search, as a kernel that works for a moment and can then be resumed or split.

A frame is an itemset (the start of `path`) with the database of the baskets that hold it. Its
first `candidates` columns may extend it. The child for one of them keeps the frequent candidates
before it, so each itemset is reached once. A candidate in all of the child's baskets is a perfect
extension: it joins the path instead of being searched.

Closed and maximal searches also keep the frequent columns after the chosen one, as witnesses.
A witness in all of the child's baskets proves that nothing below the child is closed, and any
frequent witness proves that the child is not maximal.
"""

from typing import Any, NamedTuple

from basketry.kernels.itemsets.database import Database
from basketry.kernels.itemsets.findings import record_finding
from basketry.kernels.itemsets.paths import RECORD_HEADER
from basketry.kernels.itemsets.projection import (
    HEADER,
    Scratch,
    count_in_rows,
    list_occurrences,
    pack_bitsets,
    plan_bitsets,
    prefers_bitsets,
    project_rows,
    target_for,
)
from basketry.kernels.support.arrays import (
    Bools,
    Int32s,
    Records,
    UInt32s,
    Words,
    as_int64,
    record_type,
)
from basketry.kernels.support.jit import inlined, kernel, subroutine
from basketry.kernels.support.tasks import FINISHED, PAUSED
from basketry.kernels.support.vectors import WORDS_PER_STEP, intersect

ALL, CLOSED, MAXIMAL = range(3)
_GO_ON = 0
# The position in `Stack` of an array that must grow.
MORE_COLUMNS, MORE_CELLS, MORE_OCCURRENCES, MORE_WORDS = range(3, 7)

FRAME = record_type(
    "cursor",  # the next candidate to extend the itemset with
    "stop",  # the end of the candidates that are this search's to try
    "candidates",
    "width",  # candidates and witnesses
    "path_length",
    "optional",  # the perfect extensions on the path that an itemset may have or lack
    "consequent_size",  # the items on the path that only a consequent may have
    "bitset_length",  # zero in row layout
    "shifts_at",
    "columns_at",
    "cells_at",
    "cells_end",
    "occurrences_end",
    "words_end",
)


class Goal(NamedTuple):
    """Which itemsets to find. One has at most `max_consequent` of the `consequent_only` items."""

    kind: int
    min_count: int
    min_size: int
    max_size: int
    max_consequent: int
    consequent_only: Bools


class Stack(NamedTuple):
    """All that a search needs to go on. Each frame's part of an array follows its parent's."""

    state: Records  # one STATE
    frames: Records
    path: Int32s  # item codes; an optional one is stored as ~code
    columns: Records
    cells: UInt32s
    occurrences: UInt32s
    words: Words


@kernel
def advance(
    goal: Goal, root: Database, stack: Stack, scratch: Scratch, findings: Int32s, budget: int
) -> int:
    """Search on until `budget` work (roughly nanoseconds) is done or `findings` is full."""
    state = stack.state[0]
    state.work = state.recorded_length = state.used = state.itemsets = state.codes = 0
    while state.work < budget and state.used + RECORD_HEADER + len(stack.path) < len(findings):
        frame, child = stack.frames[state.depth], stack.frames[state.depth + 1]
        if frame.cursor >= frame.stop:
            if state.depth == 0:
                return FINISHED
            state.depth -= 1
            continue
        chosen = stack.columns[frame.columns_at + frame.cursor]
        cells, occurrences = root.cells, root.occurrences
        if state.depth > 0:
            cells, occurrences = stack.cells[frame.cells_at :], stack.occurrences
        occurrences = occurrences[chosen.start : chosen.stop]

        if frame.columns_at + 2 * frame.width > len(stack.columns):
            return MORE_COLUMNS
        if frame.words_end + frame.width * frame.bitset_length > len(stack.words):
            return MORE_WORDS
        frequent = visited = as_int64(0)
        width = frame.cursor if goal.kind == ALL else frame.width
        if goal.kind != ALL or (frame.cursor > 0 and _has_room(goal, frame, 2)):
            if frame.bitset_length:
                frequent = _count_in_bitsets(goal, frame, stack.columns, stack.words, scratch)
            else:
                frequent, visited = count_in_rows(
                    cells, occurrences, width, goal.min_count, scratch
                )
        intersections = max(frame.cursor, width // 4)  # most witnesses take one word
        state.work += 20 + 3 * visited + intersections * frame.bitset_length // WORDS_PER_STEP

        if _open_child(goal, frame, child, frequent, stack.columns, stack.path, scratch):
            if child.cursor < child.stop:
                if frame.bitset_length == 0:
                    status = _project(goal, child, cells, occurrences, visited, stack, scratch)
                    if status != _GO_ON:
                        return status
                if child.bitset_length:
                    _order_candidates(goal, child, stack.columns, stack.words)
                state.depth += 1
            state.recorded_length = min(state.recorded_length, frame.path_length)
            if goal.kind != MAXIMAL or child.width == 0:
                path = stack.path[: child.path_length]
                sizes = goal.min_size, goal.max_size
                record_finding(path, child.optional, chosen.count, sizes, state, findings)
        frame.cursor += 1
    return PAUSED


@subroutine
def _has_room(goal: Goal, frame: Any, further_items: int) -> bool:
    """Whether the frame's itemset can take further items and stay within `max_size`."""
    return bool(frame.path_length - frame.optional + further_items <= goal.max_size)


@inlined
def _count_in_bitsets(
    goal: Goal, frame: Any, columns: Records, words: Words, scratch: Scratch
) -> int:
    """List the columns that are frequent with the chosen one, and keep their intersections.

    The list ends early at a witness that rules the child out. A child that cannot reach
    `min_size` needs no witnesses.
    """
    columns = columns[frame.columns_at :]
    chosen, length, shifts = columns[frame.cursor], frame.bitset_length, frame.shifts_at
    found, target = 0, frame.words_end
    for other in range(frame.cursor):
        count = intersect(words, chosen.start, columns[other].start, target, shifts, length)
        scratch.frequent[found], scratch.frequent_counts[found] = other, count
        is_frequent = count >= goal.min_count
        found, target = found + is_frequent, target + is_frequent * length
    if goal.kind == ALL or frame.path_length + 1 + found < goal.min_size:
        return found
    is_leaf = found == 0
    for other in range(frame.cursor + 1, frame.width):
        bitset = columns[other].start
        if is_leaf and goal.kind == CLOSED and length > WORDS_PER_STEP:
            word = 0  # all that matters is whether it has every row, and mostly one word says no
            while word < length and not words[chosen.start + word] & ~words[bitset + word]:
                word += 1
            if word < length:
                continue
        count = intersect(words, chosen.start, bitset, target, shifts, length)
        scratch.frequent[found], scratch.frequent_counts[found] = other, count
        is_frequent = count >= goal.min_count
        found, target = found + is_frequent, target + is_frequent * length
        if count == chosen.count or (is_leaf and is_frequent and goal.kind == MAXIMAL):
            break
    return found


@inlined
def _open_child(
    goal: Goal,
    frame: Any,
    child: Any,
    frequent: int,
    columns: Records,
    path: Int32s,
    scratch: Scratch,
) -> bool:
    """Sort the frequent columns into the child's path and columns. False if it is a dead end.

    In row layout, each new column's `stop` is left holding the parent's column that it came from.
    """
    chosen = columns[frame.columns_at + frame.cursor]
    path[frame.path_length] = chosen.code
    path_length = frame.path_length + 1
    consequent_size = frame.consequent_size + goal.consequent_only[chosen.code]
    columns_at = frame.columns_at + frame.width
    candidates = width = 0
    for index in range(frequent):
        other, count = as_int64(scratch.frequent[index]), scratch.frequent_counts[index]
        item = columns[frame.columns_at + other].code
        if other == frame.cursor or (
            goal.consequent_only[item] and consequent_size == goal.max_consequent
        ):
            continue
        if count == chosen.count and not goal.consequent_only[item]:
            if other > frame.cursor:
                return False
            path[path_length] = ~item if goal.kind == ALL else item
            path_length += 1
            continue
        column = columns[columns_at + width]
        column.code, column.count = item, count
        column.start, column.stop = frame.words_end + index * frame.bitset_length, other
        width += 1
        candidates += other < frame.cursor

    child.path_length, child.consequent_size = path_length, consequent_size
    child.optional = frame.optional + path_length - frame.path_length - 1 if goal.kind == ALL else 0
    child.columns_at, child.candidates, child.width = columns_at, candidates, width
    child.cursor = max(0, goal.min_size - path_length - 1)  # earlier ones have too few before them
    child.stop = candidates if _has_room(goal, child, 1) else 0
    child.bitset_length, child.shifts_at = frame.bitset_length, frame.shifts_at
    child.words_end = frame.words_end + frequent * frame.bitset_length
    child.cells_at = child.cells_end = frame.cells_end
    child.occurrences_end = frame.occurrences_end
    return True


@subroutine
def _project(
    goal: Goal,
    child: Any,
    cells: UInt32s,
    occurrences: UInt32s,
    visited: int,
    stack: Stack,
    scratch: Scratch,
) -> int:
    """Build the child's database from its parent's rows, in whichever layout suits it."""
    if goal.kind == ALL and (child.width < 2 or not _has_room(goal, child, 2)):
        return _GO_ON  # its own children are known already, and will count nothing
    if child.cells_at + visited + HEADER * len(occurrences) >= len(stack.cells):
        return MORE_CELLS
    columns = stack.columns[child.columns_at : child.columns_at + child.width]
    projected = stack.cells[child.cells_at :]
    for index in range(child.width):
        scratch.targets[columns[index].stop] = target_for(index)
    least_size = max(2, goal.min_size - child.path_length)
    shape = project_rows(cells, occurrences, least_size, projected, scratch)
    for column in columns:
        scratch.targets[column.stop] = 0
    projected = projected[: shape.cells]

    if prefers_bitsets(shape, child.width, goal.min_count):
        length = plan_bitsets(projected, scratch.planes)
        end = child.words_end + length * (child.width + 1)
        if end + length > len(stack.words):
            return MORE_WORDS
        pack_bitsets(projected, scratch.planes, length, stack.words[child.words_end : end])
        for index in range(child.width):
            columns[index].start = child.words_end + length * (index + 1)
        child.bitset_length, child.shifts_at, child.words_end = length, child.words_end, end
        return _GO_ON

    for column in columns:
        column.start = column.stop = child.occurrences_end
        child.occurrences_end += min(column.count, shape.rows)
    if child.occurrences_end > len(stack.occurrences):
        return MORE_OCCURRENCES
    list_occurrences(
        projected, as_int64(0), shape.cells, goal.kind != ALL, columns, stack.occurrences
    )
    child.cells_end += shape.cells
    return _GO_ON


@inlined
def _order_candidates(goal: Goal, frame: Any, columns: Records, words: Words) -> None:
    """Put the commonest candidates first, which keeps subproblems small, and look ahead."""
    columns = columns[frame.columns_at : frame.columns_at + frame.candidates]
    for index in range(1, len(columns)):
        item, count, start = columns[index].code, columns[index].count, columns[index].start
        while index > 0 and columns[index - 1].count < count:
            columns[index] = columns[index - 1]
            index -= 1
        columns[index].code, columns[index].count, columns[index].start = item, count, start
    if goal.kind != MAXIMAL:
        return
    # While the leading candidates are frequent all together, only the last of them can lead to a
    # maximal set.
    together, length = columns[0].start, frame.bitset_length
    for index in range(1, len(columns)):
        other, target = columns[index].start, frame.words_end
        if intersect(words, together, other, target, frame.shifts_at, length) < goal.min_count:
            return
        together, frame.cursor = target, max(frame.cursor, index)
