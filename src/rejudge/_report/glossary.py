"""Terms of the trade in plain words. A page explains each one where it appears."""

import re
from collections.abc import Iterable

# A term, the pattern that finds it, and what it means.
_TERMS = (
    ("single", r"single(?=$|\n)", "One judge's work, as it is."),
    ("reviewed", r"(?<![^\n])reviewed(?=$|\n)", "One judge's work, after another has checked it."),
    ("reconciled", r"reconciled", "Several judges' work, after a reviewer has settled it."),
    ("union-N", r"union-\d+", "N judges do the work, and a code is kept if any of them chose it."),
    (
        "majority-N",
        r"majority-\d+",
        "N judges do the work, and a code is kept if most of them chose it.",
    ),
    (
        "intersection-N",
        r"intersection-\d+",
        "N judges do the work, and a code is kept only if all of them chose it.",
    ),
    ("hit rate", r"hit rates?", "The share of the true codes that were chosen."),
    ("false rate", r"false rates?", "The share of the codes that do not apply, but were chosen."),
    ("false drop", r"false drops?", "A document that a search returns, but should not."),
    ("precision", r"precision", "Of what was chosen or returned, the share that is right."),
    ("recall", r"recall", "Of what should be found, the share that is."),
    ("F1", r"f1", "One score for finding the true codes and adding no others: 1 is perfect."),
    (
        "alpha",
        r"alpha",
        "Krippendorff's measure of agreement: 1 is perfect, 0 is chance, and 0.8 is reliable.",
    ),
    ("kappa", r"kappa", "Agreement beyond chance: 1 is perfect, and 0 is chance."),
    (
        "ICC",
        r"icc\d?k?",
        "The share of the differences in ratings that is real: 1 is perfect agreement.",
    ),
    (
        "Kendall's W",
        r"kendall(?:'s)? w",
        "How alike the judges' orders are, from 0 (not at all) to 1 (the same).",
    ),
    (
        "separation reliability",
        r"separation reliability",
        "The share of the differences between items that is real, from 0 to 1.",
    ),
    ("infit", r"infit", "How often a judge surprises: 1 is usual, and well above 1 is erratic."),
    ("weight", r"(?<![^\n])weight(?=$|\n)", "How much a judge counts. The average judge has 1."),
    ("family", r"famil(?:y|ies)", "Judges who make the same mistakes, and so count as fewer."),
    (
        "steady but apart",
        r"steady but apart",
        "Gives the same answer when asked again, but has a view of their own.",
    ),
    (
        "p-value",
        r"p[ -]values?|p [=<] [\d.]+",
        "How often chance alone would give as large a difference. Under 0.05 is called clear.",
    ),
    ("R-hat", r"r[ -]hat", "Whether a sampler's runs agree: it should be close to 1."),
)
_FINDERS = [
    (term, re.compile(rf"(?<![\w-])(?:{pattern})(?![\w-])", re.IGNORECASE), meaning)
    for term, pattern, meaning in _TERMS
]
# Sentences put users' names in quotes, and those are not our terms.
_QUOTED = re.compile(r"(?<!\w)'[^'\n]*'")


class Glossary:
    """Explains each term once."""

    def __init__(self) -> None:
        self._explained: set[str] = set()

    def new_terms(self, texts: Iterable[str]) -> list[tuple[str, str]]:
        """The terms in these sentences, headers or labels that are new, with their meanings."""
        text = _QUOTED.sub("…", "\n".join(texts)).replace("_", " ")
        found = [
            (term, meaning)
            for term, finder, meaning in _FINDERS
            if term not in self._explained and finder.search(text)
        ]
        self._explained.update(term for term, _ in found)
        return found
