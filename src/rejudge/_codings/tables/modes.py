"""King's Tables 1 to 4: every mode's hit rate, false rate, codes and minutes."""

from collections.abc import Mapping
from itertools import product

import numpy as np
import polars as pl

from rejudge._codings.modes import Mode, Trial
from rejudge._codings.study import Study
from rejudge._codings.tables.columns import notes, rate_reasons, stacked
from rejudge._data.arrays import Bools

_MOST_JUDGES = 10


def modes_table(study: Study) -> pl.DataFrame:
    """For all judges together."""
    trial = Trial(study.codings, study.truth)
    return _rows(trial, trial.modes(_MOST_JUDGES), study.level)


def groups_table(study: Study, attributes: Mapping[str, Mapping[str, Bools]]) -> pl.DataFrame:
    """For each group of analysts, of reviewers, and of both. A null group stands for everyone."""
    codings = study.codings
    reviews = np.bincount(codings.judge[codings.is_review()], minlength=len(codings.judges)) > 0
    frames = [_labelled(_rows(Trial(codings), [], study.level), None, None, None)]
    for attribute, groups in attributes.items():
        reviewing = [name for name, members in groups.items() if (members & reviews).any()]
        for reviewers, analysts in product([None, *reviewing], [None, *groups]):
            if analysts is None and reviewers is None:
                continue
            members = (None if name is None else groups[name] for name in (analysts, reviewers))
            trial = Trial(codings, study.truth, *members)
            modes = trial.modes() if reviewers is None else trial.reviewed_modes()
            rows = _rows(trial, modes, study.level)
            frames.append(_labelled(rows, attribute, analysts, reviewers))
    return pl.concat(frames)


def _labelled(
    rows: pl.DataFrame, attribute: str | None, analysts: str | None, reviewers: str | None
) -> pl.DataFrame:
    labels = {"attribute": attribute, "analysts": analysts, "reviewers": reviewers}
    named = rows.with_columns(**{name: pl.lit(text, pl.String) for name, text in labels.items()})
    return named.select(*labels, *rows.columns)


def _rows(trial: Trial, modes: list[Mode], level: float) -> pl.DataFrame:
    rows = [trial.estimates(mode, level=level) for mode in modes]
    columns = stacked(rows, ("hit_rate", "false_rate", "codes", "minutes"))
    documents, fewest = np.array([trial.sample(mode) for mode in modes], np.int64).reshape(-1, 2).T
    note = notes(
        len(modes),
        [(trial.truth is None, "The rates need a truth."), *rate_reasons(columns)],
        [
            (np.isnan(columns["minutes"]), "No times were recorded."),
            (np.isnan(columns["minutes_low"]), "Only one document was timed."),
        ],
        [
            (documents < 2, "One document shows no variation."),
            (fewest < 2, "The intervals hold for this one person, not for others like them."),
        ],
    )
    return pl.DataFrame(
        {
            "mode": pl.Series([mode.name for mode in modes], dtype=pl.String),
            "people": np.array([mode.judges + mode.reviewed for mode in modes], dtype=np.int64),
            "documents": documents,
            **columns,
            "note": note,
        }
    )
