"""Text in a chart: how wide it is, how it is cut to fit, and where it can stand."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from unicodedata import east_asian_width

from rejudge._report.charts.theme import FONT_SIZE
from rejudge._report.names import shortened

Spot = tuple[float, float]

_NARROW, _WIDE = frozenset(" !'(),-./:;I[]fijlrt|"), frozenset("%@MWmw…—")
_HALF_HEIGHT, _DOT = 0.62 * FONT_SIZE, 5
# From a dot to its label. Beyond the first, a line joins them.
_GAPS = (7, 18, 32, 48, 66, 90)
_ATTEMPTS = 4
_DIRECTIONS = ((1, 0), (-1, 0), (1, -1), (1, 1), (-1, -1), (-1, 1), (0, -1), (0, 1))


def text_width(text: str) -> float:
    """In pixels: a little more than Helvetica needs."""
    return FONT_SIZE * sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if letter in _NARROW:
        return 0.34
    if letter in _WIDE or east_asian_width(letter) in "WF":
        return 1.02
    return 0.76 if letter.isupper() else 0.58


def fitted(names: Iterable[str], pixels: float) -> dict[str, str]:
    """Each name cut to fit, and still distinct."""
    names = list(dict.fromkeys(names))
    letters = int(pixels / (0.4 * FONT_SIZE))
    while True:
        short = shortened(names, letters)
        widest = max(map(text_width, short.values()), default=0)
        if widest <= pixels or letters <= 6:
            return short
        letters = max(6, min(letters - 1, int(max(map(len, short.values())) * pixels / widest)))


def wrapped(title: str, pixels: float) -> list[str]:
    """A title in lines that fit."""
    letters = int(len(title) * pixels / max(text_width(title), 1))
    return textwrap.wrap(title, max(letters, 1), max_lines=3, placeholder="…") or [""]


@dataclass(frozen=True)
class Label:
    """`centre` is where the text stands, and `line` joins a distant one to its dot."""

    text: str
    half_width: float
    centre: Spot
    line: tuple[Spot, Spot] | None

    def covers(self, spot: Spot, across: float, down: float) -> bool:
        """Whether it meets a box that reaches this far from `spot`."""
        return (
            abs(spot[0] - self.centre[0]) < self.half_width + across
            and abs(spot[1] - self.centre[1]) < _HALF_HEIGHT + down
        )


def placed(texts: Sequence[str], dots: Sequence[Spot], size: Spot) -> list[Label]:
    """A label near each dot, inside the plot and clear of all dots and of the other labels.

    A dot with no text, or no room, goes without.
    """
    order = [place for place, text in enumerate(texts) if text]
    best: dict[int, Label] = {}
    for _ in range(_ATTEMPTS):
        labels: dict[int, Label] = {}
        for place in order:
            free = (
                label
                for label in _candidates(texts[place], dots[place])
                if _has_room(label, labels.values(), dots, size)
            )
            if found := next(free, None):
                labels[place] = found
        best = max(best, labels, key=len)
        if len(best) == len(order):
            break
        # Those that found no room choose first next time.
        order.sort(key=labels.__contains__)
    return list(best.values())


def _has_room(label: Label, others: Iterable[Label], dots: Sequence[Spot], size: Spot) -> bool:
    (x, y), half = label.centre, label.half_width
    return (
        half <= x <= size[0] - half
        and _HALF_HEIGHT <= y <= size[1] - _HALF_HEIGHT
        and not any(label.covers(dot, _DOT, _DOT) for dot in dots)
        and not any(other.covers(label.centre, half + 3, _HALF_HEIGHT) for other in others)
    )


def _candidates(text: str, dot: Spot) -> Iterator[Label]:
    half = text_width(text) / 2
    for gap in _GAPS:
        for across, down in _DIRECTIONS:
            step = gap / math.hypot(across, down)
            near = dot[0] + across * step, dot[1] + down * step
            centre = near[0] + across * half, near[1] + down * _HALF_HEIGHT
            yield Label(text, half, centre, None if gap == _GAPS[0] else (dot, near))
