"""PrefLib's ordinal files: `# KEY: value` lines, then `count: order`, with ties in braces."""

import json
import re
from collections import Counter

import numpy as np
import polars as pl

from rejudge._io import limits
from rejudge._io.files.text import Text
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError, quoted

_MARK = re.compile(r"^# *(?:DATA TYPE|NUMBER ALTERNATIVES|ALTERNATIVE NAME \d+) *:", re.MULTILINE)
_TYPES = ("soc", "soi", "toc", "toi", "cat")
_GROUP = r"(?:\d{1,9}|\{(?:\d{1,9}(?:,\d{1,9})*+)?\})"
_ORDER = re.compile(rf"(\d{{1,30}}):((?:{_GROUP}(?:,{_GROUP})*+)?),?", re.ASCII)
_NAME = re.compile(r"ALTERNATIVE NAME (\d{1,9})", re.ASCII)


def recognises(text: Text) -> bool:
    """It says so in its header, or in its name."""
    is_named = text.name.lower().endswith((".soc", ".soi", ".toc", ".toi"))
    return is_named or _MARK.search(text.opening()) is not None


def read(text: Text, request: Request) -> Table:
    """A row for each voter, who is named by their number, since the format has no ids."""
    lines = [
        (number, line.strip()) for number, line in enumerate(text.data.decode().split("\n"), 1)
    ]
    lines = _modernised([line for line in lines if line[1]])
    facts = {
        " ".join(key.upper().split()): value.strip()
        for key, _, value in (line[1:].partition(":") for _, line in lines if line.startswith("#"))
    }
    _check_facts(facts, text.name)
    names = _names(facts)
    numbers, counts, orders, entries = [], [], [], 0
    for number, line in lines:
        if line and not line.startswith("#"):
            count, order = _order(line, names, f"{text.name}, line {number}")
            entries += count * sum(map(len, order))
            limits.VOTERS.check(count, text.name)
            numbers.append(number)
            counts.append(count)
            orders.append(json.dumps(order))
    limits.VOTERS.check(sum(counts), text.name)
    limits.ROWS.check(entries, text.name)
    order_of = np.repeat(np.arange(len(counts)), counts)
    table = Table(
        text.name,
        text.stem,
        f"text, {text.encoding}",
        {
            "question": pl.repeat(text.stem, len(order_of), eager=True),
            "judge": "v" + pl.int_range(1, len(order_of) + 1, eager=True).cast(pl.String),
            "ranking": pl.Series(orders, dtype=pl.String).gather(order_of),
        },
        np.array(numbers, dtype=np.int32)[order_of],
        row_noun="line",
        layout="list",
        offered=tuple(names.values()),
        local_judges=True,
    )
    if facts.get("NUMBER VOTERS", str(len(order_of))) != str(len(order_of)):
        table = table.warning(
            f"{text.name} says that it has {quoted(facts['NUMBER VOTERS'])} voters, but its counts"
            f" add up to {len(order_of):,}. Check that it is complete."
        )
    return table


def _modernised(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """The older format has a count of alternatives, their names, totals, then `count,order`."""
    if not lines or not re.fullmatch("[0-9]{1,9}", lines[0][1]):
        return lines
    end = int(lines[0][1]) + 1
    names = [(number, *line.partition(",")[::2]) for number, line in lines[1:end]]
    return [
        *((number, f"# ALTERNATIVE NAME {key}: {name}") for number, key, name in names),
        *((n, f"# NUMBER VOTERS: {line.partition(',')[0]}") for n, line in lines[end : end + 1]),
        *((number, line.replace(",", ":", 1)) for number, line in lines[end + 1 :]),
    ]


def _check_facts(facts: dict[str, str], name: str) -> None:
    if facts.get("DATA TYPE", "soc").lower() not in _TYPES:
        raise InputError(
            f"{name} is PrefLib data of the type {quoted(facts['DATA TYPE'])}, which holds no"
            f" rankings. Give a file of the type {', '.join(_TYPES)}."
        )
    for key, limit in (("NUMBER ALTERNATIVES", limits.ITEMS), ("NUMBER VOTERS", limits.VOTERS)):
        if re.fullmatch("[0-9]+", facts.get(key, "")):
            limit.check(int(facts[key][:30]), name)


def _names(facts: dict[str, str]) -> dict[int, str]:
    """Alternatives that share a name keep their numbers too."""
    names = {int(found[1]): name for key, name in facts.items() if (found := _NAME.fullmatch(key))}
    uses = Counter("".join(name.lower().split()) for name in names.values())
    return {
        number: name
        if name and uses["".join(name.lower().split())] == 1
        else f"{name} ({number})".strip()
        for number, name in names.items()
    }


def _order(line: str, names: dict[int, str], where: str) -> tuple[int, list[list[str]]]:
    found = _ORDER.fullmatch(re.sub(r"\s*([:,{}])\s*", r"\1", " ".join(line.split())))
    if found is None:
        raise InputError(
            f"{where}: {quoted(line)} is not a count and an order. Write it as in '3: 1,{{2,4}},3'."
        )
    groups = [list(map(int, re.findall(r"\d+", group))) for group in re.findall(_GROUP, found[2])]
    for number in (number for group in groups for number in group if names and number not in names):
        raise InputError(
            f"{where}: there is no alternative {number}. Correct it, or add a line"
            f" '# ALTERNATIVE NAME {number}: ...'."
        )
    return int(found[1]), [[names.get(number, str(number)) for number in group] for group in groups]
