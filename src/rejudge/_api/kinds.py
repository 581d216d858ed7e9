"""The kinds of judgment, each registered here. A kind's code is imported when it is first used."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, Unpack

from rejudge._io.files.sources import Source, inputs_of
from rejudge._io.load import Claim, Loaded, Reader, read_judgments
from rejudge._io.request import Kind, OtherKindError, ReadOptions, request_for
from rejudge._runtime.errors import InputError

_ROWS_TRIED = 5000


@dataclass(frozen=True)
class JudgmentKind:
    """`functions` gives, for each job, where the kind's function for it is: `module:name`."""

    name: Kind
    command: str
    functions: Mapping[str, str]

    def __getitem__(self, job: str) -> Any:
        return resolve_name(f"rejudge.{self.functions[job]}")


KINDS: dict[str, JudgmentKind] = {
    kind.name: kind
    for kind in (
        JudgmentKind(
            "rankings",
            "rank",
            {
                "reader": "_rankings.read:READER",
                "read": "_api.read:read_rankings",
                "load": "_rankings.read:load_rankings",
                "load_truth": "_rankings.read:load_rank_truth",
                "simulator": "_api.simulate:RANKINGS",
            },
        ),
        JudgmentKind(
            "codings",
            "code",
            {
                "reader": "_codings.read:READER",
                "read": "_api.read:read_codings",
                "load": "_codings.read:load_codings",
                "load_truth": "_codings.read:load_code_truth",
                "simulator": "_api.simulate:CODINGS",
            },
        ),
        JudgmentKind(
            "ratings",
            "rate",
            {
                "reader": "_ratings.read:READER",
                "read": "_api.read:read_ratings",
                "load": "_ratings.read:load_ratings",
                "load_truth": "_ratings.read:load_rating_truth",
                "simulator": "_api.simulate:RATINGS",
            },
        ),
    )
}


def judgment_kind(source: Source, **reading: Unpack[ReadOptions]) -> Kind:
    """Which kind a source holds: its first rows are tried as each, and the best claim wins."""
    if isinstance(source, Loaded):
        return source._request.kind
    inputs = inputs_of(source, "The data")[:2]
    claims: dict[Kind, int] = {}
    refusals: dict[Kind, InputError] = {}
    for kind in KINDS.values():
        reader: Reader = kind["reader"]
        request = replace(request_for(kind.name, reading), most_rows=_ROWS_TRIED)
        try:
            claims[kind.name] = reader.claim(read_judgments(inputs, reader, request), request)
        except InputError as refusal:
            refusals[kind.name] = refusal
        if Claim.CERTAIN in claims.values():
            break
    for one in inputs:
        one.hold_for_next_reading()
    best = max(claims, key=claims.__getitem__, default=None)
    if best is not None and claims[best] > Claim.ON_REQUEST:
        return best
    telling = {
        kind: str(one) for kind, one in refusals.items() if not isinstance(one, OtherKindError)
    }
    if len(set(telling.values())) == 1 and best is None:
        raise InputError(next(iter(telling.values())))
    lines = [f"As {kind}: {problem}" for kind, problem in telling.items()]
    lines += [f"As {kind}: it can be read. Give --as {kind}." for kind in claims]
    raise InputError("\n".join(["It is not plain which kind of judgment this holds.", *lines]))
