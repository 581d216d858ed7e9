"""Names: cleaned, numbered, and matched where only their spelling differs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Ints, same_as_previous, sort_order
from rejudge._io.cells.text import distinct, trimmed
from rejudge._runtime.errors import InputError, listed, quoted

_INVISIBLE = "[\u200b\u2060\ufeff\x00]"
_ODD_SPACE = "[\u00a0\u2007\u202f]"
_POINT = r"^(-?[0-9]+)\.0+$"
_WHOLE = r"^-?[0-9]+(?:\.0+)?$"
_ROUNDED = r"^[1-9](?:[.,][0-9]{1,5})?E\+[1-9][0-9]$"
_EXAMPLES = 3
# `Billing.` beside `Billing` may be a slip. Documents are often texts, which may differ just so.
_STOP, _TEXTS = r"(\p{L})[.,;]$", ("documents", "questions")
# Three letters running make a word; so do the short answers to a question.
_WORD = r"(?i)\p{L}{3}|^(?:no|ok|ja|si|y|n)$"
_WORDS = r"^(?:\P{L}|\p{Lu}?\p{Ll}{2,}|\p{Lu}{2,}\b|\b\p{L}\b)+$"
_MOST_CHECKED = 1000


@dataclass(frozen=True, eq=False)
class Named:
    """Sorted names, and each cell's index among them; -1 is an empty cell."""

    ids: Ints
    names: pl.Series

    def name(self, index: int) -> str:
        """The name in one cell."""
        return str(self.names[int(self.ids[index])])

    def renamed(self, names: pl.Series) -> "Named":
        """With each name replaced by its counterpart. Those that become equal are joined."""
        again = _numbered(*distinct(names), joined=True)
        return Named(np.append(again.ids, np.int32(-1)).take(self.ids), again.names)

    def take(self, rows: Ints) -> "Named":
        """Only these cells, and the names that they use."""
        ids = self.ids.take(rows)
        used = np.zeros(len(self.names) + 1, dtype=np.bool_)
        used[ids] = True
        if used[:-1].all():
            return Named(ids, self.names)
        number = np.cumsum(used, dtype=np.int32) - 1
        number[-1] = -1
        return Named(number.take(ids), self.names.filter(pl.Series(used[:-1])))


def read_names(cells: pl.Series) -> Named:
    """Number a column's names. Spaces around a name, and how an accent is stored, do not count."""
    index, written = distinct(cells)
    names = cleaned(written)
    return _numbered(index, names, joined=names.equals(written))


def cleaned(names: pl.Series) -> pl.Series:
    """Names without what cannot be seen in them."""
    if not _is_printable_ascii(names):
        names = names.str.replace_all(_INVISIBLE, "").str.replace_all(_ODD_SPACE, " ")
        names = names.str.normalize("NFC")
    return trimmed(names)


def folded(names: pl.Series) -> pl.Series:
    """What is left of names once case and spacing are ignored."""
    if not _is_printable_ascii(names):
        return names.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s", "")
    if names.str.contains(" ", literal=True).any():
        names = names.str.replace_all(" ", "", literal=True)
    return names.str.to_lowercase()


def as_number(names: pl.Series) -> pl.Series:
    """Whole numbers as a spreadsheet would leave them: `007` and `7.0` are both `7`."""
    unpadded = names.str.replace(r"^0+([0-9]+(?:\.[0-9]+)?)$", "$1")
    return unpadded.str.replace(r"^(-?[0-9]+)[.,]0+$", "$1")


def match_names(given: pl.Series, known: pl.Series, names: str | None = None) -> Ints:
    """For each of some distinct names, its index among the known ones, or -1.

    A name that is not there as written may match in another case or spacing, or as a number, if
    just one known name does. `names` is `--names`.
    """
    found = _look_up(given, known)
    if names == "exact":
        return found
    for loosen in (folded, lambda names: as_number(folded(names))):
        lost = np.flatnonzero(found < 0)
        if len(lost):
            found[lost] = _look_up(loosen(given.gather(lost)), loosen(known))
    return found


def _look_up(given: pl.Series, known: pl.Series) -> Ints:
    index, names = distinct(pl.concat([known, given.alias(known.name)]))
    place = np.full(len(names), -1, dtype=np.int32)
    place[index[: len(known)]] = np.arange(len(known))
    place[np.bincount(index[: len(known)], minlength=len(names)) > 1] = -1
    return place[index[len(known) :]]


