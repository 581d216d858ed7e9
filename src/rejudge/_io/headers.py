"""Which column plays which role."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

from rejudge._io.table import Table
from rejudge._runtime.errors import InputError, listed, quoted

_JUDGE = re.compile(
    r"(?:judge|rater|coder|annotator|worker|reviewer|observer|expert|reader|labell?er|grader"
    r"|marker|assessor).*|.+judge|[jr]\d+"
)


@dataclass(frozen=True)
class _Names:
    """`sure` headers mean the role wherever they stand; `likely` ones only for want of those."""

    sure: tuple[str, ...]
    likely: tuple[str, ...]


def _names(sure: str, likely: str = "") -> _Names:
    return _Names(tuple(sure.split()), tuple(likely.split()))


_ROLES = {
    "question": _names(
        "question query prompt qid", "task topic problem scenario instruction example instance"
    ),
    "document": _names(
        "document doc task",
        "item unit record example instance sample case id subject question image file post tweet"
        " article essay submission project proposal entry paper stimulus patient applicant"
        " target text sentence object",
    ),
    "judge": _names(
        "judge worker performer annotator rater coder assessor respondent participant voter"
        " labeler labeller grader evaluator ranker indexer",
        "judgemodel gradermodel evaluatormodel llmjudge annotatoremail rateremail workeremail"
        " user reviewer analyst expert observer panelist person student subject model llm system"
        " emailaddress email name who",
    ),
    "repeat": _names("repeat repetition replicate rep attempt", "run round pass trial session"),
    "item": _names(
        "item alternative candidate",
        "option object product model system doc document passage response answer name",
    ),
    "rank": _names("rank truerank", "ranking place position order truth gold"),
    "score": _names("score rating points grade relevance", "utility"),
    "rating": _names(
        "rating score",
        "ratings scores grade mark points relevance stars estimate guess value label code answer"
        " response verdict result",
    ),
    "system": _names("system", "item candidate alternative model llm generator"),
    "variable": _names("variable criterion aspect", "criteria dimension metric"),
    "length": _names("length", "answerlength responselength outputlength"),
    "adaptive": _names("adaptive"),
    "filed": _names("filed"),
    "sampled": _names("sampled"),
    "best": _names("best bestitem most", "mostimportant mostpreferred"),
    "worst": _names("worst worstitem least", "leastimportant leastpreferred"),
    "ranking": _names("ranking ordering", "order rankeditems preference preferences list ranked"),
    "shown": _names(
        "shown shownposition positionshown shownorder ordershown displayorder presented"
        " presentedorder presentationorder"
    ),
    "winner": _names("winner chosen preferred better", "candidatechosen winnerid chosenid won"),
    "loser": _names(
        "loser notchosen rejected worse", "candidatenotchosen loserid notchosenid lost"
    ),
    "count": _names("count frequency freq voters ballots"),
    "tie": _names("tie draw istie tied"),
    "left": _names(
        "left itema modela optiona systema",
        "a item1 option1 model1 system1 player1 team1 home first",
    ),
    "right": _names(
        "right itemb modelb optionb systemb",
        "b item2 option2 model2 system2 player2 team2 away second",
    ),
    "label": _names("label", "verdict choice preference result outcome selected answer"),
    "code": _names(
        "code label",
        "codes labels tags categories topics themes classes choices tag category class annotation"
        " annotations answer choice rating score topic theme response",
    ),
    "gold": _names(
        "gold truth groundtruth goldlabel truelabel goldcode truecode goldlabels truelabels gt"
        " ytrue trueclass goldstandard answerkey"
    ),
    "reviews": _names("reviews reviewof"),
    "seconds": _names(
        "seconds secs",
        "durationinseconds durationseconds timeseconds timespent timetaken leadtime"
        " timespentsec timespentseconds durationsec worktimeinseconds elapsed duration",
    ),
    "batch": _names("batch", "wave week"),
    "date": _names("date", "day"),
    "time": _names("timestamp tstamp", "datetime createdat submittedat submittime time"),
    "query": _names("query search", "queries searches"),
}
# `worker_id` is a worker. `code_name` is a code too, but `rank_id` is no rank.
_ENDINGS = ("id", "name", "code", "no", "number")
_NAMED = ("question", "document", "judge", "item", "code", "repeat", "batch", "system", "variable")
_PROSE = re.compile(
    "(?:comment|note|remark|reason|explanation|rationale|description|title|text|memo)s?|url"
)
_COPY = re.compile(r" \(\d+\)$")


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """A header without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header).casefold()) or header


def _spellings(role: str, names: Iterable[str]) -> dict[str, str]:
    """Each spelling, the preferred first, and the name that it spells."""
    endings = ("", *_ENDINGS) if role in _NAMED else ("",)
    return {name + ending: name for name in names for ending in endings}


_SURE = {role: _spellings(role, names.sure) for role, names in _ROLES.items()}
_LIKELY = {role: _spellings(role, names.likely) for role, names in _ROLES.items()}
_KNOWN = {key for table in (_SURE, _LIKELY) for keys in table.values() for key in keys}
# These are too common as answers to mark a row as the header.
_KNOWN -= {"a", "b", "best", "worst", "most", "least", "won", "lost", "value", "mark", "post"}
_KNOWN -= {"home", "away", "entry", "paper", "count", "frequency", "voters", "instruction"}


