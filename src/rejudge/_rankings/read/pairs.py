"""Comparisons of two items, and choices of the best and worst among a few."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints
from rejudge._io import limits
from rejudge._io.cells.marks import mark_columns, read_marks
from rejudge._io.cells.missing import FAILED, blanked, check_scale, is_declared, looks_missing
from rejudge._io.cells.names import match_names, read_names
from rejudge._io.cells.numbers import holds_numbers, parse_numbers, read_numbers
from rejudge._io.cells.text import as_text, distinct, trimmed
from rejudge._io.fields import questions
from rejudge._io.head import COVARIATE, covariate_cells, one_judge, read_head, text_lengths
from rejudge._io.headers import find_roles, header_key, is_answer_text, is_prose, names_role
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._io.tidy import Tidy, tidy_from
from rejudge._runtime.errors import InputError, counted, listed, quoted

_UNKNOWN, _LEFT, _RIGHT, _TIE = range(4)
_SIDES = {
    **dict.fromkeys(("left", "l", "a", "first", "modela", ">"), _LEFT),
    **dict.fromkeys(("right", "r", "b", "second", "modelb", "<"), _RIGHT),
    **dict.fromkeys(("tie", "tied", "draw", "equal", "same", "both", "neither", "="), _TIE),
    **dict.fromkeys(("tiebothbad", "bothbad", "bothgood", "nopreference"), _TIE),
}
_SIDE_MARKS = (("left", "right"), ("a", "b"), ("1", "2"), ("model_a", "model_b"))
_SET = re.compile("(?:choice)?(?:set|tuple|task|screen)(?:id|no|number)?")
_COMPARED = re.compile(r"([^<>=~]{1,200}?) ?(>{1,3}|<{1,3}|[=~]{1,2}) ?([^<>=~]{1,200})")
_BETTER = re.compile(
    r"(?:(?:response|assistant|answer|output) )?(.{1,200}?)"
    r"(?:[ _](?:is[ _])?(?:(?:much|slightly|significantly|clearly)[ _])?(?:better|wins))?",
    re.IGNORECASE,
)


def pair_roles(table: Table, request: Request, context: Sequence[str]) -> dict[str, str] | None:
    """The columns, if they are `winner, loser` or `left, right, label`."""
    roles = find_roles(table, ("winner", "loser", "tie", *context), request.columns)
    if "winner" in roles and "loser" in roles:
        return roles
    roles = find_roles(table, ("left", "right", "winner", "label", *context), request.columns)
    if "winner" in roles and "label" in roles:
        del roles["winner" if "label" in request.columns else "label"]
    if not {"left", "right"} <= roles.keys():
        return None
    has_scores = "score" in _covariates(table, roles) and not holds_numbers(table, roles["left"])
    return roles if has_scores or {"winner", "label"} & roles.keys() else None


def read_pairs(table: Table, roles: dict[str, str], request: Request) -> Tidy:
    """Each row is a ranking of two. The left item was shown first."""
    table = _with_lengths(table, roles, request)
    covariates, scores = _covariates(table, roles), None
    _find_question(table, roles, request)
    if "loser" in roles:
        sides, outcome = (roles["winner"], roles["loser"]), np.full(table.height, _LEFT, np.int8)
        if "tie" in roles:
            outcome[read_marks(table, {roles["tie"]: "tie"})[0][:, 0]] = _TIE
    elif not {"winner", "label"} & roles.keys():
        sides, scored = (roles["left"], roles["right"]), covariates["score"]
        table, scores = _scores(table, scored, request)
        outcome = np.select([scores[0] > scores[1], scores[0] < scores[1]], [_LEFT, _RIGHT], _TIE)
    else:
        sides, label = (roles["left"], roles["right"]), roles.get("winner") or roles["label"]
        table, outcome = _outcomes(table, sides, label, request)
    table, head = read_head(table, roles, request)
    table = _with_judges_settled(table, roles, request)
    body = {
        "owner": np.tile(np.arange(table.height, dtype=np.int32), 2),
        "name": table.stacked(sides),
        "rank": np.concatenate([outcome == _RIGHT, outcome == _LEFT]).astype(np.float32) + 1,
    }
    if "left" in roles:
        body["shown"] = np.repeat(np.float32([1, 2]), table.height)  # type: ignore[arg-type]
    if ties := int((outcome == _TIE).sum()):
        table = table.noting(f"{counted(ties, 'pair')} ended in a tie.")
    read = [header for headers in covariates.values() for header in headers]
    if scores is not None:
        body["score"] = scores.ravel()
        del covariates["score"]
    for name, headers in covariates.items():
        body[COVARIATE + name] = np.concatenate([covariate_cells(table, name, h) for h in headers])
    return tidy_from(table, "pairs", head, pl.DataFrame(body), roles=roles, read=read, settled=True)


def read_best_worst(table: Table, roles: dict[str, str], request: Request) -> Tidy:
    """Each row ranks its items as the best, then the others in a tie, then the worst."""
    item = find_roles(table, ("item",), request.columns, spare=roles.values()).get("item")
    ends = [roles[role] for role in ("best", "worst") if role in roles]
    if item is not None and (not ends or len(mark_columns(table, ends)) == 2):
        return _read_long_tuples(table, roles | {"item": item}, request)
    table.require(roles, "best", "worst")
    headers = _tuple_headers(table, roles, request)
    table = blanked(table, ends, request)
    is_blank = np.all([table.text(header).is_null().to_numpy() for header in ends], axis=0)
    table, head = read_head(table.without(is_blank, "row", " with no choice"), roles, request)
    table = _with_judges_settled(table, roles, request)
    items = read_names(table.stacked(headers))
    ids = items.ids.reshape(len(headers), -1)
    index, written = distinct(trimmed(as_text(table.stacked(ends))))
    chosen = match_names(written.fill_null(""), items.names, request.names)[index].reshape(2, 1, -1)
    is_chosen = (ids == chosen) & (chosen >= 0)
    is_given = written.is_not_null().to_numpy()[index].reshape(2, -1)
    if (is_chosen.any(axis=1) != is_given).any():
        places = parse_numbers(written)[0][index].reshape(2, 1, -1)
        by_place = (places == np.arange(1, len(headers) + 1)[:, None]) & (ids >= 0)
        is_chosen = max((is_chosen, by_place), key=np.count_nonzero)
    for end, row in np.argwhere(is_chosen.any(axis=1) != is_given)[:1].tolist():
        raise table.error(
            row,
            f"{quoted(table.text(ends[end])[row])} under {quoted(ends[end])} is not one of the"
            " row's items. Write its name or its position, or give it to --missing.",
        )
    for row in np.flatnonzero((is_chosen[0] & is_chosen[1]).any(axis=0))[:1]:
        raise table.error(row, "one item is both best and worst. Correct it, or remove the row.")
    place, row = np.nonzero(ids >= 0)
    body = {
        "owner": row,
        "name": items.names.gather(ids[place, row]),
        "rank": (2.0 - is_chosen[0] + is_chosen[1])[place, row],
        "shown": place + 1.0,
    }
    return tidy_from(
        table, "best-worst", head, pl.DataFrame(body), roles=roles, read=headers, settled=True
    )


def _read_long_tuples(table: Table, roles: dict[str, str], request: Request) -> Tidy:
    """A row for each item shown: ticked under `best` or `worst`, or with 1 or -1 as its choice."""
    if "best" in roles:
        yes = read_marks(table, {roles[end]: end for end in ("best", "worst")})[0]
        choice = np.where(yes.all(axis=1), np.nan, 1.0 * yes[:, 0] - yes[:, 1])
    else:
        found = find_roles(table, ("label", "score"), request.columns, spare=roles.values())
        if not found:
            raise table.refusal("it has no column of 1 and -1. Name it with --column label=HEADER.")
        roles["label"] = found.get("label") or found["score"]
        words = table.text(roles["label"]).str.to_lowercase().fill_null("0")
        choice = parse_numbers(words.replace({"best": "1", "worst": "-1"}))[0]
    for row in np.flatnonzero(~np.isin(choice, (1, 0, -1)))[:1]:
        raise table.error(row, "an item is best (1), worst (-1) or neither (0). Correct this one.")
    if "repeat" not in roles:
        # A task or a set is one showing of the same question.
        sets = (h for h in table.columns if _SET.fullmatch(header_key(h)))
        header = next((h for h in sets if h not in request.wanted_headers), None)
        roles = {role: h for role, h in roles.items() if h != header}
        roles |= {} if header is None else {"repeat": header}
    frame = table.frame(map(roles.get, ("question", "judge", "repeat", "variable")))
    owner: Ints = np.zeros(table.height, dtype=np.int32)
    if frame.width:
        owner = frame.select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy()
    bests, worsts = (np.bincount(owner, choice == end)[owner] for end in (1, -1))
    for row in np.flatnonzero((bests > 1) | (worsts > 1))[:1]:
        raise table.error(
            row,
            "its set has more than one best or worst. Name the column that tells a judge's sets"
            " apart with --column repeat=HEADER, and the judges' with --column judge=HEADER.",
        )
    is_blank = bests + worsts == 0
    table = table.without(is_blank, "row", " of sets with no choice")
    _, first, number = np.unique(owner[~is_blank], return_index=True, return_inverse=True)
    names = table.columns[roles["item"]]
    body = pl.DataFrame({"owner": number, "name": names, "rank": 2 - choice[~is_blank]})
    table, head = read_head(table.gather(first), roles, request)
    table = _with_judges_settled(table, roles, request)
    return tidy_from(table, "best-worst", head, body, roles=roles, settled=True)


def _tuple_headers(table: Table, roles: Mapping[str, str], request: Request) -> list[str]:
    """The columns that `--field` names, or else those in which the chosen items occur."""
    free = [h for field in questions(table, roles.values(), request) for h in field.labels]
    if not request.fields:
        stems = [re.sub(r"[ _.]?(?:[0-9]+|(?<=[ _.])[A-Za-z])$", "", header) for header in free]
        chosen = as_text(table.stacked([roles["best"], roles["worst"]])).drop_nulls().unique()
        holders = {
            stem
            for stem, h in zip(stems, free, strict=True)
            if table.text(h).is_in(chosen.implode()).any()
        }
        numbered = {stem for stem in stems if stems.count(stem) > 1}
        wanted = (holders & numbered) or numbered or holders
        free = [
            h
            for stem, h in zip(stems, free, strict=True)
            if stem in wanted and (len(wanted) == 1 or not numbered)
        ]
    if len(free) < 2:
        raise table.refusal("name the columns of the items that were shown, as in --field 'Item*'.")
    return free


def _by_side(table: Table, roles: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """Columns that each side has, such as `left_length` and `right_length`, by their name."""
    free = {header.lower(): header for header in table.columns if header not in roles.values()}
    found = {}
    sides = [("winner", "loser"), ("chosen", "rejected")]
    if "loser" not in roles:
        sides = [*_SIDE_MARKS, (roles["left"].lower(), roles["right"].lower())]
    for marks in sides:
        mark = re.escape(marks[0])
        for key, header in free.items():
            if parts := re.fullmatch(rf"{mark}([ _.])(.+)|(.+)([ _.]){mark}", key):
                other = (
                    f"{marks[1]}{parts[1]}{parts[2]}"
                    if parts[2]
                    else f"{parts[3]}{parts[4]}{marks[1]}"
                )
                if other in free:
                    found[parts[2] or parts[3]] = (header, free[other])
    return found


def _covariates(table: Table, roles: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    found = {n: pair for n, pair in _by_side(table, roles).items() if holds_numbers(table, pair[0])}
    limits.COVARIATES.check(len(found), table.name)
    return found


def _with_lengths(table: Table, roles: Mapping[str, str], request: Request) -> Table:
    """The answers' own texts, as under `response_a` and `response_b`, give their lengths."""
    sided = _by_side(table, roles)
    for name, headers in () if "length" in sided else sided.items():
        if is_answer_text(name) and (lengths := text_lengths(table, headers, request)):
            ends = ("winner", "loser") if "loser" in roles else ("left", "right")
            table = table.only(header for header in table.columns if header not in headers)
            return table.adding(
                {f"{end}_length": one for end, one in zip(ends, lengths, strict=True)}
            )
    return table


