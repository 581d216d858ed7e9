"""The kinds of chart that reports share.

A builder takes column names. Where `x_low` and `x_high` stand beside a column `x`, they are drawn.
Users' text goes only into the data, never into a field name or an expression.
"""

import math
from collections.abc import Sequence
from typing import Any

import polars as pl

from rejudge._runtime.text import printable

WIDTH = 560
# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555", "#8C6D31"]
GREY = "#6B7280"


def base(frame: pl.DataFrame) -> Any:
    """An Altair chart of this frame with no mark yet. Keep the frame to a few thousand rows."""
    import altair as alt

    rows = [{key: _plain(value) for key, value in row.items()} for row in frame.to_dicts()]
    return alt.Chart({"values": rows})


def styled(chart: Any) -> Any:
    """The finished chart in the report's look."""
    return (
        chart.configure(font="Helvetica, Arial, sans-serif", background="white")
        .configure_view(stroke=None)
        .configure_axis(
            labelFontSize=12,
            titleFontSize=12,
            titleFontWeight="normal",
            gridColor="#ECEEF1",
            domainColor="#B6BCC6",
            tickColor="#B6BCC6",
            labelLimit=260,
        )
        .configure_legend(labelFontSize=12, titleFontSize=12, labelLimit=260, symbolOpacity=1)
        .configure_header(labelFontSize=12, labelLimit=260)
        .configure_range(category=COLOURS)
        .configure_mark(color=COLOURS[0])
    )


def intervals(
    frame: pl.DataFrame,
    *,
    label: str,
    value: str,
    title: str,
    colour: str | None = None,
    domain: Sequence[float] | None = None,
    number_format: str | None = None,
    zero: bool = False,
    log: bool = False,
) -> Any:
    """A dot and its interval on each row, in the frame's order.

    Rows that share a label and differ in `colour` are set side by side.
    """
    import altair as alt

    shared: dict[str, Any] = {"y": alt.Y(f"{label}:N", sort=None, title=None)}
    step = 22
    if colour is not None:
        shared["color"] = _colour(frame, colour)
        if frame[label].is_duplicated().any():
            shared["yOffset"] = alt.YOffset(f"{colour}:N", sort=None)
            step = 12
    span: dict[str, Any] = {"domain": list(domain)} if domain else {"padding": 8, "nice": False}
    span |= {"type": "log"} if log else {"zero": zero and not domain}
    scale = alt.Scale(**span)
    axis = _axis(frame, value, number_format)
    chart = base(frame).encode(**shared)
    layers = [
        chart.mark_point(filled=True, size=60, opacity=1).encode(
            x=alt.X(f"{value}:Q", title=title, scale=scale, axis=axis)
        )
    ]
    if _has_interval(frame, value):
        rule = chart.mark_rule(strokeWidth=2, opacity=0.6, color=COLOURS[0])
        layers.insert(0, rule.encode(x=alt.X(f"{value}_low:Q", title=title), x2=f"{value}_high:Q"))
    return alt.layer(*layers).properties(width=WIDTH, height=alt.Step(step))


def points(
    frame: pl.DataFrame,
    *,
    x: str,
    y: str,
    x_title: str,
    y_title: str,
    colour: str | None = None,
    label: str | None = None,
    joined: bool = False,
    zero: bool = False,
    y_format: str | None = None,
) -> Any:
    """A scatter with intervals on y. `joined` draws a line for each colour; `label` names dots."""
    import altair as alt

    scale = alt.Scale(zero=zero, padding=12, nice=False)
    chart = base(frame).encode(x=alt.X(f"{x}:Q", title=x_title, scale=scale, axis=_axis(frame, x)))
    coloured = chart if colour is None else chart.encode(color=_colour(frame, colour))
    height = alt.Y(f"{y}:Q", title=y_title, scale=scale, axis=_axis(frame, y, y_format))
    layers = []
    if _has_interval(frame, y):
        rule = coloured.mark_rule(strokeWidth=1.5, opacity=0.5, color=COLOURS[0])
        layers.append(rule.encode(y=alt.Y(f"{y}_low:Q", title=y_title), y2=f"{y}_high:Q"))
    if joined:
        layers.append(coloured.mark_line(strokeWidth=2).encode(y=height))
    crowded = frame.height > 150
    dots = coloured.mark_point(filled=True, size=22 if crowded else 60, opacity=1 - 0.55 * crowded)
    layers.append(dots.encode(y=height))
    if label is not None:
        names = chart.mark_text(align="left", dx=7, dy=-7, fontSize=11, limit=140, color="#374151")
        layers.append(names.encode(y=height, text=f"{label}:N"))
    return alt.layer(*layers).properties(width=WIDTH, height=300)


def heatmap(
    frame: pl.DataFrame,
    *,
    x: str,
    y: str,
    value: str,
    title: str,
    domain: Sequence[float] | None = None,
    scheme: str = "blues",
) -> Any:
    """A grid of shaded cells, with rows and columns in the frame's order."""
    import altair as alt

    scale = alt.Scale(scheme=scheme, domain=list(domain) if domain else alt.Undefined)  # type: ignore[call-overload,arg-type,unused-ignore]
    step = alt.Step(min(34, max(14, 480 // max(1, frame[x].n_unique()))))
    return (
        base(frame)
        .mark_rect(stroke="white")
        .encode(
            x=alt.X(f"{x}:N", sort=None, title=None, axis=alt.Axis(labelAngle=-45)),
            y=alt.Y(f"{y}:N", sort=None, title=None),
            color=alt.Color(f"{value}:Q", title=title, scale=scale),
        )
        .properties(width=step, height=step)
    )


def _colour(frame: pl.DataFrame, column: str) -> Any:
    import altair as alt

    groups = [_plain(group) for group in frame[column].unique(maintain_order=True)]
    legend = alt.Legend(orient="top", columns=4)
    return alt.Color(f"{column}:N", title=None, scale=alt.Scale(domain=groups), legend=legend)


def _axis(frame: pl.DataFrame, column: str, number_format: str | None = None) -> Any:
    import altair as alt

    options: dict[str, Any] = {"tickCount": 8}
    if frame.schema[column].is_integer():
        span = frame.select(pl.col(column).max() - pl.col(column).min()).item() or 1
        options.update(tickCount=min(8, span), tickMinStep=1, format=",d")
    if number_format:
        options["format"] = number_format
    return alt.Axis(**options)


def _has_interval(frame: pl.DataFrame, column: str) -> bool:
    return f"{column}_low" in frame.columns and frame[f"{column}_low"].is_not_null().any()


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int):
        return value
    return printable(str(value))
