"""Checking the study's truth at the start, long before a report needs it."""

from collections.abc import Iterable

import polars as pl

from rejudge._io.cells.names import match_names
from rejudge._runtime.errors import InputError, listed
from rejudge._studies.settings import key_error
from rejudge._studies.study import Study
from rejudge._studies.tables import without_options


def check_truth(study: Study) -> list[str]:
    """Refuse a truth that cannot serve. Returns a warning about any names that are strange."""
    path = study.settings.truth
    if path is None:
        return []
    try:
        subjects, names = study.read_truth(path)
    except InputError as error:
        problem = f"names a file that cannot be used. {without_options(str(error))}"
        raise key_error(study.path, "truth", problem) from error
    strange = _unknown(subjects, study.subjects)
    if len(strange) == len(subjects):
        if len(subjects) > 1 or len(study.subjects) > 1:  # a lone order needs no question's name
            raise key_error(
                study.path,
                "truth",
                f"names a file about {listed(strange)}, while the study has "
                f"{listed(study.subjects)}. Use the same names in both.",
            )
        strange = []
    items = {item for question in study.questions.values() for item in question.items}
    strange += _unknown(names, [*items, *study.codebook])
    return [f"{path} has {listed(strange)}, which the study does not."] if strange else []


def _unknown(names: pl.Series, known: Iterable[str]) -> list[str]:
    known = pl.Series(list(known), dtype=pl.String)
    if names.is_empty() or known.is_empty():
        return names.to_list()
    return names.filter(match_names(names, known) < 0).to_list()
