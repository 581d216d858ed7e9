"""Long names stay apart wherever they are cut."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rejudge._report.charts.labels import fitted, text_width
from rejudge._report.names import shortened

STEM = "laboratory/large-model-instruct-quantised-temperature-0.7-"
PARTS = st.lists(st.sampled_from([STEM, "-", "a", "b", "7", "…", " #2", "語"]), max_size=6)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(PARTS.map("".join), unique=True, max_size=12), st.integers(6, 70))
def test_names_that_differ_still_differ(names, width):
    short = shortened(names, width)
    assert len(set(short.values())) == len(names)
    assert all(len(text) <= width for text in short.values())
    assert all(short[name] == name for name in names if len(name) <= width)


@pytest.mark.parametrize("pattern", ["{}" + STEM * 2, STEM + "{}" + STEM, STEM * 2 + "{}"])
def test_the_part_that_differs_is_shown(pattern):
    names = {pattern.format(f"run-{size}B-"): f"{size}B" for size in (8, 70, 405)}
    short = fitted(names, 200)
    assert all(size in short[name] for name, size in names.items())
    assert max(map(text_width, short.values())) <= 200
