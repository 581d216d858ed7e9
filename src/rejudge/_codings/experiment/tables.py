"""The experiment's tables, as far as the data allows them."""

from collections.abc import Callable
from functools import partial

import polars as pl

from rejudge._codings.experiment.anova import anova_table
from rejudge._codings.experiment.control import control_table
from rejudge._data.codings import CodeTruth, CodingArrays


def experiment_tables(
    codings: CodingArrays, truth: CodeTruth | None, attributes: pl.DataFrame | None, *, level: float
) -> dict[str, Callable[[], pl.DataFrame]]:
    """`anova` where the judges have attributes, and `control` where codings have a batch."""
    tables: dict[str, Callable[[], pl.DataFrame]] = {}
    if attributes is not None:
        tables["anova"] = partial(anova_table, codings, truth, attributes, level=level)
    if codings.batch is not None:
        tables["control"] = partial(control_table, codings, level=level)
    return tables
