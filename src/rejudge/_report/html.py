"""The report: one HTML file with no scripts and nothing to fetch."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rejudge._report.cells import cells
from rejudge._report.charts import styled
from rejudge._report.page import Chart, Page
from rejudge._runtime.text import printable

_MOST_ROWS = 100
_MOST_NOTEBOOK_ROWS = 12

_templates = Environment(
    loader=PackageLoader("rejudge._report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: printable(value) if type(value) is str else value,
)


def report_html(page: Page, record: Mapping[str, Any]) -> str:
    """Findings, then charts, then tables, then how the run was made."""
    charts, tables = page.all_charts(), page.details()[1]
    return _templates.get_template("report.html").render(
        page=page,
        record=record,
        charts=[(chart, _svg(chart)) for chart in charts],
        tables=[(table, cells(table, _MOST_ROWS)) for table in tables if table.frame.height],
    )


def summary_html(page: Page, record: Mapping[str, Any]) -> str:
    """What the terminal would show, as a fragment for a notebook."""
    return _templates.get_template("summary.html").render(
        page=page,
        record=record,
        tables=[(table, cells(table, _MOST_NOTEBOOK_ROWS)) for table in page.highlights],
    )


def _svg(chart: Chart) -> Markup:
    import vl_convert

    # Vega escapes the text that it draws. Validation is slow and adds nothing that it would miss.
    specification = styled(chart.build()).to_dict(validate=False)
    return Markup(vl_convert.vegalite_to_svg(specification, allowed_base_urls=[]))
