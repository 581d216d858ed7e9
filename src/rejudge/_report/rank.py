"""What `rejudge rank` shows."""

from rejudge._data.analysis import Analysis
from rejudge._report.page import Page, Table


def page(analysis: Analysis) -> Page:
    consensus = Table("Consensus", analysis.tables["consensus"], name="consensus")
    return Page("Consensus ranking", "", [], [consensus], lambda: ([], [consensus]))
