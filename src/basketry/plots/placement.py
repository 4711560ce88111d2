"""Lay out a small graph on a honeycomb. Each node has its own cell, so labels cannot overlap."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from basketry.kernels.support.arrays import Floats, Int64s

Node = TypeVar("Node", bound=Hashable)

_ROW_SPACING = math.sqrt(3) / 2
_HIDDEN_LINK_COST = 12  # of a link that runs behind another cell, where it would mislead
_SWAPS_PER_NODE = 10
_CLEARANCE = (1, 1.25)  # between components, across or down


def components(links: Iterable[tuple[Node, Node]]) -> list[list[Node]]:
    """The groups of linked nodes, in order of their first link, each from its start outwards."""
    neighbours: dict[Node, list[Node]] = defaultdict(list)
    for one, other in links:
        neighbours[one].append(other)
        neighbours[other].append(one)
    groups = []
    while neighbours:
        group = [next(iter(neighbours))]
        for node in group:
            group += [each for each in dict.fromkeys(neighbours.pop(node)) if each not in group]
        groups.append(group)
    return groups


def place(links: Sequence[tuple[int, int]], columns: int) -> dict[int, tuple[float, float]]:
    """Each node's position in cells and rows, from the top left. No x is above `columns` - 0.5."""
    positions: dict[int, tuple[float, float]] = {}
    taken: list[Floats] = []
    for nodes in components(links):
        number = {node: index for index, node in enumerate(nodes)}
        own = [(number[one], number[other]) for one, other in links if one in number]
        taken.append(_packed(_arrange(len(nodes), own, columns), taken, columns))
        positions |= dict(zip(nodes, map(tuple, taken[-1].tolist()), strict=True))
    return positions


def _packed(shape: Floats, taken: list[Floats], columns: int) -> Floats:
    """`shape`, moved to the first place where it is clear of those `taken`."""
    if not taken:
        return shape
    others = np.concatenate(taken)
    across = np.arange(0, columns - 0.5 - shape[:, 0].max() + 0.01, 0.25)
    down = np.arange(0, others[:, 1].max() + 2, 0.25)
    moves = np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 1, 2)
    apart = np.abs((shape + moves)[:, :, None] - others)
    clear = (apart >= _CLEARANCE).any(axis=-1).all(axis=(1, 2))
    return shape + moves[clear.argmax()]  # type: ignore[no-any-return]


def _arrange(count: int, links: list[tuple[int, int]], columns: int) -> Floats:
    """Cells for the nodes of one component, such that its links are short and in plain view."""
    columns = min(columns, math.ceil(math.sqrt(count)))
    row, column = np.divmod(np.arange(columns * math.ceil(1.3 * count / columns)), columns)
    cells = np.column_stack([column + row % 2 / 2, row])
    linked = np.zeros((len(cells), len(cells)))  # nodes past `count` stand for empty cells
    for one, other in links:
        linked[one, other] = linked[other, one] = 1
    swaps = _SWAPS_PER_NODE * (count - 2)
    chosen = cells[_search(linked, _link_costs(cells), count, swaps)[:count]]
    return chosen - chosen.min(axis=0)  # type: ignore[no-any-return]


def _link_costs(cells: Floats) -> Floats:
    """What a link between any two cells costs."""
    across, down = np.abs(cells[:, None] - cells).transpose(2, 0, 1)
    squared = across**2 + (down * _ROW_SPACING) ** 2
    return squared + _HIDDEN_LINK_COST * ~in_view(across, down)  # type: ignore[no-any-return]


def in_view(across: Any, down: Any) -> Any:
    """Whether a link this long clears the other labels: to a neighbour, or straight down."""
    return ((across <= 1) & (down <= 1)) | ((across == 0) & (down == 2))


def _search(linked: Floats, costs: Floats, count: int, swaps: int) -> Int64s:
    """Each node's cell, by tabu search: make the best swap that does not undo a recent one."""
    cell = np.arange(len(linked))
    barred_until = np.zeros(linked.shape, np.int64)  # by node and cell
    best, total, least = cell.copy(), 0.0, 0.0
    for step in range(swaps):
        between = costs[cell][:, cell]
        moved = linked @ between  # what a node's links would cost from each other node's cell
        moved -= moved.diagonal()[:, None].copy()
        change = (moved + moved.T + 2 * linked * between)[:count]
        barred = (barred_until[:count, cell] > step) & (total + change >= least - 1e-9)
        change[barred] = np.inf
        np.fill_diagonal(change, np.inf)
        one, other = divmod(int(change.argmin()), len(cell))
        if change[one, other] == np.inf:
            continue
        total += change[one, other]
        barred_until[one, cell[one]] = barred_until[other, cell[other]] = step + count + step % 7
        cell[one], cell[other] = cell[other], cell[one]
        if total < least - 1e-9:
            best, least = cell.copy(), total
    return best
