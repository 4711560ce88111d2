"""The depth-first search for sequential patterns, as a kernel that can be resumed or split.

A frame is a pattern (the start of `path`) with the columns that extend it: first the items that
start a new step, then those that join its last step. It starts in PrefixSpan's way, with lists of
occurrences (projection.py). With no gap or window, it changes to SPAM's bitsets (bitsets.py) where
those cost less, and then only a pattern's own columns can extend its children. Bitsets are packed
again when few of their bits still matter.
"""

from typing import Any, NamedTuple

from basketry.kernels.itemsets.findings import record_finding
from basketry.kernels.itemsets.paths import RECORD_HEADER
from basketry.kernels.sequences.bitsets import WORDS_PER_VECTOR, count_common, mark_later
from basketry.kernels.sequences.database import Database
from basketry.kernels.sequences.projection import (
    ENDS,
    GUARDS,
    Scratch,
    count_in_spans,
    list_bits,
    list_occurrences,
    list_spans,
    pack_bitsets,
    unpack_occurrences,
)
from basketry.kernels.support.arrays import Int32s, Records, UInt32s, Words, as_int64, record_type
from basketry.kernels.support.jit import inlined, kernel, subroutine
from basketry.kernels.support.tasks import FINISHED, PAUSED

_GO_ON = 0
# The position in `Stack` of an array that must grow.
MORE_COLUMNS, MORE_OCCURRENCES, MORE_WORDS = range(3, 6)
# Bitsets cannot prune by `min_size`, so they wait until a pattern lacks no more items than this.
_NEAR_MIN_SIZE = 6
# Lists give way to bitsets only when a pattern's count is within this multiple of the minimum.
_MOST_DILUTION = 48
# Packing again is worth it by a wide margin or not at all, since the descendants are only guessed.
_REPACKING_COST = 36

FRAME = record_type(
    "cursor",  # the next column to extend the pattern with
    "stop",  # the end of the columns that are this search's to try
    "width",
    "new_steps",  # the columns that start a new step
    "step_count",
    "columns_at",
    "occurrences_end",
    "bitset_length",  # zero while there are lists of occurrences
    "ends_at",  # the bitset of the steps at which the pattern can end; the later steps follow it
    "guards_at",
    "steps_at",  # where among the occurrences each bit has its step
    "packed_cells",  # how many were read to make the bitsets
    "words_end",
)


class Goal(NamedTuple):
    min_count: int
    min_size: int
    max_size: int
    min_steps: int
    #: Whether there is a gap or a window.
    is_constrained: bool
    #: Whether any step has several frequent items.
    has_wide_steps: bool
    #: The work on bitsets that is worth reading one cell less; zero for no bitsets.
    vectors_per_cell: float


class Stack(NamedTuple):
    """All that a search needs to go on. Each frame's part of an array follows its parent's."""

    state: Records
    frames: Records
    path: Int32s  # item codes; one that joins the step before it is stored as ~code
    columns: Records
    occurrences: UInt32s
    words: Words


