"""The one error that bad input raises, and how messages name things."""

from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """A file or an option cannot be used. The message says where, why and what to do."""


def quoted(name: object, width: int = 80) -> str:
    """A user's text, short and with control characters spelled out, for use in a sentence."""
    text = str(name)
    # Cut in the middle, since long names often begin alike.
    half = width // 2
    return repr(text if len(text) <= width else f"{text[: half - 1]}…{text[-half:]}")


def listed(names: Iterable[object], total: int | None = None, most: int = 5) -> str:
    """The first few names, quoted, and a count of the rest."""
    if total is None:
        names = list(names)
        total = len(names)
    shown = [quoted(name) for name in islice(names, most)]
    if total > len(shown):
        shown.append(f"{total - len(shown):,} more")
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """For example "1 judge" or "1,200 judges"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def check_choice(option: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a value that is not among an option's choices."""
    choices = list(choices)
    if value not in choices:
        raise InputError(
            f"--{option} cannot be {quoted(value)}. Choose from: {', '.join(choices)}."
        )
