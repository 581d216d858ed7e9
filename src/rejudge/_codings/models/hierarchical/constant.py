"""Constant judges, who give nearly the same answer whatever the document.

They agree with each other and tilt every majority, so agreement would take them for the best
judges. But a careful judge of a rare code varies little too. The difference is that a careful judge
varies when the others do.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtri, ndtri, rel_entr

from rejudge._data.arrays import Bools, Floats, Ints, owners
from rejudge._data.codings import CodingArrays
from rejudge._stats.families import FALSE_LINK, Families
from rejudge._stats.sums import totals

# Only the commonest codes are looked at: a constant answer is soon among them.
_COMMONEST = 8
# A judge is tested if their answers have less than this share of the variance of everyone's.
_LITTLE = 0.75
# In standard errors.
_SHOWN = float(-ndtri(FALSE_LINK))
# Their share of the codings from which they tilt the majority. The fit itself copes with fewer.
_ENOUGH = 0.2


def find_constant(first: CodingArrays, families: Families) -> tuple[Bools, list[Ints]]:
    """From first codings: who is constant, and groups who only might be, with one fixed answer."""
    judges, coding = len(first.judges), owners(first.start)
    frequency = np.bincount(first.code)
    bar = np.sort(frequency)[-_COMMONEST - 1] if len(frequency) > _COMMONEST else 0
    chosen = [coding[first.code == code] for code in np.flatnonzero(frequency > bar)]
    if not chosen:
        return np.zeros(judges, dtype=np.bool_), []
    seen = np.bincount(first.judge, minlength=judges)
    counts = np.array([np.bincount(first.judge[rows], minlength=judges) for rows in chosen])
    own, usual = counts / seen.clip(1), counts.sum(axis=1, keepdims=True) / seen.sum()
    variance = (own * (1 - own)).sum(axis=0)
    suspect = variance < _LITTLE * (usual * (1 - usual)).sum()
    suspect &= _unusual(own, usual, seen, single=first.single)

    def enough(found: Bools) -> bool:
        """Those with too few documents to be tested count too, if they never vary."""
        return bool(found.any() and seen @ (found | (variance == 0)) >= _ENOUGH * seen.sum())

    if not enough(suspect):
        return np.zeros(judges, dtype=np.bool_), []
    suspects = _Suspects(first, suspect, chosen, own)
    constant: Bools = suspect & (np.abs(suspects.follow()) < _SHOWN)
    constant &= suspects.miss(families) > _SHOWN
    constant &= enough(constant)
    fixed = suspect & ~constant & (variance == 0)
    fixed &= counts.sum(axis=0) == totals(np.diff(first.start), first.judge, judges)
    # Judges who only meet their like may have had a batch with one answer.
    beside = totals(~suspect[first.judge], first.document, len(first.documents))[first.document]
    fixed &= 2 * totals(beside > 0, first.judge, judges) > seen
    members = np.flatnonzero(fixed & (seen @ fixed >= _ENOUGH * seen.sum()))
    _, answer, size = np.unique(own.T[members], axis=0, return_inverse=True, return_counts=True)
    return constant, [members[answer.ravel() == one] for one in np.flatnonzero(size > 1)]


def _unusual(own: Floats, usual: Floats, seen: Ints, *, single: bool) -> Bools:
    """By judge: a likelihood-ratio test that they choose the codes as often as everyone does."""
    divergence = rel_entr(own, usual).sum(axis=0)
    if single:
        divergence += rel_entr((1 - own.sum(axis=0)).clip(0), max(1 - usual.sum(), 1e-12))
    else:
        divergence += rel_entr(1 - own, 1 - usual).sum(axis=0)
    return np.asarray(
        2 * seen * np.where(seen > 0, divergence, 0) > chdtri(max(len(own) - single, 1), FALSE_LINK)
    )


class _Suspects:
    """Their codings, beside those of the other judges of the same documents."""

    def __init__(
        self, first: CodingArrays, suspect: Bools, chosen: list[Ints], own: Floats
    ) -> None:
        self._first, self._chosen, self._own = first, chosen, own
        self._rows = np.flatnonzero(suspect[first.judge])
        self._judge, self._document = first.judge[self._rows], first.document[self._rows]

    def follow(self) -> Floats:
        """By judge: their covariance with all the others, over its sd if shuffled."""
        first, judges = self._first, len(self._first.judges)
        others = np.bincount(first.document)[self._document] - 1
        product, variance = np.zeros((2, judges))
        for answer in self._answers():
            mine = answer[self._rows]
            rest = np.bincount(first.document, answer)[self._document] - mine
            mine, rest = (self._centred(one, others > 0) for one in (mine, rest / others.clip(1)))
            product += self._sums(mine * rest)
            variance += self._sums(mine**2) * self._sums(rest**2)
        # One of a document's labels follows from the others.
        codes = len(self._chosen)
        variance *= codes / max(codes - first.single, 1) / self._sums(others > 0).clip(1)
        return np.asarray(product / np.sqrt(variance + 1e-12))

    def miss(self, families: Families) -> Floats:
        """By judge: a t statistic for how much more the witnesses covary than the judge with them.

        A *witness* is a family, or a judge with none, that holds no suspect.
        """
        first, judges, documents = self._first, len(self._first.judges), len(self._first.documents)
        voice, document = np.arange(len(first.judge)), first.document
        if families.correlation.any():
            key = first.document * np.int64(judges) + families.family[first.judge]
            keys, voice = np.unique(key, return_inverse=True)
            document = keys // judges
        size = np.bincount(voice)
        witness = np.bincount(voice[self._rows], minlength=len(size)) == 0
        count = totals(witness, document, documents)[self._document]
        terms = np.zeros(len(self._rows))
        for answer in self._answers():
            said = np.bincount(voice, answer) / size * witness
            total, squares = (
                totals(s, document, documents)[self._document] for s in (said, said**2)
            )
            mean = self._centred(total / count.clip(1), count > 1)
            noise = (squares - total**2 / count.clip(1)) / (count * (count - 1)).clip(1)
            terms += (mean**2 - noise - answer[self._rows] * mean) * (count > 1)
        return np.asarray(self._sums(terms) / np.sqrt(self._sums(terms**2) + 1e-12))

    def _answers(self) -> Iterator[Floats]:
        """For each code, by coding: whether it was chosen, less how often its judge chooses it."""
        for codings, share in zip(self._chosen, self._own, strict=True):
            answer = -share[self._first.judge]
            answer[codings] += 1
            yield answer

    def _sums(self, values: Floats | Bools) -> Floats:
        return totals(values, self._judge, len(self._first.judges))

    def _centred(self, values: Floats, used: Bools) -> Floats:
        mean = self._sums(values * used) / self._sums(used).clip(1)
        return np.asarray((values - mean[self._judge]) * used)
