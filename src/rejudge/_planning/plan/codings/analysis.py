"""A plan from a pilot of codings."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rejudge._codings.accuracy import documents_to_verify
from rejudge._codings.modes import MOST_JUDGES, Mode, Trial, voting_modes
from rejudge._codings.tally import unchosen
from rejudge._data.analysis import Analysis
from rejudge._data.arrays import Floats, Ints
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._planning.plan.codings.forecast import Forecast, forecast
from rejudge._planning.plan.codings.imputation import imputed_truths
from rejudge._planning.plan.decision import Outlook, decide, finished, summarised
from rejudge._planning.plan.sampling import minutes_each
from rejudge._planning.plan.terms import PlanOptions, PlanTerms
from rejudge._planning.search.searches import Searches
from rejudge._runtime.errors import InputError, counted, listed
from rejudge._runtime.tasks import run_tasks
from rejudge._stats.sums import divide

_DRAWS = 2_400
_FEWEST_TRUE_CODES = 30
_UNTRIED = "The pilot had fewer judges a document, so this rests on the model."


def plan_from_codings(
    codings: CodingArrays, truth: CodeTruth | None, options: PlanOptions
) -> Analysis:
    """Every mode's rates and costs over the whole job, and the choice among them."""
    codings, searches = unchosen(codings), options.searches
    quality = _quality(codings, options.quality)
    one_answer = quality == "accuracy"
    terms = replace(options.terms, documents=options.terms.documents or len(codings.documents))
    for_truths, for_rates, for_minutes = np.random.SeedSequence(options.seed).spawn(3)
    _check(codings, truth, terms)
    if searches is not None and terms.searches is None:
        terms.refuse(
            ("miss_cost", "false_cost"), "with --queries needs --searches: how many will be run."
        )
    truths = [truth] if truth else imputed_truths(codings, for_truths, opinion=options.opinion)
    trial = Trial(codings, truths[0])
    modes = _modes(trial, terms, one_answer=one_answer)
    minutes = _minutes(codings, modes, terms, np.random.default_rng(for_minutes))
    rates = _forecast(codings, truths, modes, searches, for_rates, one_answer=one_answer)
    if searches is None and not any(np.bincount(t.code).max(initial=0) > 1 for t in truths):
        rates = _without_searches(rates, terms)
    measures = _measures(rates, minutes, terms)
    if one_answer:
        measures = {"accuracy": rates.hit_rate} | measures
    outlook = _outlook(modes, rates, minutes, measures[quality], terms)
    decision = decide(outlook, terms)
    most_judges = int(_judges(codings)[truths[0].known].max())
    columns = {"mode": outlook.names} | {name: summarised(each) for name, each in measures.items()}
    untried = [_UNTRIED if mode.judges > most_judges else None for mode in modes]
    facts: dict[str, Any] = {
        "documents_coded": len(codings.documents),
        "documents_with_truth": 0 if truth is None else int(truth.known.sum()),
        "judges": len(codings.judges),
        "most_judges": most_judges,
        "documents_to_verify": None if truth or options.opinion else _to_verify(codings, options),
    }
    return Analysis(
        finished(decision.tables(columns, options.level, untried)),
        settings={
            "as": "codings",
            "quality": quality,
            "opinion": options.opinion,
            "queries": "drawn" if searches is None else "given",
            **terms.given(),
        },
        warnings=(*_cautions(trial, modes, facts), *decision.warnings),
        diagnostics=facts | decision.facts,
    )


def _judges(codings: CodingArrays) -> Ints:
    """By document: its independent codings."""
    return np.bincount(codings.document[codings.is_first()], minlength=len(codings.documents))


def _check(codings: CodingArrays, truth: CodeTruth | None, terms: PlanTerms) -> None:
    terms.refuse(("recruit_cost",), "applies to a pilot of rankings or ratings. Leave it out.")
    if terms.target is not None and terms.target > 1:
        raise InputError(f"--target is {terms.target:g}. Give a share up to 1, such as 0.95.")
    if (terms.max_judges or 0) > MOST_JUDGES:
        raise InputError(
            f"--max-judges is {terms.max_judges}. Codings are forecast for 1 to {MOST_JUDGES}."
        )
    if terms.review_minutes is not None and not codings.is_review().any():
        raise InputError("--review-minutes needs a pilot with reviews. Leave it out.")
    if truth is not None and len(truth.code) == 0:
        raise InputError(
            "--truth gives no coded document a code, so no hit rate can be measured. Verify some"
            " documents that have codes."
        )
    if (
        truth is None
        and not (_judges(codings)[codings.document] > 1)[
            codings.is_first() & (np.diff(codings.start) > 0)
        ].any()
    ):
        raise InputError(
            "No document with a code had two judges, so nothing shows how well it was coded. Give"
            " --truth, or have a second judge code some documents."
        )


def _modes(trial: Trial, terms: PlanTerms, *, one_answer: bool) -> list[Mode]:
    """The fewest people first. A reviewer's work cannot be forecast unless it was fairly tried."""
    most = terms.max_judges or MOST_JUDGES
    reviewed = [m for m in trial.reviewed_modes() if m.judges <= most and not trial.is_lopsided(m)]
    voting = voting_modes(most)
    if one_answer:
        voting = [mode for mode in voting if mode.name.startswith(("single", "majority"))]
    return sorted(voting + reviewed, key=_people)


def _people(mode: Mode) -> int:
    return mode.judges + mode.reviewed


