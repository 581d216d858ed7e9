"""Dots with intervals, scatters and grids, as Altair charts."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from rejudge._report.charts.labels import fitted, placed, text_width, wrapped
from rejudge._report.charts.scale import Span, span
from rejudge._report.charts.theme import GREY, INK, PAPER, PLOT_WIDTH, WIDTH
from rejudge._report.words import number, percent
from rejudge._runtime.text import printable

_HEIGHT = 260
# Longer names stand above their rows, where they have the chart's whole width.
_WIDEST_BESIDE, _WIDEST_AT_DOT = 130, 170
_ROW, _PART, _NAME_ABOVE = 22, 10, 14
_CROWD = 150
_SWATCH = 30


def base(frame: pl.DataFrame) -> Any:
    """An Altair chart of this frame with no mark yet. Keep the frame to a few thousand rows."""
    import altair as alt

    rows = [{key: _plain(value) for key, value in row.items()} for row in _finite(frame).to_dicts()]
    return alt.Chart({"values": rows})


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
    reference: float | None = None,
) -> Any:
    """A dot and its interval on each row, in the frame's order.

    Rows that share a label and differ in `colour` are set side by side. `reference` is marked by a
    dashed line. A value far beyond the others is an arrow at the edge, with its number.
    """
    import altair as alt

    frame = _named(_finite(frame), label, WIDTH - 10)
    widest = max(map(text_width, frame[label]), default=0)
    beside = widest <= _WIDEST_BESIDE
    width = WIDTH - 10 - (round(widest) + 8 if beside else 0)
    tint = {}
    if colour is not None:
        frame, tint["color"] = _coloured(frame, colour, width)
    frame, names, height = _in_rows(frame, label, beside=beside)
    reach = span(frame, value, [0.0] * zero + ([] if reference is None else [reference]))
    scale: dict[str, Any] = {"domain": [reach.low, reach.high], "nice": False, "zero": False}
    if domain or log:
        scale = {"domain": list(domain)} if domain else {"type": "log", "padding": 8, "nice": False}
        reach = Span(-float("inf"), float("inf"))
    axis = _axis(frame, value, number_format, width)
    across = {"type": "quantitative", "title": wrapped(title, width), "scale": scale, "axis": axis}
    row = _pixel("_y")

    layers = []
    if reference is not None:
        line = base(pl.DataFrame({value: [reference]})).mark_rule(color=GREY, strokeDash=[4, 4])
        layers.append(line.encode(x={"field": value, **across}))
    drawn = _within(frame, value, reach, number_format)
    chart = base(drawn).encode(y=row, **tint)
    if _has_interval(frame, value):
        rule = chart.mark_rule(strokeWidth=2, opacity=0.6)
        low = {"field": f"{value}_low", **across}
        layers.append(rule.encode(x=low, x2={"field": f"{value}_high"}))
    dots = chart.mark_point(filled=True, size=60, opacity=1, shape={"expr": "datum._shape"})
    layers.append(dots.encode(x={"field": value, **across}))
    for shape, x, align in (("triangle-left", 9, "left"), ("triangle-right", width - 9, "right")):
        beyond = drawn.filter(_shape=shape).select("_beyond", pl.col("_y") - 7)
        if beyond.height:
            layers.append(_texts(beyond, "_beyond", x={"value": x}, y=row, align=align))
    x, align = (-8, "right") if beside else (0, "left")
    layers.append(_texts(names, label, x={"value": x}, y=row, align=align))
    return alt.layer(*layers, width=width, height=height)


def _in_rows(
    frame: pl.DataFrame, label: str, *, beside: bool
) -> tuple[pl.DataFrame, pl.DataFrame, int]:
    """The dots and the names, each with its pixel `_y`, and the height of all."""
    above = 0 if beside else _NAME_ABOVE
    names = frame.group_by(label, maintain_order=True).agg(_parts=pl.len().cast(pl.Int64))
    size = _ROW + above + _PART * (pl.col("_parts") - 1)
    names = names.with_columns(_top=size.cum_sum() - size, _size=size)
    part = pl.int_range(pl.len()).over(label)
    frame = frame.join(names.select(label, "_top"), label, "left", maintain_order="left")
    frame = frame.with_columns(_y=pl.col("_top") + above + _ROW // 2 + _PART * part).drop("_top")
    middle = pl.col("_top") + (pl.col("_size") // 2 if beside else _NAME_ABOVE - 4)
    return frame, names.select(label, _y=middle), max(int(names["_size"].sum()), _ROW)


def _within(frame: pl.DataFrame, column: str, reach: Span, form: str | None) -> pl.DataFrame:
    """The column held to the axis. A value beyond it has an arrow's `_shape`, and its number."""
    show = percent if form and "%" in form else number
    value = pl.col(column)
    left = pl.when(value < reach.low).then(pl.lit("triangle-left"))
    shape = left.when(value > reach.high).then(pl.lit("triangle-right"))
    frame = frame.with_columns(
        _shape=shape.otherwise(pl.lit("circle")),
        _beyond=pl.Series([show(each) for each in frame[column]], dtype=pl.String),
    )
    ends = [name for name in (column, f"{column}_low", f"{column}_high") if name in frame]
    return frame.with_columns(map(reach.clamp, ends)) if reach.is_cut else frame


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
    x_format: str | None = None,
    y_format: str | None = None,
) -> Any:
    """A scatter with intervals on y. `joined` draws a line for each colour; `label` names dots.

    A named dot far beyond the others is drawn at the edge, with its number after its name.
    """
    import altair as alt

    frame, tint = _finite(frame), {}
    across = {"field": x, "type": "quantitative", "title": wrapped(x_title, PLOT_WIDTH)}
    up = {"field": y, "type": "quantitative", "title": wrapped(y_title, _HEIGHT)}
    loose = {"zero": zero, "padding": 12, "nice": False}
    horizontal = {**across, "scale": loose, "axis": _axis(frame, x, x_format, PLOT_WIDTH)}
    vertical = {**up, "scale": loose, "axis": _axis(frame, y, y_format, PLOT_WIDTH)}
    names: list[Any] = []
    if label is not None:
        spans = {name: span(frame, name, [0.0] * zero) for name in (x, y)}
        for channel, name in ((horizontal, x), (vertical, y)):
            ends = [spans[name].low, spans[name].high]
            channel["scale"] = {"domain": ends, "nice": False, "zero": False}
        frame, names = _labelled(frame, label, spans, {x: x_format, y: y_format})
    if colour is not None:
        frame, tint["color"] = _coloured(frame, colour, PLOT_WIDTH)
    chart = base(frame).encode(x=horizontal, **tint)
    layers = []
    if _has_interval(frame, y):
        rule = chart.mark_rule(strokeWidth=1.5, opacity=0.5)
        layers.append(rule.encode(y={**vertical, "field": f"{y}_low"}, y2={"field": f"{y}_high"}))
    if joined:
        layers.append(chart.mark_line(strokeWidth=2).encode(y=vertical))
    crowded = frame.height > _CROWD
    shape = "circle" if label is None else {"expr": "datum._shape"}
    size, opacity = (18, 0.45) if crowded else (50, 1)
    dots = chart.mark_point(filled=True, size=size, opacity=opacity, shape=shape)
    return alt.layer(*layers, dots.encode(y=vertical), *names, width=PLOT_WIDTH, height=_HEIGHT)