@kernel
def advance(
    goal: Goal, root: Database, stack: Stack, scratch: Scratch, findings: Int32s, budget: int
) -> int:
    """Search on until `budget` work (roughly nanoseconds) is done or `findings` is full."""
    state, item_count = stack.state[0], len(root.codes)
    state.work = state.recorded_length = state.used = state.itemsets = state.codes = 0
    while state.work < budget and state.used + RECORD_HEADER + len(stack.path) < len(findings):
        depth = state.depth
        frame, child = stack.frames[depth], stack.frames[depth + 1]
        if frame.cursor >= frame.stop:
            if depth == 0:
                return FINISHED
            state.depth -= 1
            continue
        chosen = stack.columns[frame.columns_at + frame.cursor]
        child.columns_at, child.width = frame.columns_at + frame.width, 0
        if child.columns_at + 2 * item_count > len(stack.columns):
            return MORE_COLUMNS
        child.step_count = frame.step_count + (chosen.key < item_count)
        if depth + max(1, goal.min_steps - child.step_count) < goal.max_size:
            if frame.bitset_length:
                if frame.words_end + 4 * frame.bitset_length > len(stack.words):
                    return MORE_WORDS
                state.work += _extend_in_bitsets(
                    goal, frame, child, item_count, stack.columns, stack.words
                )
                status = _GO_ON
                if depth + 2 < goal.max_size and _is_diluted(
                    goal, child, chosen.count, stack.columns, stack.words
                ):
                    status = _pack_again(root, frame, child, stack, scratch)
            else:
                status = _extend_in_lists(goal, root, frame, child, stack, scratch)
            if status != _GO_ON:
                return status

        if chosen.key < item_count:
            stack.path[depth] = root.codes[chosen.key]
        else:
            stack.path[depth] = ~root.codes[chosen.key - item_count]
        state.recorded_length = min(state.recorded_length, depth)
        sizes = goal.min_size, goal.max_size
        if child.step_count >= goal.min_steps:
            record_finding(stack.path[: depth + 1], 0, chosen.count, sizes, state, findings)
        state.work += 10
        frame.cursor += 1
        if child.width:
            child.cursor, child.stop = 0, child.width
            state.depth += 1
    return PAUSED


