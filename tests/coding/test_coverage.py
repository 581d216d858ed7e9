"""Short runs of benchmarks/agreement_coverage.py. Each bound allows three standard errors."""

import runpy
from pathlib import Path

import polars as pl
import pytest

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/agreement_coverage.py"))
STUDIES = 80


def covered(world):
    table = BENCHMARK["coverage"](BENCHMARK["WORLDS"][world], STUDIES, population=20_000)
    return table.with_columns(error=3 * (0.05 * 0.95 / pl.col("intervals")).sqrt())


@pytest.mark.parametrize("world", ["gaps", "two-labels", "modes"])
def test_intervals_cover(world):
    table = covered(world)
    assert table.filter(pl.col("covered") < 0.93 - pl.col("error")).is_empty()
    assert 0.92 < table["covered"].mean() < 0.985


def test_intervals_cover_for_a_code_in_ten_documents():
    assert covered("rare-two-judges")["covered"].min() >= 0.90
