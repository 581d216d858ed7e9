"""Long names made short, so that they can still be told apart."""

import re
from collections.abc import Iterable
from itertools import takewhile

_NARROWEST = 8
_LAST_WORD = re.compile(r"[^\W_]{1,8}$")


def shortened(names: Iterable[str], width: int) -> dict[str, str]:
    """Each name in at most `width` characters. Names that differ still differ.

    A long name loses its middle. Where that would make two alike, they keep their start and the
    part where they first differ. If even that fails, they are numbered.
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
    kept = width // 4
    for group in alike.values():
        if len(group) > 1 and width - kept > _NARROWEST:
            same = takewhile(lambda letters: len(set(letters)) == 1, zip(*group, strict=False))
            shared = "".join(letters[0] for letters in same)
            start = max(len(_LAST_WORD.sub("", shared)), kept + 1)
            rests = _apart([name[start:] for name in group], width - kept - 1)
            for name in group:
                if len(name) > width and start <= len(shared):
                    short[name] = f"{name[:kept]}…{rests[name[start:]]}"
    return short


def _cut(name: str, width: int) -> str:
    if len(name) <= width:
        return name
    tail = max(width - 1, 0) // 2
    return f"{name[: max(width - 1 - tail, 0)]}…{name[len(name) - tail :]}"
