"""The turns of a conversation, which are judged one by one and sampled together."""

import numpy as np
import polars as pl

from rejudge._data.arrays import Ints

TURN = ", turn "


def conversations(prompts: pl.Series) -> Ints | None:
    """For each prompt such as `81, turn 2`, its conversation's number, if any two share one."""
    names = prompts.str.replace(f"{TURN}[0-9]+$", "")
    if names.equals(prompts) or names.n_unique() == len(names):
        return None
    return names.rank("dense").to_numpy().astype(np.int32) - 1


def without_lone_turns(prompts: pl.Series) -> pl.Series:
    """`81, turn 1` is just `81`, if that conversation has no other turn here."""
    names = prompts.str.replace(f"{TURN}[0-9]+$", "")
    return names.zip_with(prompts.str.ends_with(f"{TURN}1") & names.is_unique(), prompts)
