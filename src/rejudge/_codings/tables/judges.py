"""Each judge's quality, and each two judges' agreement."""

from typing import Any

import numpy as np
import polars as pl

from rejudge._codings.accuracy import against_majority, against_truth
from rejudge._codings.agreement.peers import judge_pairs, with_peers
from rejudge._codings.intervals import means
from rejudge._codings.models.rules import RULES
from rejudge._codings.study import Study
from rejudge._codings.tables.columns import Reasons, estimates, notes, rate_reasons
from rejudge._codings.tally import Panel
from rejudge._data.arrays import Bools, run_starts
from rejudge._data.codings import CodeTruth

_Columns = dict[str, Any]
_UNESTIMATED = "The codings hold nothing to estimate a rate from."


def judges_table(study: Study) -> pl.DataFrame:
    """Rates against the truth if there is one, and otherwise the method's estimates of them."""
    codings, agreement, count = study.codings, study.agreement, len(study.codings.judges)
    seen = codings.judge[run_starts(codings.document, codings.judge)[:-1]]
    own = np.bincount(study.first.codings.judge, minlength=count)
    alone = np.bincount(agreement.panel.codings.judge, minlength=count) == 0
    rates, reasons = _rates(study, reviewer=own == 0, alone=alone)
    peers = estimates(with_peers(agreement.panel, agreement.labels.panel, level=study.level))
    selves = estimates(agreement.repeats.by_judge(level=study.level))
    repeated = np.bincount(agreement.repeats.judge, minlength=count)
    unestimated = np.isnan(sum(rates.get(f"estimated_{kind}_rate", 0) for kind in ("hit", "false")))
    note = notes(
        count,
        reasons,
        [(unestimated, _UNESTIMATED)],
        [
            (alone, "Coded no document beside another judge."),
            (np.isnan(peers["peer_consistency"]), "Nobody chose a code on the shared documents."),
        ],
        [
            (repeated == 0, "Repeated no document."),
            (np.isnan(selves["self_consistency"]), "Chose no code on the repeated documents."),
        ],
    )
    return pl.DataFrame(
        {
            "judge": codings.judges,
            "documents": np.bincount(seen, minlength=count),
            **rates,
            **peers,
            **selves,
            "repeated": repeated,
            "reviews": np.bincount(codings.judge[codings.is_review()], minlength=count),
            "codes": means(1.0 * np.diff(codings.start), codings.judge, count),
            "minutes": means(codings.seconds / 60, codings.judge, count),
            "note": note,
        }
    )


def judge_pairs_table(study: Study) -> pl.DataFrame:
    """A row for each two judges who coded the same document."""
    agreement, names = study.agreement, study.codings.judges
    found = judge_pairs(agreement.panel, agreement.labels.panel, level=study.level)
    columns = estimates(found.measures)
    reasons = [
        (np.isnan(columns["consistency"]), "Neither chose any code."),
        (np.isnan(columns["kappa"]), "Both always gave one and the same coding."),
    ]
    return pl.DataFrame(
        {
            "judge": names.gather(found.judge),
            "other_judge": names.gather(found.other),
            "documents": found.documents,
            **columns,
            "note": notes(len(found.judge), reasons),
        }
    )


def _rates(study: Study, *, reviewer: Bools, alone: Bools) -> tuple[_Columns, Reasons]:
    """The columns of rates, and the reasons for the gaps in them."""
    by_rule = study.method in RULES
    estimated = {} if by_rule else dict(study.merge.judges())
    if study.truth is not None:
        observed = _observed(study, study.truth, reviewer)
        reasons = [
            (observed["scored"] == 0, "Coded no document with a truth."),
            *rate_reasons(observed),
            (reviewer, "The rates are those of their reviews."),
        ]
        return observed | {f"estimated_{name}": got for name, got in estimated.items()}, reasons
    if by_rule:
        estimated = estimates(against_majority(study.agreement.panel).by_judge(level=study.level))
    unknown = alone & np.isnan(estimated["hit_rate"])
    return estimated, [
        (unknown, "The rates need other judges or a truth."),
        (np.isnan(estimated["hit_rate"] + estimated["false_rate"]), _UNESTIMATED),
    ]


def _observed(study: Study, truth: CodeTruth, reviewer: Bools) -> _Columns:
    """Someone who only reviewed is scored on their reviews, and anyone else on their own work."""
    codings, marking = study.codings, study.marking
    if reviewer.any():
        work = codings.is_first() | (reviewer[codings.judge] & (codings.repeat == 0))
        marking = against_truth(Panel(codings.take(work)), truth)
    scored = np.bincount(marking.panel.codings.judge, minlength=len(reviewer))
    return {"scored": scored, **estimates(marking.by_judge(level=study.level))}