def _minutes(
    codings: CodingArrays, modes: list[Mode], terms: PlanTerms, rng: np.random.Generator
) -> Floats:
    """By draw and mode: the minutes of everyone who works on one document."""

    def each(work: Ints, given: float | None, who: str, option: str) -> Floats:
        timed = codings.seconds[work], codings.document[work], codings.judge[work]
        minutes = minutes_each(*timed, given=given, draws=_DRAWS, rng=rng)
        terms.check_timed(minutes, who, option)
        return minutes

    analyst = each(np.flatnonzero(codings.is_first()), terms.minutes, "a coding", "--minutes")
    minutes = np.outer(analyst, [mode.judges for mode in modes])
    for place, mode in enumerate(modes):
        if mode.reviewed:
            reviews = np.flatnonzero(np.diff(codings.review_start) == mode.judges)
            minutes[:, place] += each(reviews, terms.review_minutes, "a review", "--review-minutes")
    return minutes


def _forecast(
    codings: CodingArrays,
    truths: list[CodeTruth],
    modes: list[Mode],
    searches: Searches | None,
    seed: np.random.SeedSequence,
    *,
    one_answer: bool,
) -> Forecast:
    """Several truths share the draws, and the best estimate is the mean of theirs."""
    if len(truths) == 1:
        return forecast(codings, modes, searches, _DRAWS, (truths[0], seed), one_answer=one_answer)
    pilot = codings.take(truths[0].known[codings.document])
    under = partial(forecast, pilot, modes, searches, _DRAWS // len(truths), one_answer=one_answer)
    cases = zip(truths, seed.spawn(len(truths)), strict=True)
    each = np.array(run_tasks(under, cases, label="Forecasting"))
    return Forecast(*np.concatenate([each[:, :, :1].mean(axis=0), *each[:, :, 1:]], axis=1))


def _without_searches(rates: Forecast, terms: PlanTerms) -> Forecast:
    """A search drawn from one document must be able to find another."""
    terms.refuse(
        ("searches",),
        "cannot be forecast, since no code is true of two documents in the pilot. Verify more"
        " documents, or give --queries.",
    )
    unknown = np.full_like(rates.missed_per_search, np.nan)
    return rates._replace(missed_per_search=unknown, false_per_search=unknown)


def _measures(rates: Forecast, minutes: Floats, terms: PlanTerms) -> dict[str, Floats]:
    found = 2 * rates.found_codes
    measures = {
        "hit_rate": rates.hit_rate,
        "false_rate": rates.false_rate,
        "f1": np.nan_to_num(divide(found, found + rates.missed_codes + rates.false_codes)),
        "missed_codes": rates.missed_codes,
        "false_codes": rates.false_codes,
        "missed_per_search": rates.missed_per_search * (terms.documents or 0),
        "false_per_search": rates.false_per_search * (terms.documents or 0),
    }
    return measures | {"minutes": minutes}


def _outlook(
    modes: list[Mode], rates: Forecast, minutes: Floats, quality: Floats, terms: PlanTerms
) -> Outlook:
    """With `searches`, the priced errors are theirs; otherwise they are the codes themselves."""
    documents = terms.documents or 0
    judgments = documents * np.array([float(_people(mode)) for mode in modes])
    missed, false = rates.missed_codes, rates.false_codes
    if terms.searches is not None:
        missed = terms.searches * rates.missed_per_search
        false = terms.searches * rates.false_per_search
    return Outlook(
        names=[mode.name for mode in modes],
        judgments=judgments,
        minutes=minutes,
        labour=terms.labour(judgments, documents * minutes),
        loss=1 - quality,
        limit=None if terms.target is None else 1 - terms.target,
        missed=documents * missed,
        false=documents * false,
    )


def _to_verify(codings: CodingArrays, options: PlanOptions) -> int:
    codes = len(codings.code) / len(codings.judge)
    return documents_to_verify(codes, len(codings.documents), level=options.level)


def _quality(codings: CodingArrays, wanted: str | None) -> str:
    if wanted == "accuracy" and not codings.single:
        raise InputError(
            "--quality accuracy applies to single labels, and these codings are sets of codes."
            " Choose hit_rate or f1."
        )
    return wanted or ("accuracy" if codings.single else "hit_rate")


def _cautions(trial: Trial, modes: list[Mode], facts: dict[str, int | None]) -> list[str]:
    assert trial.truth is not None
    found = []
    if facts["documents_to_verify"]:
        found.append(
            "There is no truth, and mistakes that all judges share, such as codes that every judge"
            " missed, are invisible. The forecast allows for them by assumption, not"
            f" by measurement. Verify {counted(facts['documents_to_verify'], 'random document')}"
            " and give them with --truth."
        )
    elif facts["documents_with_truth"] and len(trial.truth.code) < _FEWEST_TRUE_CODES:
        found.append(
            f"The truth holds only {counted(len(trial.truth.code), 'code')}, so the forecasts are"
            " rough. Verify more documents."
        )
    if facts["most_judges"] == 1 and len(modes) > 1:
        found.append(
            "No verified document had two judges, so how far judges miss the same codes is assumed,"
            " not measured. Have a second judge code them."
        )
    if unfair := [mode.name for mode in trial.reviewed_modes() if trial.is_lopsided(mode)]:
        found.append(
            f"The plan leaves out {listed(unfair)}: the reviewed documents differ from the rest in"
            " how much the judges disagree. Have a random sample reviewed, to compare it."
        )
    return found