def _scores(table: Table, headers: tuple[str, str], request: Request) -> tuple[Table, Floats]:
    """By side and row, without the pairs that lack one."""
    table = blanked(table, headers, request)
    scores = np.array([read_numbers(table, header, "a score", signed=True) for header in headers])
    check_scale(table, headers, scores.ravel(), request)
    is_missing = np.isnan(scores).any(axis=0)
    table = table.noting(f"The higher of {listed(headers)} wins.")
    return table.without(is_missing, "pair", " with a score missing"), scores[:, ~is_missing]


def _find_question(table: Table, roles: dict[str, str], request: Request) -> None:
    """An `id` or `example` may name the prompt. Without one, a pair's verdicts are repeats."""
    if "question" in roles or "question" in request.columns or table.fields is not None:
        return
    spare = {*roles.values(), *request.wanted_headers}
    header = find_roles(table, ("document",), {}, spare=spare).get("document")
    if header is None:
        return
    recurs = table.columns[header].n_unique() < table.height
    sides = [roles.get(role) for role in ("left", "right", "loser", "judge", "repeat")]
    sides += [roles["winner"]] if "loser" in roles else []
    verdicts = table.frame(sides)
    if recurs and ("judge" in roles or request.several) and header_key(header) != "subject":
        roles["question"] = header
    elif recurs or 2 * verdicts.n_unique() <= table.height:
        other = "judge" if recurs and "judge" not in roles else None
        raise InputError(
            f"{table.name}: give --column question={quoted(header)} if it names the prompt that the"
            " two answered"
            + (f", or --column judge={quoted(header)} if it names the judge" if other else "")
            + ". If all the pairs are about one question, give --column question= with no header."
        )


