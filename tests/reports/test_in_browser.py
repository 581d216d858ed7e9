"""Reports as Chromium draws them, on a phone and at a desk, by day and by night."""

from pathlib import Path

import polars as pl
import pytest
from collect.conftest import browser  # noqa: F401

import rejudge

MEASURE = (Path(__file__).parent / "measure.js").read_text(encoding="utf-8")
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
STEM = "laboratory/large-model-instruct-quantised-temperature-0.7-"


def long_names():
    rankings = pl.read_csv(EXAMPLES / "llm/rankings.csv")
    long = rankings.with_columns((STEM + pl.col("judge", "item") + STEM).name.keep())
    return rejudge.rank(long, leaderboard=True, quiet=True)


def crowded_labels():
    codings = EXAMPLES / "codings"
    return rejudge.plan(codings / "codings.csv", truth=codings / "truth.csv", quiet=True)


@pytest.mark.parametrize("analyse", [long_names, crowded_labels])
def test_chart_text_is_large_enough_and_never_overprinted(analyse, browser):  # noqa: F811
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(analyse().report())
        for width, scheme in ((390, "dark"), (1280, "light")):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(MEASURE) == []
        names = page.locator("figure").first.locator(".role-mark text").all_text_contents()
        assert len(set(names)) == len(names) > 5
