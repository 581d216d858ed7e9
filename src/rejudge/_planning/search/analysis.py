"""The tables of `rejudge search`."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from rejudge._codings.modes import Mode, Trial
from rejudge._codings.tally import unchosen
from rejudge._codings.verification import not_random
from rejudge._data.analysis import Analysis, Tables
from rejudge._data.arrays import Floats, Ints
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._planning.search.dependence import FileErrors
from rejudge._planning.search.expectation import ErrorModel, expect
from rejudge._planning.search.experiment import Scorer, least_squares_line, modelled
from rejudge._planning.search.files import mode_files
from rejudge._planning.search.retrieval import CORRECT, MISSED, retrieve
from rejudge._planning.search.searches import Searches, drawn_searches
from rejudge._runtime.errors import InputError, counted, listed
from rejudge._runtime.progress import progress
from rejudge._stats.tables import table

_NO_RELEVANT = "No document with a truth meets the search, so recall is undefined."
_NO_SETS = "No document has so many true codes."
_UNTESTED = "Too few documents with two true codes, or too few misses among them, for a test."


def analyse(
    codings: CodingArrays,
    truth: CodeTruth,
    given: Searches | None,
    *,
    documents: int | None,
    seed: int,
    level: float,
) -> Analysis:
    """Run the user's searches, or else drawn ones, on the file of every mode."""
    codings = unchosen(codings)
    reason = not_random(codings, truth)
    for_searches, for_teams = np.random.SeedSequence(seed).spawn(2)
    drawn = drawn_searches(truth, np.random.default_rng(for_searches))
    searches = given or drawn
    if searches is None:
        raise InputError("No document has a true code to draw searches from. Give --queries.")
    collection = documents or (int(truth.known.sum()) if reason else len(codings.documents))
    experiment = _Experiment(
        Trial(codings.take(truth.known[codings.document]), truth),
        truth,
        searches,
        drawn if given else None,
        collection,
        level,
        for_teams,
    )
    names = ["retrieval", "rates", "searches", "joint", "independence"]
    names += ["comparison"] * (experiment.drawn is not None)
    return Analysis(
        Tables({name: partial(experiment.table, name) for name in names}),
        settings={"documents": collection, "queries": "given" if given else "drawn"},
        warnings=(f"These results are for the verified documents alone. {reason}",)
        if reason
        else (),
        diagnostics={
            "documents_coded": len(codings.documents),
            "documents_with_truth": int(truth.known.sum()),
            "searches": int(searches.times.sum()),
        },
        late_warnings=experiment.warnings,
    )


