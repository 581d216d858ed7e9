"""What `rejudge rate` shows."""

from dataclasses import replace

from rejudge._data.analysis import Analysis
from rejudge._report.board import RATING_WORDS, board_details, board_sections
from rejudge._report.board.view import Words
from rejudge._report.page import ANSWER, Chart, Page, Section
from rejudge._report.rate import answer, details, panel, statistics
from rejudge._report.rate.view import views
from rejudge._runtime.errors import counted

_PASS_WORDS = Words(score="pass rate", axis="Pass rate", effect="the pass rate", is_chance=True)


def page(analysis: Analysis) -> Page:
    """With several variables, the sentences are about their total, or else the first."""
    each, facts = views(analysis), analysis.diagnostics
    lead = each[0]
    judged = next(view for view in each if "judges" in view)
    words = _PASS_WORDS if all(view.facts["pass_fail"] for view in each) else RATING_WORDS
    sections, further = _with_one_board(board_sections(analysis, words))
    if "leaderboard" not in analysis.tables:
        sections.insert(0, answer.section(lead))
    sections += [panel.trust(judged), panel.next_steps(judged, each)]
    variables = sum(not view.facts["total"] for view in each)
    if lead.facts["total"]:
        first, *rest = sections[0].findings
        summed = f"The total is the sum of the {variables:,} variables. {first}"
        sections[0] = replace(sections[0], findings=[summed, *rest])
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
            [*further, *details.charts(judged, each)],
            [*board_details(analysis, words), *details.tables(analysis)],
        ),
    )


def _with_one_board(sections: list[Section]) -> tuple[list[Section], list[Chart]]:
    """Each further variable's board keeps its first sentence, and its chart goes to the details."""
    boards = [section for section in sections if section.heading.startswith(ANSWER)]
    if len(boards) < 2:
        return sections, []
    orders = [f"{one.heading.partition(': ')[2]}: {one.findings[0]}" for one in boards[1:]]
    kept = [boards[0], Section("By variable", orders), *sections[len(boards) :]]
    return kept, [one.chart for one in boards[1:] if one.chart]