def _outcomes(
    table: Table, sides: tuple[str, str], label: str, request: Request
) -> tuple[Table, Ints]:
    """A label names the winner or its side, and one column does not mix the two.

    The pairs with no verdict, or with a failed one, are left out.
    """
    index, labels = distinct(table.text(label))
    labels = labels.fill_null("")
    winners = pl.Series([_winner(text) for text in labels], dtype=pl.String)
    words = _SIDES | {header_key(sides[0]): _LEFT, header_key(sides[1]): _RIGHT}
    if "2" in winners and "0" not in winners:
        # Tools disagree on 0 and 1, but not on 1 and 2.
        words |= {"1": _LEFT, "2": _RIGHT}
    by_side = np.array([words.get(header_key(text), _UNKNOWN) for text in winners], np.int8)
    by_side[labels.str.contains(r"^\[\[C\]\]$").to_numpy()] = _TIE
    items = read_names(table.stacked(sides))
    whole = match_names(labels, items.names, request.names)
    named = np.where(whole >= 0, whole, match_names(winners, items.names, request.names))[index]
    left, right = items.ids.reshape(2, -1)
    by_name = np.select(
        [(named == left) & (named >= 0), (named == right) & (named >= 0), by_side[index] == _TIE],
        [_LEFT, _RIGHT, _TIE],
    )
    outcome = max((by_name, by_side[index]), key=np.count_nonzero)
    if by_name.all() and by_side[index].all() and (by_name != by_side[index]).any():
        table = table.noting(f"Took {quoted(label)} to name the winning item, and not its side.")
    has_failed = looks_missing(labels) | labels.str.contains(FAILED).to_numpy()
    has_failed |= labels.str.to_lowercase().is_in(["", "fail", "failed"]).to_numpy()
    is_missing = is_declared(labels, request)[index] | (has_failed[index] & (outcome == _UNKNOWN))
    for row in np.flatnonzero((outcome == _UNKNOWN) & ~is_missing)[:1].tolist():
        first, second = (quoted(as_text(table.columns[side])[row]) for side in sides)
        verdict = quoted(labels[int(index[row])])
        raise table.error(
            row,
            f"{verdict} under {quoted(label)} does not say which of {first} and {second} won. Write"
            f" the winner's name, or else left or right; or tie. If it means no verdict, give"
            f" --missing {verdict}.",
        )
    if labels.str.contains("(?i)>>|<<|much|slightly").any():
        table = table.noting("A strong and a slight preference each count as one win.")
    written = labels.gather(np.unique(index[is_missing])).replace("", None).drop_nulls().sort()
    why = " with no verdict" + (f" ({listed(written)})" if len(written) else "")
    return table.without(is_missing, "pair", why), outcome[~is_missing]


def _winner(label: str) -> str:
    """The winner in a verdict such as `[[A>>B]]` or `B is slightly better`; `=` for a tie."""
    label = label.removeprefix("[[").removesuffix("]]")
    if found := _COMPARED.fullmatch(label):
        return {">": found[1], "<": found[3]}.get(found[2][0], "=")
    found = _BETTER.fullmatch(label)
    return found[1] if found else label


def _with_judges_settled(table: Table, roles: Mapping[str, str], request: Request) -> Table:
    """Comparisons often come with no judge, but a header such as `judge_model` may be one."""
    if "judge" in {*roles, *request.columns} or request.several or request.is_truth:
        return table
    for header in table.columns:
        words = re.split(r"[\W_]+", header)
        if (
            header not in roles.values()
            and any(names_role(word, "judge") for word in words)
            and not is_prose(words[-1])
        ):
            raise table.refusal(
                f"it has no judge column. Name it, as in --column judge={quoted(header)}; if one"
                " judge gave all of this, give --column judge= with no header."
            )
    return one_judge(table)