@dataclass(frozen=True, eq=False)
class _Experiment:
    """`drawn` is set only where there are given searches to compare them with."""

    trial: Trial
    truth: CodeTruth
    searches: Searches
    drawn: Searches | None
    collection: int
    level: float
    teams: np.random.SeedSequence

    def table(self, name: str) -> pl.DataFrame:
        frames = [
            table(columns, self.level).select(pl.lit(mode.name).alias("mode"), pl.all())
            for mode, columns in self._results[name].items()
        ]
        if name == "searches":
            frames = [frame.insert_column(1, self.searches.text) for frame in frames]
        frame = pl.concat(frames)
        column, reason = {
            "joint": ("probability", _NO_SETS),
            "independence": ("p_value", _UNTESTED),
            "comparison": ("difference", _NO_RELEVANT),
        }.get(name, ("recall", _NO_RELEVANT))
        return frame.with_columns(note=pl.when(pl.col(column).is_null()).then(pl.lit(reason)))

    def warnings(self) -> tuple[str, ...]:
        searches, found = self.searches, []
        widest = max(self._results["rates"].items(), key=lambda item: item[1]["documents"][0])[0]
        sample = int(self._results["rates"][widest]["documents"][0])
        by_search = self._results["searches"][widest]
        relevant = by_search["correct"] + by_search["missed"]
        if (relevant == 0).any():
            found.append(
                f"{counted(int((relevant == 0).sum()), 'search matches', 'searches match')} no"
                " document with a truth, and so can find only wrong ones:"
                f" {listed(searches.text.filter(relevant == 0), most=3)}."
            )
        fewer = [m.name for m, row in self._results["rates"].items() if row["documents"] < sample]
        if fewer:
            found.append(
                f"Only some documents allow {listed(fewer)}, so modes are compared on different"
                " documents. The table rates gives each mode's number."
            )
        return tuple(found)

    @cached_property
    def _results(self) -> dict[str, dict[Mode, dict[str, Any]]]:
        """By table and mode. Each file is dropped once it has been searched."""
        results: dict[str, dict[Mode, dict[str, Any]]] = defaultdict(dict)
        models: dict[bytes, dict[Mode, list[ErrorModel]]] = defaultdict(dict)
        relevant: dict[Mode, Floats] = {}
        modes, asked = self.trial.modes(), self.searches.asked
        files = mode_files(self.trial.codings, modes, np.random.default_rng(self.teams))
        with progress("Searching each mode's file", len(modes)) as update:
            for mode, file in files:
                errors = FileErrors(file, self.truth)
                relevant[mode] = self._observe(mode, errors, results)
                covered = file.documents.astype(np.int64).tobytes()
                models[covered][mode] = [errors.independent(asked), errors.dependent(asked)]
                update(len(relevant))
        # Modes that cover the same documents share the costly part of the forecast.
        for covered, alike in models.items():
            documents = np.frombuffer(covered, dtype=np.int64)
            every = [model for pair in alike.values() for model in pair]
            expected = expect(every, self.truth, documents, self.searches)
            for mode, pair in zip(alike, np.split(expected, len(alike)), strict=True):
                self._forecast(mode, pair, relevant[mode], documents, results)
        return results

    def _observe(
        self, mode: Mode, errors: FileErrors, results: dict[str, dict[Mode, dict[str, Any]]]
    ) -> Floats:
        """Record what the searches find, and return each one's number of relevant documents."""
        hit_judges, false_judges, *_ = self.trial.variation(mode)
        scorer = Scorer(self.collection, errors, hit_judges, false_judges, self._own(errors))
        searches = self.searches
        found = retrieve(errors.file, self.truth, searches)
        by_length = scorer.by_length(found, searches)
        recall = by_length["recall"].value
        intercept, factor = least_squares_line(searches.lengths, recall, searches.total())
        by_length["recall_line"] = np.minimum(intercept * factor**searches.lengths, 1.0)
        results["retrieval"][mode] = by_length
        results["searches"][mode] = {
            "codes": searches.length,
            "searches": searches.times.astype(np.int64),
            **scorer.by_search(found),
        }
        results["rates"][mode] = self._rates(mode, errors, scorer.overall(found, searches))
        results["joint"][mode] = scorer.joint()
        pairs = errors.joint(2).value[0]
        dependence = {
            "pair_recall": pairs,
            "pair_recall_independent": errors.pairs_if_independent,
            "correlation": np.nan if np.isnan(pairs) else errors.correlation,
            "p_value": errors.p_value(),
            "line_intercept": intercept,
            "line_factor": factor,
        }
        results["independence"][mode] = {key: np.array([x]) for key, x in dependence.items()}
        if self.drawn is not None:
            other = retrieve(errors.file, self.truth, self.drawn)
            results["comparison"][mode] = scorer.comparison((found, searches), (other, self.drawn))
        return found.by_search[:, CORRECT] + found.by_search[:, MISSED]

    def _own(self, errors: FileErrors) -> float:
        """What the document that a search was drawn from adds to its matches, on average."""
        return float(self.searches.drawn * (errors.weight**2).sum() / self.truth.known.sum())

    def _rates(self, mode: Mode, errors: FileErrors, overall: dict[str, Any]) -> dict[str, Any]:
        """A row that `rejudge plan --rates` can read."""
        estimates = self.trial.estimates(mode)
        columns: dict[str, Any] = {"documents": np.array([len(errors.file.documents)])}
        for name in ("minutes", "hit_rate", "false_rate"):
            columns[name] = estimates[name]
        for name, values in overall.items():
            renamed = name.replace("missed", "missed_per_search")
            renamed = renamed.replace("false_drops", "false_per_search")
            columns[renamed.replace("correct", "correct_per_search")] = values
        return columns

    def _forecast(
        self,
        mode: Mode,
        expected: Floats,
        relevant: Floats,
        documents: Ints,
        results: dict[str, dict[Mode, dict[str, Any]]],
    ) -> None:
        searches, scale = self.searches, self.collection / len(documents)
        results["searches"][mode] |= modelled(expected, relevant, scale)
        runs = searches.total()
        means = np.apply_along_axis(searches.total, 1, expected) / runs[:, None]
        results["retrieval"][mode] |= modelled(means, searches.total(relevant) / runs, scale)
