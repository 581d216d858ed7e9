"""Whether a source holds rankings or codings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rejudge._io.encoding.rankings import encode_rankings
from rejudge._io.files.sources import Input
from rejudge._io.judgments import read_judgments
from rejudge._io.request import UNITS, Kind, OtherKindError, ReadOptions, request_for
from rejudge._io.tidy import Tidy
from rejudge._runtime.errors import InputError

_ROWS_TRIED = 5000


def kind_of(inputs: Sequence[Input], reading: ReadOptions) -> Kind:
    """Try the first rows as each kind. Lists that fit both are rankings if they name every item."""
    found: dict[Kind, list[Tidy]] = {}
    refusals: dict[Kind, InputError] = {}
    for kind in UNITS:
        try:
            request = replace(request_for(kind, reading), most_rows=_ROWS_TRIED)
            found[kind] = read_judgments(inputs, request)
        except InputError as refusal:
            refusals[kind] = refusal
        if kind in found and found[kind][0].layout in ("long", "pairs"):
            return kind
    if "rankings" in found and not ("codings" in found and found["codings"][0].names_documents):
        is_doubtful = "codings" in found or found["rankings"][0].is_survey
        if not is_doubtful or _are_whole_orders(found["rankings"]):
            return "rankings"
    if "codings" in found:
        return "codings"
    telling = {str(one) for one in refusals.values() if not isinstance(one, OtherKindError)}
    if len(telling) == 1:
        raise InputError(telling.pop())
    raise InputError(
        f"Neither rankings nor codings could be read.\nAs rankings: {refusals['rankings']}\n"
        f"As codings: {refusals['codings']}"
    )


def _are_whole_orders(parts: Sequence[Tidy]) -> bool:
    if "list" not in parts[0].layout:
        return True
    rankings = encode_rankings(parts, unranked="unseen")
    sizes = np.diff(rankings.start)
    is_whole = (sizes == np.diff(rankings.slot_start)[rankings.question]) & (sizes > 1)
    return bool(is_whole.all() and not rankings.below.any())
