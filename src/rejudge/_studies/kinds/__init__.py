"""The kinds of study. A new one is a subclass of `Study`, listed here."""

from rejudge._studies.kinds.codings import CodingStudy
from rejudge._studies.kinds.rankings import RankingStudy
from rejudge._studies.kinds.ratings import RatingStudy
from rejudge._studies.study import Study

STUDY_KINDS: dict[str, type[Study]] = {
    "rankings": RankingStudy,
    "codings": CodingStudy,
    "ratings": RatingStudy,
}
