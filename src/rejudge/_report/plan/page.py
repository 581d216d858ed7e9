"""The page for each kind of plan."""

from rejudge._data.analysis import Analysis
from rejudge._report.page import Page
from rejudge._report.plan.codings import CodingsPlan
from rejudge._report.plan.decision import PlanWording
from rejudge._report.plan.detection import detection_page
from rejudge._report.plan.panel_size import RankingsPlan, RatingsPlan
from rejudge._report.plan.panels import panels_page
from rejudge._report.plan.rates import RatesPlan


def page(analysis: Analysis) -> Page:
    """The decision first, then how sure it is, then the options."""
    if "detection" in analysis.tables:
        return detection_page(analysis)
    if "panels" in analysis.tables:
        return panels_page(analysis)
    kinds: dict[str, type[PlanWording]] = {
        "rates": RatesPlan,
        "codings": CodingsPlan,
        "rankings": RankingsPlan,
        "ratings": RatingsPlan,
    }
    return kinds[analysis.settings["as"]](analysis).page()
