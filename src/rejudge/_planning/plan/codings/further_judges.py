"""What the user's searches would find, with simulated judges where the pilot had too few."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from rejudge._codings.modes import MOST_JUDGES, Mode
from rejudge._codings.tally import Panel, first_codings
from rejudge._data.arrays import Floats, Ints, offsets, owners, take_groups
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._planning.plan.codings.evidence import MarkedCells
from rejudge._planning.plan.codings.imputation import draw_unchosen
from rejudge._planning.plan.codings.votes import JUDGES, extend
from rejudge._planning.search.dependence import FileErrors
from rejudge._planning.search.files import File, mode_files
from rejudge._planning.search.retrieval import FALSE_DROPS, MISSED, retrieve
from rejudge._planning.search.searches import Searches
from rejudge._runtime.tasks import run_tasks
from rejudge._stats.sums import totals


@dataclass(frozen=True, eq=False)
class _SearchTask:
    codings: CodingArrays
    truth: CodeTruth
    searches: Searches
    unit: Ints
    modes: Sequence[Mode]
    panels: Floats | None
    seed: np.random.SeedSequence


def search_errors(
    codings: CodingArrays,
    truth: CodeTruth,
    searches: Searches,
    modes: Sequence[Mode],
    *,
    unit: Ints,
    panels: Floats,
    copies: int,
    seed: np.random.SeedSequence,
) -> Floats:
    """By unit of documents and mode: the misses and the false drops of one search.

    panels: the distributions of five judges' votes on the true and the other codes asked for.
    """
    judges = np.bincount(codings.document[codings.is_first()])
    seen = np.array([mode.reviewed or mode.judges <= judges[judges > 0].min() for mode in modes])
    observed = [mode for mode, known in zip(modes, seen, strict=True) if known]
    beyond = [mode for mode in modes if mode not in observed]
    first, *rest = seed.spawn(1 + copies * bool(beyond))
    tasks = [_SearchTask(codings, truth, searches, unit, observed, None, first)]
    tasks += [_SearchTask(codings, truth, searches, unit, beyond, panels, each) for each in rest]
    counts = run_tasks(_search, tasks, label="Simulating searches")
    errors = np.zeros((unit.max() + 1, len(modes), 2))
    errors[:, seen] = counts[0]
    if beyond:
        errors[:, ~seen] = np.mean(counts[1:], axis=0)
    return errors


def _search(task: _SearchTask) -> Floats:
    rng, codings = np.random.default_rng(task.seed), task.codings
    if task.panels is not None:
        codings = _filled(first_codings(codings), task.truth, task.searches.asked, task.panels, rng)
    errors = np.zeros((task.unit.max() + 1, len(task.modes), 2))
    for place, (_, file) in enumerate(mode_files(codings, task.modes, rng)):
        found = retrieve(file, task.truth, task.searches).by_document.sum(axis=1)
        found *= task.truth.weight[file.documents, None]
        np.add.at(errors[:, place], task.unit[file.documents], found[:, [MISSED, FALSE_DROPS]])
    errors /= task.searches.times.sum()
    return errors


def _filled(
    panel: Panel, truth: CodeTruth, asked: Ints, panels: Floats, rng: np.random.Generator
) -> CodingArrays:
    """The panel with simulated judges, who code only `asked`, up to five for every document."""
    judges, first = panel.tally.judges, panel.codings
    wanted = np.where(judges > 0, np.maximum(MOST_JUDGES - judges, 0), 0)
    correlation = FileErrors(File(first.document, first.start, first.code), truth).correlation
    copula = _Copula(rng.standard_normal((len(judges), MOST_JUDGES)), correlation, rng)
    document, code, votes = _further_votes(panel, truth, asked, panels, wanted, copula)
    empty = np.arange(MOST_JUDGES) >= wanted[document, None]
    likeliest = np.where(empty, np.inf, -copula.of_judges(document)).argsort(axis=1)
    cell, seat = np.nonzero(likeliest.argsort(axis=1) < votes[:, None])
    start = offsets(wanted)
    added = _with_codings(first, owners(start), start[document[cell]] + seat, code[cell])
    return replace(added, codes=truth.codes)


@dataclass(frozen=True, eq=False)
class _Copula:
    """Random numbers that go together within a coding as the pilot's hits do.

    factor: by document and seat.
    """

    factor: Floats
    correlation: float
    rng: np.random.Generator

    def of_judges(self, document: Ints) -> Floats:
        """By cell and seat: a standard normal."""
        return self._mixed(self.factor[document])

    def of_panel(self, document: Ints) -> Floats:
        """By cell: a uniform."""
        shared = self.factor.sum(axis=1) / np.sqrt(MOST_JUDGES)
        uniform: Floats = ndtr(self._mixed(shared[document]))
        return uniform

    def _mixed(self, shared: Floats) -> Floats:
        own = self.rng.standard_normal(shared.shape)
        mixed: Floats = np.sqrt(self.correlation) * shared + np.sqrt(1 - self.correlation) * own
        return mixed


def _further_votes(
    panel: Panel, truth: CodeTruth, asked: Ints, panels: Floats, wanted: Ints, copula: _Copula
) -> tuple[Ints, Ints, Ints]:
    """The document, code and votes of each cell that the `wanted` further judges might choose."""
    judges, cells = panel.tally.judges, MarkedCells.of(panel, truth)
    kept = np.isin(cells.code, asked) & (wanted[cells.document] > 0)
    document, code, votes = (values[kept] for values in (cells.document, cells.code, cells.votes))
    true = cells.true[kept]
    chances = extend(panels, MOST_JUDGES)
    no_votes = np.searchsorted(JUDGES, np.clip(judges, 1, MOST_JUDGES))
    own, fresh = chances[np.where(true, 0, 1), no_votes[document] + votes], chances[1, no_votes]
    spare = (len(asked) - np.bincount(document, minlength=len(judges))) * (wanted > 0)
    count = copula.rng.binomial(spare, np.clip(1 - fresh[:, 0], 0, 1))
    # New mistakes favour the codes that judges chose wrongly before.
    place = np.searchsorted(asked, code)
    habit = totals(votes * ~true, place, len(asked)) + 1 / len(asked)
    new_document, new_place = draw_unchosen(document, place, count, habit, copula.rng)
    more = _quantile(own, copula.of_panel(document)) - votes
    new = 1 + _quantile(fresh[new_document, 1:], copula.of_panel(new_document))
    return (
        np.append(document, new_document),
        np.append(code, asked[new_place]),
        np.append(more, new),
    )


def _quantile(chances: Floats, uniform: Floats) -> Ints:
    ends = chances.cumsum(axis=1)
    drawn: Ints = (ends < uniform[:, None] * ends[:, -1:]).sum(axis=1)
    return drawn


def _with_codings(first: CodingArrays, document: Ints, coding: Ints, code: Ints) -> CodingArrays:
    """Add anonymous codings of these documents, given as rows of coding and code."""
    document = np.append(first.document, document)
    coding = np.append(owners(first.start), len(first.document) + coding)
    code = np.append(first.code, code).astype(np.int32)
    order = np.argsort(document, kind="stable")
    start, rows = take_groups(offsets(np.bincount(coding, minlength=len(order))), order)
    zeros = np.zeros(len(order), dtype=np.int32)
    return replace(
        first,
        document=document[order],
        judge=zeros,
        repeat=zeros,
        seconds=np.full(len(order), np.nan),
        start=start,
        code=code[np.lexsort((code, coding))][rows],
        review_start=offsets(zeros),
        batch=None,
        adaptive=None,
    )
