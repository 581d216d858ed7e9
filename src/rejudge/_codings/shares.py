"""How common each code is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from rejudge._codings.accuracy import credit
from rejudge._codings.study import CodedVariable
from rejudge._stats.estimate import Estimate
from rejudge._stats.ratios import proportion, ratio
from rejudge._stats.sums import totals
from rejudge._stats.tables import Columns


@dataclass(frozen=True)
class ShareAnalysis:
    """What this adds to a variable's analysis. Tables and warnings are built when asked for."""

    tables: Mapping[str, Callable[[], Columns]]
    warnings: Callable[[], tuple[str, ...]] = tuple
    diagnostics: Mapping[str, Any] = field(default_factory=dict)


def analyse_shares(study: CodedVariable) -> ShareAnalysis:
    """The table `shares`."""
    return ShareAnalysis({"shares": partial(_shares_table, study)})


def _shares_table(study: CodedVariable) -> Columns:
    judged = _judged_shares(study)
    return {"code": study.code_names, "share": judged, "judged_share": judged.value}


def _judged_shares(study: CodedVariable) -> Estimate:
    """By code: the share of documents whose merged answer holds it, with those as the sample."""
    merge, codes = study.merge, len(study.code_names)
    code, held = merge.code[merge.selected], credit(merge, single=study.codings.single)
    without = len(study.codings.documents) - totals(held > 0, code, codes)
    return proportion(ratio(held, np.ones(len(held)), code, codes, unlisted=(without, without)))
