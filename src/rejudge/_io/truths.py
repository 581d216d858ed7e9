"""Matching a truth's names to those of the judgments."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.origin import Origin
from rejudge._data.turns import without_lone_turns
from rejudge._io.cells.names import has_odd_case, match_names, read_names
from rejudge._io.request import Request
from rejudge._io.tidy import Tidy
from rejudge._runtime.errors import InputError, listed, quoted


class Matcher:
    """Matches a truth's names to the judgments', and keeps what there is to say about it."""

    def __init__(self, parts: Sequence[Tidy], request: Request) -> None:
        self.name = parts[0].name if len(parts) == 1 else "The truth"
        self.has_judges = len(parts) > 1 or "judge" in parts[0].head
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._parts, self._names = parts, request.names

    def sampled(self, units: pl.Series, found: Ints, size: int) -> Floats | None:
        """By judged unit: its chance of being drawn. `found` matches `units` to them."""
        if not any("sampled" in part.head for part in self._parts):
            return None
        chances = np.full(size + 1, np.nan)
        for part in self._parts:
            if "sampled" not in part.head or "unit" not in part.head:
                raise InputError(f"{part.name} must say what was sampled, and with what chance.")
            named, given = read_names(part.head["unit"]), part.head["sampled"].to_numpy()
            unit = np.append(found, -1)[match_names(named.names, units)][named.ids]
            chances[unit] = given
            for row in np.flatnonzero((unit >= 0) & ~np.isclose(chances[unit], given))[:1].tolist():
                raise InputError(
                    f"{part.name}, {part.row_noun} {part.head['row'][row]}:"
                    f" {quoted(named.name(row))} has another chance under 'sampled' further down."
                    " Give it the same in each row."
                )
        return chances[:-1]

    def origin(self) -> Origin:
        return Origin(notes=tuple(self.notes), warnings=tuple(self.warnings))

    def match(self, given: pl.Series, judged: pl.Series, *, are_codes: bool = False) -> Ints:
        """Unless they are codes, two true names never match one judged: the exact one keeps it."""
        found = match_names(given, judged, self._names)
        if not are_codes and (found < 0).any():
            bare = match_names(without_lone_turns(given), without_lone_turns(judged), "exact")
            found = np.where(found < 0, bare, found)
        if not are_codes and (found < 0).all():
            raise self.nothing_shared(given, judged)
        is_loose = (found >= 0) & ~given.is_in(judged.implode()).to_numpy()
        if not are_codes:
            found[is_loose & (np.bincount(found + 1)[found + 1] > 1)] = -1
        loose = np.flatnonzero(is_loose & (found >= 0))
        if self._names is None and len(loose):
            pairs = given.gather(loose), judged.gather(found[loose])
            is_id = (
                has_odd_case(pairs[0])
                & has_odd_case(pairs[1])
                & (pairs[0].str.len_chars() == pairs[1].str.len_chars())
            )
            for at in is_id.arg_true().head(1):
                raise InputError(
                    f"{self.name} has {quoted(pairs[0][at])} where the judgments have"
                    f" {quoted(pairs[1][at])}. Give --names exact if they are different, or --names"
                    " loose if they are one."
                )
        for at in loose[:1].tolist():
            self.notes.append(
                f"Matched {given.name}s that the truth writes differently, such as"
                f" {quoted(given[at])} to {quoted(judged[int(found[at])])}."
            )
        return found

    def name_gaps(self, given: pl.Series, found: Ints, judged: pl.Series, known: Bools) -> None:
        """Warn of what has a truth and no judgment. The reverse is usual: a verified sample."""
        if not known.all():
            # Beside names that match nothing, a gap may be a misspelling.
            (self.warnings if (found < 0).any() else self.notes).append(
                f"{self.name} has no truth for {these(judged, ~known)}, which could not be scored."
            )
        if (found < 0).any():
            self.warnings.append(
                f"{self.name} has the truth for {these(given, found < 0)}, which no judge answered."
            )

    def nothing_shared(self, given: pl.Series, judged: pl.Series) -> InputError:
        return InputError(
            f"{self.name} shares no {given.name}s with the judgments: it has"
            f" {listed(given, len(given), 3)}, and they have {listed(judged, len(judged), 3)}. Use"
            " the same names in both."
        )


def these(names: pl.Series, which: Bools) -> str:
    count = int(which.sum())
    return f"the {names.name}{'s' * (count > 1)} {listed(names.filter(pl.Series(which)), count)}"


def matching_variables(name: str, true: pl.Series, judged: pl.Series) -> Ints:
    """For each of a truth's variables, its index among the judged ones, or -1."""
    if not len(true):
        raise InputError(
            f"{name} does not say which of the variables {listed(judged)} it is the truth for. Add"
            f" a variable column, or choose one, as in --where variable={quoted(judged[0])}."
        )
    if not len(judged):
        raise InputError(
            f"{name} has the variables {listed(true)}, and the judgments have none. Keep only the"
            " rows of the one that was judged."
        )
    found = match_names(true, judged)
    if (found < 0).all():
        raise InputError(
            f"{name} shares no variables with the judgments: it has {listed(true)}, and they have"
            f" {listed(judged)}. Use the same names in both."
        )
    return found
