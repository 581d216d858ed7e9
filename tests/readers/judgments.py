"""What was read, in a form that is short to write down."""

from collections import defaultdict

import pytest

import rejudge


def orders(source, **options):
    """Each ranking as `a > b = c`, by question, judge and repeat. Unranked items follow a bar."""
    places = defaultdict(lambda: defaultdict(list))
    for row in rejudge.read_rankings(source, **options).frame.rows():
        places[row[:3]][row[4]].append(row[3])
    found = {}
    for key, groups in places.items():
        below = ", ".join(groups.pop(None, []))
        found[key] = " > ".join(map(" = ".join, groups.values())) + (f" | {below}" if below else "")
    return found


def sets(source, **options):
    """Each coding's codes, by document, judge and repeat."""
    found = {}
    for row in rejudge.read_codings(source, **options).frame.rows():
        found[row[:3]] = found.get(row[:3], set()) | {row[3]} - {None}
    return found


def refusal(read, *arguments, **options):
    """The message with which something is refused."""
    with pytest.raises(rejudge.InputError) as caught:
        read(*arguments, **options)
    return str(caught.value)


def said(texts, *words):
    """Whether one of these notes or warnings holds all of the words."""
    return any(all(word in text for word in words) for text in texts)
