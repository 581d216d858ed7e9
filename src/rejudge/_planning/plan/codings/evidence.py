"""A pilot of codings beside a truth, reduced to a few sums for each unit of documents."""

from dataclasses import dataclass

import numpy as np

from rejudge._codings.modes import Mode
from rejudge._codings.tally import Panel, is_true
from rejudge._data.arrays import Bools, Floats, Ints, owners
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._planning.plan.codings.votes import count_patterns
from rejudge._stats.sums import divide, totals

# The kinds of cell: true and other codes, then the same weighted by how often they are asked for.
TRUE, FALSE, ASKED_TRUE, ASKED_FALSE = range(4)

# Before the data, the spread of judges' log odds is exponential with this mean. Two judges say
# little about it, and none of it can be had from one.
_PRIOR_SPREAD = 0.4
_SPREADS = np.geomspace(0.005, 3.0, 60)


@dataclass(frozen=True, eq=False)
class JudgeSpread:
    """posterior: of each of `_SPREADS`; judges: their effective number."""

    posterior: Floats
    judges: float

    def shifts(self, count: int, rng: np.random.Generator) -> Floats:
        """Draws of the gap, in log odds, between all such judges and the pilot's."""
        spread = rng.choice(_SPREADS, count, p=self.posterior)
        gaps: Floats = spread / np.sqrt(self.judges) * rng.standard_normal(count)
        return gaps


@dataclass(frozen=True, eq=False)
class MarkedCells:
    """Every code of a document that is true or that someone chose."""

    document: Ints
    code: Ints
    votes: Ints
    true: Bools

    @classmethod
    def of(cls, panel: Panel, truth: CodeTruth) -> "MarkedCells":
        """The cells of the documents that the panel coded."""
        tally, width = panel.tally, np.int64(len(truth.codes))
        document = owners(truth.start)
        unseen = ~np.isin(document * width + truth.code, tally.document * width + tally.code)
        unseen &= tally.judges[document] > 0
        count = int(unseen.sum())
        return cls(
            np.append(tally.document, document[unseen]),
            np.append(tally.code, truth.code[unseen]),
            np.append(tally.votes, np.zeros(count, dtype=np.int32)),
            np.append(is_true(truth, tally.document, tally.code), np.ones(count, dtype=np.bool_)),
        )


@dataclass(frozen=True, eq=False)
class PooledWork:
    """The work of one kind of person: the first judges, or the reviewers of one mode.

    patterns: by unit of documents, kind of cell and pattern.
    cell_weight: by kind, the weight of a typical cell.
    covered: by unit, the documents that the pool coded. Each counts by its sampling weight.
    wrong_pairs: by unit, the pairs of wrong votes on one document that agree, and all such pairs.
    spread: of the people's hit rates and of their false rates.
    """

    patterns: Floats
    cell_weight: Floats
    covered: Floats
    wrong_pairs: Floats
    most_judges: int
    spread: tuple[JudgeSpread, JudgeSpread]


def panel_for(codings: CodingArrays, mode: Mode) -> Panel:
    """The codings that a mode's result is made from."""
    if mode.reviewed:
        return Panel(codings.take(np.diff(codings.review_start) == mode.judges))
    return Panel(codings.take(codings.is_first()))


def pool(panel: Panel, truth: CodeTruth, asked: Ints | None, unit: Ints) -> PooledWork:
    """Without `asked` codes, a search is for one code, drawn from another document's true ones."""
    cells, judges = MarkedCells.of(panel, truth), panel.tally.judges
    drawn = truth.weight
    documents, covered, units = len(judges), judges > 0, int(unit.max()) + 1
    if asked is None:
        frequency = totals(drawn[owners(truth.start)], truth.code, len(truth.codes))
        others = (frequency.sum() - drawn * np.diff(truth.start)).round(9)
        elsewhere = (frequency[cells.code] - drawn[cells.document] * cells.true).clip(0)
        interest = np.nan_to_num(divide(elsewhere, others[cells.document]))
        in_all = (others > 0).astype(np.float64)
    else:
        interest = np.isin(cells.code, asked).astype(np.float64)
        in_all = np.full(documents, float(len(asked)))
    every = np.ones(len(cells.code)), np.full(documents, float(len(truth.codes)))
    kinds, typical = [], []
    for by_cell, by_document in (every, (interest, in_all)):
        weight, whole = by_cell * drawn[cells.document], by_document * drawn
        true, false = (
            count_patterns(
                unit[cells.document[kept]],
                cells.votes[kept],
                judges[cells.document[kept]],
                weight[kept],
                units,
            )
            for kept in (cells.true, ~cells.true)
        )
        rest = np.maximum(whole - totals(weight, cells.document, documents), 0.0)[covered]
        unchosen = np.zeros(len(rest), dtype=np.int64)
        false += count_patterns(unit[covered], unchosen, judges[covered], rest, units)
        kinds += [true, false]
        typical += [float(np.nan_to_num(divide((weight**2).sum(), weight.sum())))] * 2
    return PooledWork(
        np.stack(kinds, axis=1),
        np.array(typical),
        totals(drawn * covered, unit, units),
        np.column_stack(
            [totals(drawn * each, unit, units) for each in _wrong_pairs(cells, documents)]
        ),
        int(judges.max()),
        _spreads(panel, truth, cells),
    )


def _wrong_pairs(cells: MarkedCells, documents: int) -> tuple[Floats, Floats]:
    wrong = cells.votes * (1.0 - cells.true)
    in_all = totals(wrong, cells.document, documents)
    return totals(wrong * (wrong - 1) / 2, cells.document, documents), in_all * (in_all - 1) / 2


def _spreads(panel: Panel, truth: CodeTruth, cells: MarkedCells) -> tuple[JudgeSpread, JudgeSpread]:
    document, judge = panel.codings.document, panel.codings.judge
    hits = panel.by_coding(cells.true)
    true = np.diff(truth.start)[document].astype(np.float64)
    weight, false, absent = truth.weight[document], panel.sizes - hits, len(truth.codes) - true
    return (
        _judge_spread(weight * hits, weight * true, document, judge),
        _judge_spread(weight * false, weight * absent, document, judge),
    )


def _judge_spread(chosen: Floats, offered: Floats, document: Ints, judge: Ints) -> JudgeSpread:
    """From each coding's codes chosen and offered, set against the others on its document."""
    judges = np.bincount(document)[document]
    rate = (chosen.sum() + 0.5) / (offered.sum() + 1)
    peers = totals(chosen, document)[document] / judges
    kept = np.where(judges > 1, 1 - 1 / judges, 1.0)
    residual = chosen - np.where(judges > 1, peers, rate * offered)
    exposure = totals(offered * np.sqrt(kept), judge) * rate * (1 - rate)
    seen = exposure > 0
    effect = totals(residual, judge)[seen] / exposure[seen]
    noise = ((residual**2).sum() + 0.25) / max(exposure.sum(), 1e-300) / exposure[seen]
    variance = _SPREADS[:, None] ** 2 + noise
    fit = -0.5 * (np.log(variance) + effect**2 / variance).sum(axis=1)
    # The judges' own mean takes one degree of freedom.
    fit *= 1 - 1 / max(len(effect), 1)
    log_posterior = fit + np.log(_SPREADS) - _SPREADS / _PRIOR_SPREAD
    posterior = np.exp(log_posterior - log_posterior.max())
    shares = np.nan_to_num(divide(totals(offered / judges, judge), (offered / judges).sum()))
    return JudgeSpread(posterior / posterior.sum(), float(1 / max((shares**2).sum(), 1e-300)))
