"""Long names made short, so that they can still be told apart."""

import re
from collections.abc import Iterable
from itertools import takewhile

_NARROWEST = 8
# The words around a difference, which give it sense: "judge-" before "6", or "B" after "70".
_BEFORE, _AFTER = re.compile(r"(?:[^\W_]{1,8}[\W_])?[^\W_]{0,8}$"), re.compile(r"[^\W_]{0,8}")


def shortened(names: Iterable[str], width: int) -> dict[str, str]:
    """Each name in at most `width` characters. Names that differ still differ.

    A long name loses its middle. Where that would make two alike, they keep their start and the
    part where they differ. If even that fails, they are numbered.
    """
    short = _apart(list(dict.fromkeys(names)), width)
    taken = {name for name, text in short.items() if name == text}
    numbers: dict[str, int] = {}
    for name, text in short.items():
        while short[name] in taken and name != text:
            numbers[text] = numbers.get(text, 1) + 1
            mark = f" #{numbers[text]}"
            short[name] = _cut(text, width - len(mark)) + mark
        taken.add(short[name])
    return short


def _apart(names: list[str], width: int) -> dict[str, str]:
    short = {name: _cut(name, width) for name in names}
    alike: dict[str, list[str]] = {}
    for name, text in short.items():
        alike.setdefault(text, []).append(name)
    for group in alike.values():
        if len(group) > 1:
            short |= _by_difference(group, width)
    return short


def _by_difference(names: list[str], width: int) -> dict[str, str]:
    """The start of each name, and the part that lies between what they all begin and end with."""
    kept, start = width // 4, _shared(names)
    if width - kept <= _NARROWEST or start <= kept:
        return {}
    end = _shared([name[start:][::-1] for name in names])
    ending = names[0][len(names[0]) - end :]
    end = len(_AFTER.sub("", ending, count=1))
    room = width - kept - 1 - bool(end)
    context = _BEFORE.findall(names[0][kept + 1 : start])[0]
    start -= min(len(context), room // 2)
    parts = {name: name[start : len(name) - end] for name in names}
    cut = _apart(list(parts.values()), room)
    return {
        name: f"{name[:kept]}…{cut[part]}{'…' * bool(end)}"
        for name, part in parts.items()
        if len(name) > width
    }


def _shared(names: list[str]) -> int:
    """The number of letters that they all begin with."""
    columns = zip(min(names), max(names), strict=False)
    return sum(1 for _ in takewhile(lambda letters: letters[0] == letters[1], columns))


def _cut(name: str, width: int) -> str:
    if len(name) <= width:
        return name
    tail = max(width - 1, 0) // 2
    return f"{name[: max(width - 1 - tail, 0)]}…{name[len(name) - tail :]}"
