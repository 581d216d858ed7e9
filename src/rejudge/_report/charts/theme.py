"""The charts' sizes and colours, by day and by night."""

from typing import Any

# A whole chart, and its plot where a vertical axis stands beside it. A phone shows 360 pixels.
WIDTH, PLOT_WIDTH = 380, 316
FONT_SIZE = 12
# A page never shrinks a chart so far that its text falls below this size.
SMALLEST_TEXT = 10.2

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555", "#8C6D31"]
INK, GREY, BAND, PAPER = "#1C2430", "#6B7280", "#E5E7EB", "#FFFFFF"
_GRID, _AXIS = "#ECEEF1", "#B6BCC6"

# What a dark page draws in place of each colour. The others can be seen on both.
DARK = {
    INK: "#E6E9EE",
    "black": "#E6E9EE",
    GREY: "#9AA4B2",
    BAND: "#333B47",
    PAPER: "#14181E",
    _GRID: "#272E38",
    _AXIS: "#566070",
    COLOURS[0]: "#4DA6E8",
    COLOURS[1]: "#F0833A",
    COLOURS[2]: "#2FC398",
    COLOURS[5]: "#BFE3F7",
    COLOURS[6]: "#B0B0B0",
    COLOURS[7]: "#BF9B54",
}


def styled(chart: Any) -> Any:
    """The finished chart in the report's look."""
    chart = chart.copy(deep=False)
    chart.config = configuration()
    return chart


def configuration() -> dict[str, Any]:
    """The report's look, as Vega-Lite's `config`."""
    text = {"labelFontSize": FONT_SIZE, "labelColor": INK, "labelLimit": 0}
    text |= {"titleFontSize": FONT_SIZE, "titleColor": INK, "titleFontWeight": "normal"}
    lines = {"gridColor": _GRID, "domainColor": _AXIS, "tickColor": _AXIS}
    return {
        "font": "Helvetica, Arial, Liberation Sans, sans-serif",
        "background": PAPER,
        "view": {"stroke": None},
        "axis": {**text, **lines, "labelSeparation": 6},
        "legend": {**text, "symbolOpacity": 1, "offset": 8},
        "title": {"fontSize": FONT_SIZE, "color": INK, "anchor": "start"},
        "text": {"fontSize": FONT_SIZE, "color": INK},
        "range": {"category": COLOURS},
        "mark": {"color": COLOURS[0]},
        "rule": {"color": COLOURS[0]},
    }
