"""What `rejudge rank` shows."""

from rejudge._data.analysis import Analysis
from rejudge._report.board import board_details, board_sections
from rejudge._report.page import Page
from rejudge._report.rank import answer, statistics, steps, trust
from rejudge._report.rank.figures import further_charts
from rejudge._report.rank.tables import all_tables, highlights
from rejudge._report.rank.view import RankView
from rejudge._runtime.errors import counted


def page(analysis: Analysis) -> Page:
    """The order and how sure it is, whom to trust, what to do next, and then the statistics."""
    view = RankView(analysis)
    answers = [] if view.is_board else [answer.section(view)]
    sections = [*answers, *board_sections(analysis), trust.section(view), steps.section(view)]
    shown = {section.chart.name for section in sections if section.chart}
    return Page(
        title="Leaderboard" if view.is_board else "Consensus ranking",
        scope=_scope(view),
        sections=sections,
        findings=statistics.findings(view),
        highlights=highlights(view),
        details=lambda: (
            [chart for chart in further_charts(view) if chart.name not in shown],
            [*board_details(analysis), *all_tables(view)],
        ),
    )


def _scope(view: RankView) -> str:
    questions = view.questions
    size = {"questions": questions.height, "rankings": int(questions["rankings"].sum())}
    size = view.facts.get("excerpt_of", size)
    fewest, most = questions["items"].sort()[[0, -1]]
    items = counted(most, view.item) if fewest == most else f"{fewest:,} to {most:,} {view.item}s"
    if questions.height > 1:
        items = f"{counted(size['questions'], view.question)} with {items} each"
    if view.is_board and view.tables["leaderboard"].height > most:
        items += f", {view.tables['leaderboard'].height:,} in all"
    in_pairs = most == 2 or "separation_reliability" in questions
    rankings = counted(size["rankings"], "comparison" if in_pairs else "ranking")
    return f"{items}; {rankings} from {counted(view.judges.height, 'judge')}."
