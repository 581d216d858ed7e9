"""The kinds of chart that reports share.

Every chart is about `WIDTH` pixels wide with its labels, so one drawing serves a phone and a desk.
A builder takes column names. Where `x_low` and `x_high` stand beside a column `x`, they are drawn.
Users' text goes only into the data, never into a field name or an expression.
"""

from rejudge._report.charts.builders import base, heatmap, intervals, points, stacked
from rejudge._report.charts.labels import fitted
from rejudge._report.charts.theme import BAND, COLOURS, GREY, INK, PLOT_WIDTH, WIDTH, styled

__all__ = [
    "BAND",
    "COLOURS",
    "GREY",
    "INK",
    "PLOT_WIDTH",
    "WIDTH",
    "base",
    "fitted",
    "heatmap",
    "intervals",
    "points",
    "stacked",
    "styled",
]
