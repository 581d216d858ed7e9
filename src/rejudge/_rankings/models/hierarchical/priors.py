"""Every prior of the model. Errors are in standard deviations of a question's items."""

from typing import NamedTuple


class Prior(NamedTuple):
    """Of an effect that varies between judges.

    mean, sd: of the normal priors on its regression coefficients. The first is the typical judge's.
    spread: a guess at its standard deviation between judges.
    """

    mean: tuple[float, ...]
    sd: tuple[float, ...]
    spread: float


# The log error. The typical judge errs by about as much as the items differ. The second coefficient
# is 1 if judges differ in noise but not in bias, and 0 if consistency says nothing of accuracy.
ERROR = Prior(mean=(0.0, 1.0), sd=(1.0, 1.0), spread=0.6)
# In a poll all judges have one error, so that they count alike. The spread stands for none.
POLL_ERROR = ERROR._replace(spread=1e-6)
# The log of the noise over the part of a judge's values that lasts. At the mean, and with an error
# of 1, about a third of the error's variance is noise.
NOISE = Prior(mean=(-0.8,), sd=(1.0,), spread=0.7)
# The position bias over the standard deviation of the judge's values.
POSITION = Prior(mean=(0.0,), sd=(1.0,), spread=0.7)

# The standard deviations of the log error between questions, and a guess at that of one judge's
# departures from question to question.
QUESTION_SD, CELL_SPREAD = 0.4, 0.25
# A guessed spread counts as much as this many effects that are known exactly.
GUESS_COUNT = 3.0
LARGEST_SPREAD = 2.0

# Until repeats show otherwise, the share of the error's variance that is bias.
STABLE_SHARE = 2 / 3
# No judge is trusted to have less than this share of the typical judge's unexplained variance.
LEAST_UNEXPLAINED = 1 / 16