def _is_printable_ascii(names: pl.Series) -> bool:
    codes = np.frombuffer(names.str.join("").item().encode(), dtype=np.uint8)
    return not len(codes) or bool(codes.min() >= ord(" ") and codes.max() <= ord("~"))


def _numbered(index: Ints, names: pl.Series, *, joined: bool) -> Named:
    """`joined` says that no two of the names are equal."""
    if not joined:
        again, names = distinct(names)
        index = again.take(index)
    # Sorting text and looking it up again is twice as fast as `arg_sort`.
    ordered = names.drop_nulls().sort()
    return Named(_look_up(names, ordered)[index], ordered)


@dataclass(frozen=True)
class Context:
    """By row: the name, the keys of the judgment that it occurs in, and the answer given there.

    judge: where the names are answers, who gave each.
    """

    ids: Ints
    keys: Sequence[Ints]
    answer: Ints | None = None
    judge: Ints | None = None


def respelled(
    named: Named,
    noun: str,
    context: Callable[[Named], Context],
    file: Callable[[], Ints] | None = None,
    names: str | None = None,
) -> tuple[Named, list[str]]:
    """Join the spellings of one name and say so, or ask. `names` is `--names`.

    Spellings of a word are one name. Spellings that meet, as two items of one ranking do, are two.
    `007` and `7` are one only if they come from different files.
    """
    if names == "exact":
        return named, _suspect_names(named.names, noun)
    key = folded(named.names)
    warnings: list[str] = []
    if key.str.contains(".0", literal=True).any():
        # One gap in a column of whole numbers makes pandas write them all with a point.
        endings = key.str.extract(r"^-?[0-9]+(\.0+)$").drop_nulls()
        if key.str.contains(_WHOLE).all() and endings.n_unique() == 1:
            bare = key.str.replace(_POINT, "$1")
            group = _groups(key, bare)
            if group is None or not _is_deliberate(group, context(named)):
                named = named.renamed(bare)
        key = folded(named.names).str.replace(_POINT, "$1")
    if noun not in _TEXTS and key.str.contains(_STOP).any():
        key = key.str.replace(_STOP, "$1")
    if (group := _groups(named.names, key)) is not None:
        apart = np.zeros(group.max() + 1, dtype=np.bool_)
        if names is None:
            apart = _kept_apart(named.names, group, context(named), noun)
        named, warnings = _joined(named, group, apart, noun)
    if file is not None and (group := _groups(named.names, as_number(named.names))) is not None:
        apart = _meetings(group, Context(named.ids, [file()]), exactly=True) > 0
        named, more = _joined(named, group, apart, noun)
        warnings += more
    return named, warnings + _suspect_names(named.names, noun)


def has_odd_case(names: pl.Series) -> pl.Series:
    """Whether capitals stand where they would in an id such as `aB3x`, and not in a word."""
    return (
        names.str.contains(r"\p{Lu}") & names.str.contains(r"\p{Ll}") & ~names.str.contains(_WORDS)
    )


def _is_deliberate(group: Ints, context: Context) -> bool:
    """Whether `250` and `250.0` meet, or one judge answers with both."""
    if context.judge is not None:
        context = Context(context.ids, [context.judge])
    return bool(_meetings(group, context, exactly=True).any())


def _groups(names: pl.Series, key: pl.Series) -> Ints | None:
    """Each name's number among the keys, if any two names share one."""
    if key.equals(names):
        return None
    group, keys = distinct(key)
    return group if len(keys) < len(key) else None


def _kept_apart(names: pl.Series, group: Ints, context: Context, noun: str) -> Bools:
    """By group of spellings: whether they are different names. Asks where nothing settles it."""
    spellings = pl.DataFrame({"name": names, "group": group, "odd": has_odd_case(names)})
    name = pl.col("name").str.normalize("NFKC")
    bare = name.str.replace_all(r"(\d)\s+(\d)", "$1-$2").str.replace_all(r"\s", "")
    is_word = (
        spellings.group_by("group")
        .agg(
            (bare.n_unique() == 1)
            | (
                (bare.str.to_lowercase().n_unique() == 1)
                & bare.str.contains(_WORD).all()
                & (pl.col("odd").sum() <= bare.str.contains(r"^\p{L}{5}").all())
            )
        )
        .sort("group")["name"]
        .to_numpy()
    )
    met = _meetings(group, context, exactly=False)
    apart: Bools = (met > 0) & (~is_word | (context.answer is None))
    # A judge may spell a word in two ways within one set of codes, but not in set after set.
    is_open = ~is_word | (met > 1) | (_meetings(group, context, exactly=True) > 0)
    if (is_open & ~apart).any():
        raise InputError(
            f"Some {noun} differ only in how they are written, and could be one name or several:"
            f" {_examples(names, group, is_open & ~apart)}. Give --names exact to keep them apart,"
            " or --names loose to read them as one."
        )
    return apart


