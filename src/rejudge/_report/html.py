"""The report, one HTML file with no scripts and nothing to fetch, and a notebook's summary."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import unescape
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from rejudge._report import study
from rejudge._report.cells import TextCells, cells
from rejudge._report.charts import theme
from rejudge._report.glossary import Glossary
from rejudge._report.page import ANSWER, NEXT, STATISTICS, Chart, Page, Section, Table
from rejudge._report.saving import MOST_MEGABYTES, downloads
from rejudge._runtime.text import printable

_MOST_ROWS, _MOST_ANSWER_ROWS = 100, 500
_LABEL = re.compile(r">([^<>]+)</(?:text|tspan)>")
_OPTION = re.compile(r"(?<!\S)--[a-z][a-z-]{1,20}")
_WIDTH = re.compile(r' width="([\d.]+)"')

_templates = Environment(
    loader=PackageLoader("rejudge._report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: printable(value) if type(value) is str else value,
)
# An option stays in one piece, where a browser would break the line after its hyphens.
_templates.filters["with_options"] = lambda sentence: Markup(
    _OPTION.sub(r"<code>\g<0></code>", str(escape(printable(sentence))))
)


@dataclass(frozen=True)
class _Drawing:
    """`least_width` keeps its text legible, and `labels` are that text."""

    svg: Markup
    least_width: int
    labels: list[str]


@dataclass(frozen=True)
class _Block:
    """A section, or one further chart or table, ready for a template."""

    section: Section
    drawing: _Drawing | None
    cells: TextCells | None
    terms: Sequence[tuple[str, str]]


def report_html(page: Page, record: Mapping[str, Any]) -> str:
    """The reader's questions, each with a picture; the warnings; then the statistics."""
    glossary = Glossary()
    sections = [
        _block(one, glossary, _MOST_ANSWER_ROWS if one.heading.startswith(ANSWER) else _MOST_ROWS)
        for one in page.sections
    ]
    charts, tables = page.details()
    # A reader may open any one of these alone, so each explains its own terms.
    return _templates.get_template("report.html").render(
        headings=study.headings(page),
        record=record,
        asked=[_table(table, _MOST_ANSWER_ROWS) for table in study.asked(page)],
        sections=sections,
        downloads=downloads(page),
        most_megabytes=MOST_MEGABYTES,
        statistics=_block(Section(STATISTICS, page.findings), Glossary(), 0),
        charts=[_block(Section("", (), chart), Glossary(), 0) for chart in charts],
        tables=[_table(table, _MOST_ROWS) for table in tables if table.frame.height],
        dark=theme.DARK,
        steps=NEXT,
    )


def summary_html(page: Page, record: Mapping[str, Any]) -> str:
    """What the terminal would show, as a fragment for a notebook."""
    glossary = Glossary()

    def block(heading: str, findings: Sequence[str], table: Table | None) -> _Block:
        section = Section(heading, findings, table=table)
        return _block(section, glossary, table.printed if table else 0)

    return _templates.get_template("summary.html").render(
        headings=study.headings(page),
        record=record,
        asked=[block("", (), table) for table in study.asked(page)],
        sections=[block(one.heading, one.findings, one.table) for one in page.sections],
        statistics=[
            block("", page.findings, None),
            *(block("", (), table) for table in page.highlights),
        ],
        statistics_heading=STATISTICS if page.has_statistics() else "",
    )


def _table(table: Table, most: int) -> _Block:
    return _block(Section("", (), table=table), Glossary(), most)


def _block(section: Section, glossary: Glossary, most: int) -> _Block:
    chart, table, texts = section.chart, section.table, list(section.findings)
    drawing, shown = None, None
    if chart is not None:
        drawing = _draw(chart)
        texts += [chart.title, chart.caption, *drawing.labels]
    if table is not None and table.frame.height:
        shown = cells(table, most, whole_names=not section.heading)
        texts += [table.title, *shown.terms]
    return _Block(section, drawing, shown, glossary.new_terms(texts))


def _draw(chart: Chart) -> _Drawing:
    import vl_convert

    # Vega escapes the text that it draws. Validation is slow and adds nothing that it would miss.
    specification = chart.build().to_dict(validate=False)
    # The page supplies the paper, and describes the picture as a whole.
    specification["config"] = theme.configuration() | {"background": None, "aria": False}
    svg = vl_convert.vegalite_to_svg(specification, allowed_base_urls=[])
    least = float(_WIDTH.findall(svg[: svg.index(">")])[0]) * theme.SMALLEST_TEXT / theme.FONT_SIZE
    return _Drawing(Markup(svg), round(least), [unescape(text) for text in _LABEL.findall(svg)])
