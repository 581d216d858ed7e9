"""What `rejudge rate` shows."""

from rejudge._data.analysis import Analysis
from rejudge._report.board import RATING_WORDS, board_details, board_sections
from rejudge._report.page import Page
from rejudge._report.rate import answer, details, panel, statistics
from rejudge._report.rate.view import views
from rejudge._runtime.errors import counted


def page(analysis: Analysis) -> Page:
    """With several variables, the sentences are about their total, or else the first."""
    each, facts = views(analysis), analysis.diagnostics
    lead = each[0]
    judged = next(view for view in each if "judges" in view)
    sections = board_sections(analysis, RATING_WORDS)
    if "leaderboard" not in analysis.tables:
        sections.insert(0, answer.section(lead))
    sections += [panel.trust(judged), panel.next_steps(judged, each)]
    variables = sum(not view.facts["total"] for view in each)
    rated = counted(facts["documents"], "document")
    if facts["systems"]:
        rated = f"{counted(facts['systems'], 'system')} on {counted(facts['documents'], 'prompt')}"
    rated += f", on {counted(variables, 'variable')}" if variables > 1 else ""
    return Page(
        title="Ratings",
        scope=f"{counted(facts['ratings'], 'rating')} by {counted(facts['judges'], 'judge')} of"
        f" {rated}; method {facts['model']}.",
        sections=sections,
        findings=list(statistics.findings(judged, each)),
        highlights=statistics.highlights(analysis, judged),
        details=lambda: (
            details.charts(judged, each),
            [*board_details(analysis, RATING_WORDS), *details.tables(analysis)],
        ),
    )
