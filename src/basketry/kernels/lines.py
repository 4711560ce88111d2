"""Turn lines of (basket, item) into sets."""

from basketry.kernels.arrays import Int32s, Int64s, Rows
from basketry.kernels.jit import kernel


@kernel
def merge_repeats(lines: Rows, recode: Int32s, latest: Int32s, sets: Rows, entries: Int32s) -> None:
    """Write each row of `lines` to `sets`, recoded and with each item once. Code -1 is no item.

    `latest` starts as -1 for each new code, and tracks where in `sets` the item was last written.
    Unless `entries` is empty, it gets the place in `sets` of each line that has an item.
    """
    size = 0
    for row in range(len(lines.offsets) - 1):
        start = size
        for line in range(lines.offsets[row], lines.offsets[row + 1]):
            code = recode[lines.codes[line]]
            if code < 0:
                continue
            if latest[code] < start:
                latest[code] = size
                sets.codes[size] = code
                size += 1
            if len(entries):
                entries[line] = latest[code]
        sets.offsets[row + 1] = size


@kernel
def order_by_owner(owners: Int32s, next_place: Int64s, order: Int32s) -> None:
    """A stable counting sort. `next_place` starts as the offset of each owner's lines."""
    for line in range(len(owners)):
        order[next_place[owners[line]]] = line
        next_place[owners[line]] += 1
