"""A search as a binary decision diagram.

Along any path each code is asked about once, so one pass over the nodes gives the exact probability
that the search is met, even where its text names a code twice.
"""

from functools import reduce
from typing import NamedTuple

from rejudge._planning.search.syntax import SearchError, Tree

MOST_NODES = 5_000

_NO, _YES = 0, 1


class Diagram(NamedTuple):
    """Nodes 0 and 1 are the answers no and yes. Children come before parents, and the root last.

    nodes: from node 2 on: the place in `codes` that it asks about, and the nodes that follow when
        that code is absent and present.
    """

    codes: list[int]
    nodes: list[tuple[int, int, int]]


def conjunction(codes: list[int]) -> Diagram:
    """The search for documents that have all of these codes."""
    return Diagram(codes, [(place, _NO, _YES + place) for place in range(len(codes))])


def diagram(tree: Tree) -> Diagram:
    """The diagram of a parsed search."""
    builder = _Builder()
    root = builder.build(tree)
    kept = {_NO: _NO, _YES: _YES}
    nodes: list[tuple[int, int, int]] = []

    def keep(node: int) -> int:
        if node not in kept:
            place, absent, present = builder.nodes[node]
            nodes.append((place, keep(absent), keep(present)))
            kept[node] = len(nodes) + 1
        return kept[node]

    keep(root)
    # A search that is always or never met still needs a root.
    return Diagram(list(builder.places), nodes or [(0, root, root)])


class _Builder:
    def __init__(self) -> None:
        self.places: dict[int, int] = {}
        self.nodes: dict[int, tuple[int, int, int]] = {}
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._choices: dict[tuple[int, int, int], int] = {}

    def build(self, tree: Tree) -> int:
        if isinstance(tree, int):
            return self._node(self.places.setdefault(tree, len(self.places)), _NO, _YES)
        # Joining from the right adds each new code on top, and so rebuilds nothing.
        parts = [self.build(operand) for operand in tree.operands][::-1]
        if tree.operator == "NOT":
            return self._choose(parts[0], _NO, _YES)
        if tree.operator == "AND":
            return reduce(lambda rest, part: self._choose(part, rest, _NO), parts)
        return reduce(lambda rest, part: self._choose(part, _YES, rest), parts)

    def _choose(self, test: int, then: int, otherwise: int) -> int:
        if test in (_NO, _YES) or then == otherwise:
            return otherwise if test == _NO else then
        key = (test, then, otherwise)
        if key not in self._choices:
            if len(self._choices) >= MOST_NODES:
                raise SearchError("It repeats its codes in too tangled a way. Split it.")
            place = min(self.nodes[node][0] for node in key if node in self.nodes)
            absent, present = (
                self._choose(*(self._follow(node, place, side) for node in key)) for side in (1, 2)
            )
            self._choices[key] = self._node(place, absent, present)
        return self._choices[key]

    def _follow(self, node: int, place: int, side: int) -> int:
        asks = node in self.nodes and self.nodes[node][0] == place
        return self.nodes[node][side] if asks else node

    def _node(self, place: int, absent: int, present: int) -> int:
        if absent == present:
            return absent
        node = (place, absent, present)
        number = self._numbers.setdefault(node, len(self._numbers) + 2)
        self.nodes[number] = node
        return number
