"""Accuracy from a verified sample that favours doubtful documents, against that on them all.

About 100 are drawn, three quarters of them from the most doubtful fifth. Give the names of sections
to run only those. The real data is skipped where it is absent.
"""

import sys
from dataclasses import replace

import numpy as np
import polars as pl
from forecasts import holds, real, row, table

import rejudge
from rejudge._codings.accuracy import against_truth, errors_made, score_merge
from rejudge._codings.models.registry import METHODS
from rejudge._codings.read import load_code_truth, load_codings
from rejudge._codings.tally import first_codings
from rejudge._codings.verification import not_random
from rejudge._stats.fitted import FitOptions

CODED = {
    "single": ("dog", "face", "product", "rte", "sp", "web", "zc_us"),
    "llm_labels": ("css_stance", "framing"),
    "codings": ("chexpert", "chexpert_models", "ecg"),
}


def chances(doubt):
    """By unit. Ties in doubt are broken at random."""
    order = np.lexsort((np.random.default_rng(0).random(len(doubt)), -doubt))
    hard = np.argsort(order) < len(doubt) / 5
    return np.where(hard, min(75 / hard.sum(), 1), 25 / (~hard).sum())


def coded_sets():
    """The name, codings, truth and default merge of each, with its documents' chances."""
    for kind, names in CODED.items():
        for name, codings, truth in real(kind, names):
            codings = load_codings(codings.join(truth, "document", "semi"))
            merge = METHODS["hierarchical"].fit(codings, FitOptions())
            truth = load_code_truth(truth, codings)
            yield name, codings, truth, merge, chances(merge.expected_errors())


def drawn(truth, chance, seed):
    known = truth.known & (np.random.default_rng(seed).random(len(chance)) < chance)
    return replace(truth, known=known, sampled=chance)


def codings(runs=400):
    """The merged answer's F1, which for labels is its accuracy, and the judges' hit rate."""
    table("Data", "F1", "Unweighted", "Weighted", "Holds", "Hit rate holds", "Top 50 found out")
    for name, coded, truth, merge, chance in coded_sets():
        panel = first_codings(coded)

        def measured(known, coded=coded, merge=merge, panel=panel):
            f1 = score_merge(merge, known, single=coded.single)["f1"]
            return f1, against_truth(panel, known).overall()["hit_rate"]

        wanted, found = [each.value[0] for each in measured(truth)], []
        for seed in range(runs):
            sample = drawn(truth, chance, seed)
            estimates = measured(sample)
            ends = [each.interval(0.95) for each in estimates]
            held = [lo[0] <= value <= hi[0] for (lo, hi), value in zip(ends, wanted, strict=True)]
            plain = score_merge(merge, replace(sample, sampled=None), single=coded.single)["f1"]
            found.append([plain.value[0], estimates[0].value[0], *held])
        doubt = merge.expected_errors()
        top = replace(truth, known=np.argsort(np.argsort(-doubt, kind="stable")) < 50)
        row(name, wanted[0], *np.mean(found, axis=0), bool(not_random(coded, top, doubt)))


def learning(runs=5):
    """Errors for each document that was not verified."""
    table("Without --learn", "With it", "Ignoring the chances")
    found = []
    for _, coded, truth, merge, chance in coded_sets():
        for sample in (drawn(truth, chance, seed) for seed in range(runs)):
            merges = merge, *merge.taught([sample, replace(sample, sampled=None)])
            errors = (errors_made(each, truth, single=coded.single) for each in merges)
            found.append([np.nanmean(each[~sample.known]) for each in errors])
    if found:
        row(*np.mean(found, axis=0))


def simulated(runs=150, units=500):
    """Three judges, who are four times as noisy on some units as on others."""
    rng = np.random.default_rng(0)
    true, noise = rng.normal(size=(units, 4)), 0.25 * 4 ** rng.random((units, 1, 1))
    seen = true[:, None] + 0.2 * rng.normal(size=(units, 1, 4))
    seen = seen + noise * rng.normal(size=(units, 3, 4))
    chance = chances(seen.std(axis=1).mean(axis=1))

    def tidy(values, columns):
        cells = [*np.indices(values.shape).reshape(values.ndim, -1), values.ravel()]
        return pl.DataFrame(dict(zip(columns.split(), cells, strict=True)))

    def ranked(truth):
        judged = tidy(seen, "question judge item score")
        return rejudge.rank(
            judged, truth=truth, method="borda", compare="none", quiet=True
        ).accuracy

    def rated(truth):
        judged = tidy(seen[:, :, 0], "document judge rating")
        return rejudge.rate(judged, truth=truth, quiet=True).scores

    table("Measure", "On them all", "Unweighted", "Weighted", "Holds")
    for measure, scored, truth in (
        ("share", ranked, tidy(true, "question item score")),
        ("rmse", rated, tidy(true[:, 0], "document rating")),
    ):
        unit, wanted, found = truth[:, 0], scored(truth)[measure][0], []
        for _ in range(runs):
            kept = rng.random(units) < chance
            sample = truth.with_columns(sampled=chance[unit]).filter(kept[unit])
            own = scored(sample).row(0, named=True)
            plain = scored(sample.drop("sampled"))[measure][0]
            found.append([plain, own[measure], holds(own, measure, wanted)])
        row(measure, wanted, *np.mean(found, axis=0))


if __name__ == "__main__":
    for section in (codings, learning, simulated):
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n{section.__doc__}")
            section()
