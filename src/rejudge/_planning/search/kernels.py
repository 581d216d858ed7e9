"""Running Boolean searches, and the chance that one is met.

A search is a decision diagram. Its rows of `nodes` hold a place among its codes, then the nodes
that follow when that code is absent and present. Nodes 0 and 1 are no and yes, so row r is node
r + 2, and the last row is the root.
"""

from typing import TypeAlias

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.compile import kernel

Bits: TypeAlias = NDArray[np.uint64]


@kernel
def set_bits(start: Ints, code: Ints, bits: Bits) -> None:
    """Give each code a row of bits, one for each entry of a file."""
    for entry in range(len(start) - 1):
        for row in range(start[entry], start[entry + 1]):
            bits[code[row], entry >> 6] |= np.uint64(1) << np.uint64(entry & 63)


@kernel
def count_outcomes(
    bits: Bits,
    document: Ints,
    share: Floats,
    code_start: Ints,
    code: Ints,
    node_start: Ints,
    nodes: Ints,
    weight: Floats,
    group: Ints,
    value: Bits,
    by_search: Floats,
    by_document: Floats,
) -> None:
    """Add up correct retrievals, misses and false drops, in that order.

    The first half of each row of `bits` is the file and the second half the truth. `value` is room
    for every node of one search, with its first two rows set to no and yes.
    """
    words = bits.shape[1] // 2
    for search in range(len(weight)):
        first, size = node_start[search], node_start[search + 1] - node_start[search]
        for row in range(size):
            asked = code[code_start[search] + nodes[first + row, 0]]
            absent, present = nodes[first + row, 1], nodes[first + row, 2]
            for word in range(2 * words):
                has = bits[asked, word]
                value[row + 2, word] = (has & value[present, word]) | (~has & value[absent, word])
        for word in range(words):
            found, wanted = value[size + 1, word], value[size + 1, words + word]
            left = found | wanted
            while left:
                entry = 64 * word + np.int64(trailing_zeros(left))
                if entry >= len(document):
                    break
                bit = np.uint64(1) << np.uint64(entry & 63)
                left ^= bit
                outcome = 2 if not wanted & bit else 0 if found & bit else 1
                by_search[search, outcome] += share[entry]
                by_document[document[entry], group[search], outcome] += (
                    share[entry] * weight[search]
                )


@kernel
def find_patterns(
    holder_start: Ints,
    holder: Ints,
    code_start: Ints,
    code: Ints,
    count: Ints,
    pattern_of: Ints,
    pattern_start: Ints,
    patterns: Ints,
) -> None:
    """For each search, group the documents by which of its codes they truly have.

    A row of `patterns` is its number of documents, the pattern that it extends, the place of the
    code that it adds, and its latest extension. A search's first pattern has none of the codes.
    A document stands for `count` of them. `pattern_of` is room for each, and both it and `patterns`
    start as zeros.
    """
    end, everything = 0, 0
    for document in range(len(count)):
        everything += count[document]
    for search in range(len(code_start) - 1):
        empty = end
        patterns[empty, 0] = everything
        end += 1
        for place in range(code_start[search + 1] - code_start[search]):
            asked, fresh = code[code_start[search] + place], end
            for row in range(holder_start[asked], holder_start[asked + 1]):
                old = max(pattern_of[holder[row]], empty)
                if patterns[old, 3] < fresh:
                    patterns[old, 3], patterns[end, 1], patterns[end, 2] = end, old, place
                    end += 1
                patterns[old, 0] -= count[holder[row]]
                patterns[patterns[old, 3], 0] += count[holder[row]]
                pattern_of[holder[row]] = patterns[old, 3]
        pattern_start[search + 1] = end


@kernel
def expect_outcomes(
    pattern_start: Ints,
    patterns: Ints,
    code_start: Ints,
    code: Ints,
    node_start: Ints,
    nodes: Ints,
    hit: Floats,
    false: Floats,
    mass: Floats,
    exclusive: bool,
    has: Ints,
    value: Floats,
    expected: Floats,
) -> None:
    """Add up each search's expected correct retrievals and, if `mass` is one state, false drops.

    In state s, of probability mass[s], a true code is chosen with probability hit[code, s] and any
    other with false[code]: independently, or, if `exclusive`, at most one of them. `has` is room
    for a search's codes, and `value` two columns for its nodes, starting with no and yes.
    """
    for search in range(len(code_start) - 1):
        empty, first = pattern_start[search], node_start[search]
        size = node_start[search + 1] - first
        for pattern in range(empty, pattern_start[search + 1]):
            if patterns[pattern, 0] == 0:
                continue
            for place in range(code_start[search + 1] - code_start[search]):
                has[place] = 0
            link = pattern
            while link != empty:
                has[patterns[link, 2]] = 1
                link = patterns[link, 1]
            answer = size + 1
            while answer > 1:
                answer = nodes[first + answer - 2, 1 + has[nodes[first + answer - 2, 0]]]
            for state in range(len(mass) if answer == 1 or len(mass) == 1 else 0):
                for row in range(size):
                    place = nodes[first + row, 0]
                    absent, present = nodes[first + row, 1], nodes[first + row, 2]
                    asked = code[code_start[search] + place]
                    chosen = hit[asked, state] if has[place] else false[asked]
                    # Column 1 is the answer if no further code is chosen.
                    column = 1 if exclusive else 0
                    gain = value[present, column] - value[absent, column]
                    value[row + 2, 0] = value[absent, 0] + chosen * gain
                    value[row + 2, 1] = value[absent, 1]
                met = min(max(value[size + 1, 0], 0.0), 1.0)
                expected[search, 1 - answer] += patterns[pattern, 0] * mass[state] * met
