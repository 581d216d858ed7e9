"""Small codings as plain dictionaries: {document: {judge: set of codes}}."""

from itertools import combinations

import numpy as np
import polars as pl

import rejudge

CODES = "abcde"


def frame(work):
    rows = [
        (document, judge, code)
        for document, codings in work.items()
        for judge, codes in codings.items()
        for code in sorted(codes) or [None]
    ]
    return pl.DataFrame(rows, dict.fromkeys(["document", "judge", "code"], str), orient="row")


def truth_frame(truth):
    return frame({document: {"": codes} for document, codes in truth.items()}).drop("judge")


def written(*documents):
    """From the form "ab|a||-": a letter is a code, and "-" a judge who did not see it."""
    return {
        f"d{number:03}": {
            f"j{judge}": set(codes) for judge, codes in enumerate(text.split("|")) if codes != "-"
        }
        for number, text in enumerate(documents)
    }


def drawn(seed, *, documents=30, judges=4, gaps=0.0, single=False):
    """The work of judges who mostly follow a truth, and that truth."""
    random = np.random.default_rng(seed)

    def fresh():
        if single:
            return {CODES[random.integers(len(CODES))]}
        return {code for code in CODES if random.random() < 0.3}

    def look(true):
        if single:
            return true if random.random() < 0.6 else fresh()
        return true ^ (fresh() & fresh())

    truth = {f"d{number:03}": fresh() for number in range(documents)}
    work = {
        document: {
            f"j{judge}": look(true)
            for judge in range(judges)
            if judge == number % judges or random.random() >= gaps
        }
        for number, (document, true) in enumerate(truth.items())
    }
    return work, truth


def meetings(work):
    """Every two codings of one document."""
    return [pair for codings in work.values() for pair in combinations(codings.values(), 2)]


def analysed(work, truth=None, **options):
    source = frame(work) if isinstance(work, dict) else work
    truth = truth_frame(truth) if isinstance(truth, dict) else truth
    return rejudge.code(source, truth=truth, **{"method": "majority", "quiet": True} | options)


def measure(result, name, code=None):
    rows = result.agreement.filter(pl.col("code").eq_missing(code), measure=name)
    return rows.row(0, named=True)


def value(result, name, code=None):
    return measure(result, name, code)["value"]


def by(table, key):
    return {row[key]: row for row in table.to_dicts()}
