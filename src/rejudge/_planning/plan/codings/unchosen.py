"""Drawing codes that none of a document's judges chose."""

import numpy as np

from rejudge._data.arrays import Floats, Ints, offsets, owners

_REDRAWS = 20


def draw_unchosen(
    document: Ints, code: Ints, count: Ints, habit: Floats, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Up to `count` codes for each document, in proportion to `habit`, avoiding the given cells."""
    width = len(habit)
    taken = document.astype(np.int64) * width + code
    for _ in range(_REDRAWS):
        wanting = owners(offsets(count)).astype(np.int64)
        drawn = rng.choice(width, len(wanting), p=habit / habit.sum())
        new = np.setdiff1d(wanting * width + drawn, taken)
        taken = np.append(taken, new)
        count = count - np.bincount(new // width, minlength=len(count))
        if not count.any():
            break
    return taken[len(document) :] // width, taken[len(document) :] % width