@inlined
def _extend_in_bitsets(
    goal: Goal, frame: Any, child: Any, item_count: int, all_columns: Records, words: Words
) -> int:
    """Find the child's columns among its parent's. Gives the work done."""
    columns, found = all_columns[frame.columns_at :], all_columns[child.columns_at :]
    length, ends, min_count = frame.bitset_length, frame.words_end, goal.min_count
    starts_step, guards = frame.cursor < frame.new_steps, frame.guards_at
    allowed = frame.ends_at + length * starts_step
    mark_later(words, allowed, columns[frame.cursor].start, guards, ends, length)
    width = as_int64(0)
    for column in columns[: frame.new_steps]:
        count = count_common(words, ends + length, column.start + length, length)
        found[width].key, found[width].count, found[width].start = column.key, count, column.start
        width += count >= min_count
    child.new_steps, stop = width, frame.cursor + 1
    if goal.has_wide_steps:
        stop = frame.new_steps if starts_step else frame.width
    for column in columns[frame.cursor + 1 : stop]:
        if count_common(words, ends, column.start, length) >= min_count:  # steps, not histories
            count = mark_later(words, ends, column.start, guards, ends + 2 * length, length)
            found[width].key = column.key + item_count * starts_step
            found[width].count, found[width].start = count, column.start
            width += count >= min_count
    child.width, child.bitset_length, child.ends_at = width, length, ends
    child.words_end, child.occurrences_end = ends + 2 * length, frame.occurrences_end
    child.guards_at, child.steps_at = guards, frame.steps_at
    child.packed_cells = frame.packed_cells
    return as_int64((frame.new_steps + stop - frame.cursor + 2) * (2 + length // 16))


@subroutine
def _extend_in_lists(
    goal: Goal, root: Database, frame: Any, child: Any, stack: Stack, scratch: Scratch
) -> int:
    """Find the child's columns by reading the histories, and lay it out in the way that suits."""
    state, chosen = stack.state[0], stack.columns[frame.columns_at + frame.cursor]
    occurrences = (stack.occurrences if state.depth else root.occurrences)[
        chosen.start : chosen.stop
    ]
    size = state.depth + 1
    lacking = max(goal.min_size - size, goal.min_steps - child.step_count)
    may_pack = not goal.is_constrained and lacking <= _NEAR_MIN_SIZE
    reserve = 0 if may_pack else max(0, lacking - 1)
    span_count, step_count = list_spans(root, occurrences, reserve, scratch.spans)
    spans, columns = scratch.spans[:span_count], stack.columns[child.columns_at :]
    width, kept, visited = count_in_spans(root.cells, spans, goal.min_count, columns, scratch)
    state.work += 10 * len(occurrences) + 3 * visited
    columns, free = columns[:width], frame.occurrences_end
    child.width, child.occurrences_end = width, free
    child.bitset_length = child.words_end = 0
    if width == 0 or size + 1 == goal.max_size:  # then its children extend no further
        return _GO_ON

    bit_count = min(step_count, kept) + 2 * chosen.count
    if not (may_pack and _prefers_bitsets(goal, columns, chosen.count, visited, bit_count)):
        child.occurrences_end += kept
        if child.occurrences_end > len(stack.occurrences):
            return MORE_OCCURRENCES
        list_occurrences(root.cells, spans, columns, free, stack.occurrences, scratch)
        return _GO_ON

    return _pack(root, frame, child, occurrences, visited, stack, scratch)


@subroutine
def _pack(
    root: Database,
    frame: Any,
    child: Any,
    occurrences: UInt32s,
    visited: int,
    stack: Stack,
    scratch: Scratch,
) -> int:
    """Give the child bitsets of its own. Its histories have `visited` cells left in them."""
    columns = stack.columns[child.columns_at : child.columns_at + child.width]
    free, most_bits = frame.occurrences_end, visited + 2 * len(occurrences) + 1
    if free + 2 * most_bits > len(stack.occurrences):
        return MORE_OCCURRENCES
    step_at, bits = stack.occurrences[free:], stack.occurrences[free + most_bits :]
    pairs, bitset_count, length = list_bits(root, occurrences, columns, bits, step_at, scratch)
    start = frame.words_end
    child.bitset_length, child.words_end = length, start + bitset_count * length
    child.guards_at, child.ends_at = start + GUARDS * length, start + ENDS * length
    child.steps_at, child.occurrences_end = free, free + min(most_bits, 64 * length)
    child.packed_cells, child.new_steps = visited, 0
    if child.words_end > len(stack.words):
        return MORE_WORDS
    pack_bitsets(bits[:pairs], length, stack.words[start : child.words_end])
    mark_later(stack.words, child.ends_at, child.ends_at, child.guards_at, child.ends_at, length)
    for column in columns:
        column.start = start + column.start * length
        child.new_steps += column.key < len(root.codes)
    return _GO_ON


@subroutine
def _pack_again(root: Database, frame: Any, child: Any, stack: Stack, scratch: Scratch) -> int:
    """Give a child that has few of the histories in its bitsets shorter ones."""
    item = stack.columns[frame.columns_at + frame.cursor].key % len(root.codes)
    ends = stack.words[child.ends_at : child.ends_at + child.bitset_length]
    step_at = stack.occurrences[frame.steps_at :]
    count, visited = unpack_occurrences(root, ends, step_at, item, scratch.occurrences)
    stack.state[0].work += 3 * visited
    return _pack(root, frame, child, scratch.occurrences[:count], visited, stack, scratch)


@inlined
def _is_diluted(goal: Goal, child: Any, count: int, columns: Records, words: Words) -> bool:
    """Whether shorter bitsets would save the child's descendants more than they cost to make."""
    length, later = child.bitset_length, child.ends_at + child.bitset_length
    if child.width < 2 or length <= 2 * WORDS_PER_VECTOR:
        return False
    in_use = (count_common(words, later, later, length) + count) / (64 * length)
    descendants = 0.0
    for column in columns[child.columns_at : child.columns_at + child.width]:
        descendants += (column.count / goal.min_count) ** 2
    saved = descendants * (child.width + 4) * (1 - in_use) * length / WORDS_PER_VECTOR
    cost = in_use * child.packed_cells + 10 * count
    return bool(in_use < 0.5 and saved * goal.vectors_per_cell > _REPACKING_COST * cost)


@inlined
def _prefers_bitsets(
    goal: Goal, columns: Records, count: int, visited: int, bit_count: int
) -> bool:
    """Whether the children cost less in bitsets than by reading their part of the histories."""
    vectors, supports = bit_count // (64 * WORDS_PER_VECTOR) + 1, 0
    for column in columns:
        supports += column.count
    in_bitsets = len(columns) * (len(columns) + 4.0) * (vectors + 4)
    in_lists = supports * (visited / count + 10)
    # The patterns deep down have few of the histories, but would pay for all their bits.
    stays_dense = count <= _MOST_DILUTION * goal.min_count or vectors <= 4
    return stays_dense and in_bitsets < goal.vectors_per_cell * in_lists