def is_known(header: str | None) -> bool:
    """Whether this text is a header of some role."""
    return header is not None and len(header) < 40 and header_key(header) in _KNOWN


def names_role(header: str, role: str) -> bool:
    """Whether this header surely means the role."""
    return header_key(header) in _SURE.get(role, (header_key(role),))


def may_name(header: str, role: str) -> bool:
    """Whether this header could mean the role."""
    return names_role(header, role) or header_key(header) in _LIKELY.get(role, ())


def words_of(header: str) -> list[str]:
    """In lower case: `gpt4_finalLabel` has three."""
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", header).lower())


def is_prose(header: str) -> bool:
    """Whether a header says that its column holds comments or the like."""
    return _PROSE.fullmatch(header_key(header)) is not None


def is_answer_text(header: str) -> bool:
    """Whether a header says that its column holds what a system wrote."""
    return header_key(header) in ("response", "answer", "output", "completion", "generation")


def find_header(headers: Collection[str], wanted: str) -> str | None:
    """The header as given, or else in another case or spacing."""
    if wanted in headers:
        return wanted
    return next((header for header in headers if header_key(header) == header_key(wanted)), None)


def find_roles(
    table: Table, roles: Iterable[str], chosen: Mapping[str, str], *, spare: Collection[str] = ()
) -> dict[str, str]:
    """The header of each role that some column plays. Earlier roles get the first pick.

    `chosen` is `--column`. The headers in `spare` hold answers, and play no role unless chosen.
    """
    roles = [role for role in roles if chosen.get(role) != ""]
    taken = {role: find_header(table.columns, header) for role, header in chosen.items() if header}
    found = {role: header for role, header in taken.items() if header and role in roles}
    free: dict[str, list[str]] = {}
    for header in table.columns:
        if header not in taken.values() and header not in spare:
            original = _COPY.sub("", header)
            key = header_key(original if original in table.columns else header)
            free.setdefault(key, []).append(header)
    for search in (_sure_header, _exported_header, _likely_header):
        for role in roles:
            if role not in found and (match := search(table, role, free)) is not None:
                found[role] = match
                free.pop(header_key(match), None)
    return found


def _sure_header(table: Table, role: str, free: Mapping[str, list[str]]) -> str | None:
    spellings = _SURE.get(role, {header_key(role): role})
    keys = [key for key in spellings if key in free]
    if not keys:
        return None
    rivals = free[keys[0]]
    if spellings[keys[0]] != role:
        rivals = rivals + [free[key][0] for key in keys if spellings[key] != spellings[keys[0]]]
    if len(rivals) > 1:
        raise InputError(
            f"{table.name}: the columns {listed(rivals)} could each be the {role}. Say which, as in"
            f" --column {role}={quoted(rivals[0])}."
        )
    return rivals[0]


def _exported_header(table: Table, role: str, free: Mapping[str, list[str]]) -> str | None:
    header = table.roles.get(role)
    return header if header is not None and header_key(header) in free else None


def _likely_header(table: Table, role: str, free: Mapping[str, list[str]]) -> str | None:
    headers = [free[key][0] for key in _LIKELY.get(role, ()) if key in free]
    if table.fields is not None:
        # A survey tool's own `ID` numbers the responses, and is no document.
        headers = [h for h in headers if any(h in field.labels for field in table.fields)]
    if role == "document" and len(headers) > 1 and header_key(headers[0]) == "id":
        # Where judges have rows of their own, an `id` that never recurs only numbers the rows.
        is_long = any(names_role(header, "judge") for header in table.columns)
        if is_long and table.columns[headers[0]].n_unique() == table.height:
            headers.sort(key=lambda header: table.columns[header].n_unique() == table.height)
    return next(iter(headers), None)


def header_of(table: Table, role: str) -> str | None:
    """The first header that surely means the role."""
    return next((header for header in table.columns if names_role(header, role)), None)


def names_a_judge(header: str) -> bool:
    """Whether a header is like `rater1` or `Coder B`."""
    return _JUDGE.fullmatch(header_key(header)) is not None


def is_numbered_judge(header: str) -> bool:
    """Whether it is plainly one of several judges. `R1` may be a rank, and `Marker` a thing."""
    return names_a_judge(header) and re.search(r"\w{3}.*[\d ]", header) is not None


def matching(names: Collection[str], pattern: str) -> list[str]:
    """The one name that this is, or else all that fit it, with `*` standing for any text."""
    if pattern in names or "*" not in pattern:
        found = find_header(names, pattern)
        return [] if found is None else [found]
    glob = re.sub(r"([?\[])", r"[\1]", pattern.casefold())
    return [name for name in names if fnmatchcase(name.casefold(), glob)]


def is_sure(roles: Mapping[str, str], role: str, chosen: Collection[str]) -> bool:
    """Whether a column plays the role because `--column` or its header says so."""
    return role in roles and (role in chosen or names_role(roles[role], role))
