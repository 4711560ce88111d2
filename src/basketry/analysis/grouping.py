"""Group rules into families of products."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from basketry.analysis.adjusting import require_rules
from basketry.analysis.naming import family_names
from basketry.core.rules import Rules

Graph = dict[int, dict[int, float]]

_FEWEST_TO_SPLIT = 4
_RESOLUTION = 0.6  # below 1, modularity is slower to split a set of products whose links are uneven


def families(rules: Rules) -> Rules:
    """`rules` with a `family` column, which names the set of products that each is about.

    Items that the rules link closely form a family. A rule that spans several goes to the family
    of its most specific item: the one in the fewest rules.
    """
    if len(require_rules(rules)) == 0:
        return rules.with_columns(family=pl.Series(dtype=pl.String))
    itemsets = rules.antecedents.union(rules.consequents)
    mentions = np.bincount(itemsets.codes)
    community = np.zeros(len(mentions), np.int64)
    for part in _connected_parts(graph := _links(rules)):
        for item, number in _communities(part).items():
            community[item] = number
    by_mentions = mentions[itemsets.codes] << 32 | itemsets.codes
    most_specific = np.minimum.reduceat(by_mentions, itemsets.offsets[:-1]) & 0xFFFFFFFF
    numbers, family_of = np.unique(community[most_specific], return_inverse=True)

    members = defaultdict(list)  # each with the item first whose rules have most baskets
    baskets = np.bincount(itemsets.codes, rules["count"].to_numpy()[itemsets.owners])
    for item in sorted(graph, key=lambda item: -baskets[item]):
        members[community[item]].append(item)
    names = family_names([members[number] for number in numbers], rules.vocabulary)
    return rules.with_columns(family=pl.Series(names).gather(family_of))


def _links(rules: Rules) -> Graph:
    """Link the items on opposite sides of each rule, by the Jaccard index of the closest rule."""
    facing = rules.consequents.take(rules.antecedents.owners)
    left = rules.antecedents.codes[facing.owners]
    links = pl.DataFrame(
        {
            "one": np.minimum(left, facing.codes),
            "other": np.maximum(left, facing.codes),
            "weight": rules["jaccard"].fill_nan(0).gather(rules.antecedents.owners[facing.owners]),
        }
    )
    graph: Graph = defaultdict(dict)
    for one, other, weight in links.group_by("one", "other").max().sort("one", "other").rows():
        graph[one][other] = graph[other][one] = weight + 1e-9
    return graph


def _connected_parts(graph: Graph) -> Iterator[Graph]:
    """Each is split on its own, or unrelated rules elsewhere would make its families larger."""
    seen: set[int] = set()
    for start in graph:
        if start not in seen:
            part = [start]
            seen.add(start)
            for node in part:  # it grows as it is walked
                part += (found := graph[node].keys() - seen)
                seen |= found
            yield {node: graph[node] for node in sorted(part)}


def _communities(graph: Graph) -> dict[int, int]:
    """Each node's community, by the Louvain method: move nodes, merge each group, and repeat."""
    if len(graph) < _FEWEST_TO_SPLIT:
        return dict.fromkeys(graph, min(graph))
    community = {node: node for node in graph}
    while len(set((group := _move_nodes(graph)).values())) < len(graph):
        community = {node: group[merged] for node, merged in community.items()}
        smaller: Graph = defaultdict(lambda: defaultdict(float))
        for node, links in graph.items():
            for other, weight in links.items():
                smaller[group[node]][group[other]] += weight
        graph = smaller
    return community


def _move_nodes(graph: Graph) -> dict[int, int]:
    """Move each node to the neighbouring group that adds most modularity, until none does."""
    group = {node: node for node in graph}
    degrees = {node: sum(links.values()) for node, links in graph.items()}
    totals, penalty = dict(degrees), _RESOLUTION / sum(degrees.values())
    moved = True
    while moved:
        moved = False
        for node, links in graph.items():
            pulls = defaultdict(float, {group[node]: 1e-12})  # staying wins a tie
            for other, weight in links.items():
                if other != node:
                    pulls[group[other]] += weight
            totals[group[node]] -= degrees[node]
            cost = penalty * degrees[node]
            best = max((pull - cost * totals[each], each) for each, pull in pulls.items())[1]
            totals[best] += degrees[node]
            moved |= best != group[node]
            group[node] = best
    return group
