"""What `rejudge rank` shows."""

from rejudge._data.analysis import Analysis, Tables
from rejudge._report.page import Page
from rejudge._report.rank import answer, panel, scoring
from rejudge._report.rank.figures import figures
from rejudge._report.rank.tables import all_tables, highlights
from rejudge._runtime.errors import counted


def page(analysis: Analysis) -> Page:
    """The order and how sure it is, then whom to trust, then how it fares against the truth."""
    kind = "Leaderboard" if analysis.settings["leaderboard"] else "Consensus ranking"
    return Page(
        title=f"{kind}, by the {analysis.settings['method']} method",
        scope=_scope(analysis.tables),
        findings=[
            *answer.findings(analysis),
            *panel.findings(analysis),
            *scoring.findings(analysis),
        ],
        highlights=highlights(analysis),
        details=lambda: (figures(analysis), all_tables(analysis)),
    )


def _scope(tables: Tables) -> str:
    questions, judges = tables["questions"], tables["judges"].height
    fewest, most = questions["items"].sort()[[0, -1]]
    items = counted(most, "item") if fewest == most else f"{fewest:,} to {most:,} items"
    if questions.height > 1:
        items = f"{questions.height:,} questions of {items}"
    if "leaderboard" in tables and tables["leaderboard"].height > most:
        items += f", {tables['leaderboard'].height:,} in all"
    rankings = counted(int(questions["rankings"].sum()), "ranking")
    return f"{items}; {rankings} from {counted(judges, 'judge')}."