def _joined(named: Named, group: Ints, apart: Bools, noun: str) -> tuple[Named, list[str]]:
    """The names of a group take their commonest spelling."""
    uses = np.bincount(named.ids[named.ids >= 0], minlength=len(group))
    commonest = np.empty(len(apart), dtype=np.int64)
    by_use = np.lexsort((-np.arange(len(group)), uses))
    commonest[group[by_use]] = by_use
    target = np.where(apart[group], np.arange(len(group)), commonest[group])
    outcomes = (
        ((np.bincount(group) > 1) & ~apart, "and were read as one", "exact keeps them apart"),
        (apart, "but occur side by side and were kept apart", "loose joins them"),
    )
    warnings = [
        f"Some {noun} differ only in how they are written, {outcome}:"
        f" {_examples(named.names, group, which)}. --names {option}."
        for which, outcome, option in outcomes
        if which.any()
    ]
    return named.renamed(named.names.gather(target)), warnings


def _meetings(group: Ints, context: Context, *, exactly: bool) -> Ints:
    """By group: how often two spellings share their keys and, if `exactly`, their answer too."""
    shared = np.bincount(group) > 1
    rows = np.flatnonzero((context.ids >= 0) & shared[group[context.ids]])
    others = [*context.keys, *([context.answer] if exactly and context.answer is not None else [])]
    ids = context.ids[rows]
    keys = [group[ids], *(other[rows] + 1 for other in others)]
    order = sort_order([*keys, ids])
    differs = same_as_previous(keys, order) & ~same_as_previous([ids], order)
    return np.bincount(keys[0][order[differs]], minlength=len(shared))


def _examples(names: pl.Series, group: Ints, wanted: Bools) -> str:
    groups = list(dict.fromkeys(group[wanted[group]].tolist()))
    shown = [listed(names.filter(pl.Series(group == number))) for number in groups[:_EXAMPLES]]
    rest = f"; and {len(groups) - _EXAMPLES:,} more" if len(groups) > _EXAMPLES else ""
    return "; ".join(shown) + rest


def _suspect_names(names: pl.Series, noun: str) -> list[str]:
    """Names that may be slips, but that it would be a guess to change."""
    _check_encodings(names, noun)
    warnings = []
    odd = names.filter(names.str.contains_any(["E+", ".", ",", ";"]))
    if len(odd) and len(rounded := odd.filter(odd.str.contains(_ROUNDED))):
        warnings.append(
            f"Some {noun} look like long ids that a spreadsheet rounded, which can make different"
            f" ones equal: {listed(rounded, len(rounded), _EXAMPLES)}. Export them again as text."
        )
    if noun in _TEXTS and len(odd) and len(stopped := odd.filter(_has_stray_stop(odd, names))):
        warnings.append(
            f"Some {noun} differ from others only in the mark that ends them, and were kept apart:"
            f" {listed(stopped, len(stopped), _EXAMPLES)}. If they are the same, spell them alike."
        )
    return warnings


def _has_stray_stop(odd: pl.Series, names: pl.Series) -> pl.Series:
    bare = odd.str.strip_chars_end(".,;")
    is_changed = bare != odd
    return is_changed & bare.is_in(names.implode()) if is_changed.any() else is_changed


def _check_encodings(names: pl.Series, noun: str) -> None:
    """Rows pasted together from files in two encodings spell `Café` as `CafÃ©` too."""
    for name in names.filter(
        names.str.contains("[\u00c2-\u00d1\u0102\u0139\u0413\u0420\u0421][^ -~]")
    ).head(_MOST_CHECKED):
        for page in ("cp1252", "cp1250", "cp1251"):
            with suppress(UnicodeError):
                if (twin := name.encode(page).decode()) in names:
                    raise InputError(
                        f"Among the {noun}, {quoted(name)} is {quoted(twin)} garbled: some rows are"
                        " in UTF-8 and others in another encoding. Give the files that were joined"
                        " separately, or correct those rows and save all as UTF-8."
                    )
