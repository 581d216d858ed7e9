"""The page for each kind of plan."""

from rejudge._data.analysis import Analysis
from rejudge._report.page import Page
from rejudge._report.plan.codings import CodingsPlan
from rejudge._report.plan.decision import Plan
from rejudge._report.plan.rankings import RankingsPlan
from rejudge._report.plan.rates import RatesPlan


def page(analysis: Analysis) -> Page:
    """The decision first, then how sure it is, then the options."""
    kinds: dict[str, type[Plan]] = {
        "rates": RatesPlan,
        "codings": CodingsPlan,
        "rankings": RankingsPlan,
    }
    return kinds[analysis.settings["as"]](analysis).page()