def _labelled(
    frame: pl.DataFrame, label: str, spans: Mapping[str, Span], formats: Mapping[str, str | None]
) -> tuple[pl.DataFrame, list[Any]]:
    """The dots held to the two axes, and the layers that name them."""
    (x, across), (y, up) = spans.items()
    frame = frame.drop_nulls([x, y])
    texts = _named(frame, label, _WIDEST_AT_DOT)[label].to_list()
    shapes = ["circle"] * frame.height
    upright = {"triangle-left": "triangle-down", "triangle-right": "triangle-up"}
    for name, turned in ((x, {}), (y, upright)):
        frame = _within(frame, name, spans[name], formats[name])
        for row, (shape, value) in enumerate(frame.select("_shape", "_beyond").rows()):
            if shape != "circle":
                shapes[row], texts[row] = turned.get(shape, shape), f"{texts[row]} ({value})"
    dots = [
        (PLOT_WIDTH * across.share(one), _HEIGHT * (1 - up.share(other)))
        for one, other in zip(frame[x], frame[y], strict=True)
    ]
    labels = placed(texts, dots, (PLOT_WIDTH, _HEIGHT))
    spots = [(each.text, *each.centre) for each in labels]
    lines = [(*each.line[0], *each.line[1]) for each in labels if each.line]
    at = {channel: _pixel(f"_{channel}") for channel in ("x", "y", "x2", "y2")}
    joins = base(pl.DataFrame(lines, ["_x", "_y", "_x2", "_y2"], orient="row"))
    names = pl.DataFrame(spots, ["name", "_x", "_y"], orient="row")
    return frame.with_columns(_shape=pl.Series(shapes, dtype=pl.String)), [
        joins.mark_rule(color=GREY, strokeWidth=0.6).encode(**at),
        _texts(names, "name", x=at["x"], y=at["y"], align="center"),
    ]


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
    """A grid of shaded cells, with rows and columns in the frame's order. Keep to 16 columns."""
    frame = _named(_named(frame, x, _WIDEST_BESIDE), y, _WIDEST_BESIDE)
    room = WIDTH - 20 - max(map(text_width, frame[y]), default=0)
    step = {"step": min(34, max(15, int(room) // max(1, frame[x].n_unique())))}
    names = {"type": "nominal", "sort": None, "title": None}
    shade = {"scheme": scheme, **({"domain": list(domain)} if domain else {})}
    legend = {"orient": "top", "gradientLength": 140, "tickCount": 2}
    return (
        base(frame)
        .mark_rect(stroke=PAPER)
        .encode(
            x={"field": x, **names, "axis": {"labelAngle": -90}},
            y={"field": y, **names},
            color={
                "field": value,
                "type": "quantitative",
                "title": title,
                "scale": shade,
                "legend": legend,
            },
        )
        .properties(width=step, height=step)
    )


def stacked(panels: Mapping[str, Any]) -> Any:
    """Charts one above another, each under its heading."""
    import altair as alt

    headings = fitted(map(printable, panels), 0.85 * WIDTH)
    titled = [chart.properties(title=headings[printable(name)]) for name, chart in panels.items()]
    # Each panel is a row of its own, so that long names in one do not push the others aside.
    return alt.concat(*titled, columns=1, align="none", spacing=16)


def _texts(frame: pl.DataFrame, column: str, *, align: str, **position: Any) -> Any:
    marks = base(frame).mark_text(align=align, baseline="middle", color=INK)
    return marks.encode(text={"field": column, "type": "nominal"}, **position)


def _pixel(column: str) -> dict[str, Any]:
    return {"value": {"expr": f"datum.{column}"}}


def _named(frame: pl.DataFrame, column: str, pixels: float) -> pl.DataFrame:
    """The column as text that fits."""
    names = ["" if name is None else printable(str(name)) for name in frame[column]]
    short = fitted(names, pixels)
    return frame.with_columns(pl.Series(column, [short[name] for name in names], pl.String))


def _coloured(frame: pl.DataFrame, column: str, width: int) -> tuple[pl.DataFrame, dict[str, Any]]:
    """The frame with the column `_group`, and a colour for each, under a legend that fits."""
    frame = _named(frame.with_columns(_group=column), "_group", width - _SWATCH)
    groups = frame["_group"].unique(maintain_order=True).to_list()
    columns = max(1, int(width // (max(map(text_width, groups), default=0) + _SWATCH)))
    return frame, {
        "field": "_group",
        "type": "nominal",
        "title": None,
        "scale": {"domain": groups},
        "legend": {"orient": "top", "columns": columns, "symbolType": "circle"},
    }


def _axis(frame: pl.DataFrame, column: str, form: str | None, pixels: int) -> dict[str, Any]:
    options: dict[str, Any] = {"tickCount": pixels // 55, "labelOverlap": True}
    if frame.schema[column].is_integer():
        ends = pl.col(f"^{column}(_low|_high)?$")
        steps = frame.select(pl.max_horizontal(ends.max()) - pl.min_horizontal(ends.min())).item()
        options.update(tickCount=min(pixels // 55, steps or 1), tickMinStep=1, format=",d")
    return options | ({"format": form} if form else {})


def _has_interval(frame: pl.DataFrame, column: str) -> bool:
    return f"{column}_low" in frame.columns and frame[f"{column}_low"].is_not_null().any()


def _finite(frame: pl.DataFrame) -> pl.DataFrame:
    floats = pl.col(pl.Float32, pl.Float64)
    return frame.with_columns(pl.when(floats.is_finite()).then(floats).name.keep())


def _plain(value: Any) -> Any:
    return value if value is None or isinstance(value, int | float) else printable(str(value))
