"""One pass of expectation for single labels."""

import numpy as np
from numpy.typing import NDArray

from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.compile import inner_part, kernel

# Products of many rates are rescaled this often, and kept clear of underflow.
_RESCALE_EVERY, _FLOOR = 8, 1e-150


@inner_part
def _rescale(product: Floats, floor: float) -> None:
    total = 0.0
    for truth in range(len(product)):
        total += product[truth]
    for truth in range(len(product)):
        product[truth] = max(product[truth] / total, floor)


@kernel
def expect_labels(
    start: Ints,
    answer: Ints,
    told: Ints,
    prevalence: Floats,
    rates: Floats,
    posterior: NDArray[np.float32],
    counts: Floats,
    cases: Floats,
) -> float:
    """Replace `posterior`, add it to `counts` and `cases`, and return how far it moved.

    A vote's `answer` is its row of `rates` and `counts`, whose columns are the true labels. `told`
    is by document: its true label, or -1. Unsigned indices spare the test for a negative one.
    """
    labels = np.uint64(len(prevalence))
    product, moved = np.empty(len(prevalence)), 0.0
    for document in range(len(posterior)):
        begin, end = np.uint64(start[document]), np.uint64(start[document + 1])
        for truth in range(labels):
            product[truth] = prevalence[truth]
        for vote in range(begin, end):
            if vote > begin and (vote - begin) % np.uint64(_RESCALE_EVERY) == 0:
                _rescale(product, _FLOOR)
            row = np.uint32(answer[vote])
            for truth in range(labels):
                product[truth] *= rates[row, truth]
        if told[document] >= 0:
            for truth in range(labels):
                product[truth] = truth == told[document]
        _rescale(product, 0.0)
        for truth in range(labels):
            moved += abs(product[truth] - posterior[document, truth])
            posterior[document, truth] = product[truth]
            cases[truth] += product[truth]
        for vote in range(begin, end):
            row = np.uint32(answer[vote])
            for truth in range(labels):
                counts[row, truth] += product[truth]
    return moved
