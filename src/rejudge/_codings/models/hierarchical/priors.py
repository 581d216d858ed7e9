"""The model's priors, in the order of docs/methods/hierarchical-coding.md."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effects:
    """Normal priors for the terms of a rate's log-odds, in sets of codes."""

    mean: float
    mean_sd: float
    trend: float
    trend_sd: float
    code_sd: float = 0.5
    pair_sd: float = 0.35
    # The judges' sd is estimated: this is its prior's centre, and its weight in judges.
    judge_sd: float = 0.7
    judge_sd_weight: float = 4.0


@dataclass(frozen=True)
class Priors:
    """Those marked (*) were chosen leaving one data set out, by benchmarks/coding_accuracy.py."""

    # (*) In estimating rates of single labels: the weight of the votes' shares as the truth.
    anchor: float = 0.2
    # The same in the fit behind the judges' reported rates, where it only keeps them from 1.
    # A stated prior, picked from four values with the real sets in view.
    rate_anchor: float = 0.05
    # Only that fit moves the labels' prevalences from the majority's shares.
    fits_prevalence: bool = False
    # The typical judge's accuracy, and its weight in documents.
    accuracy: float = 0.75
    accuracy_weight: float = 4.0
    # The documents that the typical judge is worth, beside one judge's own.
    judge_weight: float = 8.0
    # (*) The same for a row of a confusion matrix.
    row_weight: float = 4.0
    # The most documents that one judge counts for in a row of the typical matrix.
    judge_cap: float = 20.0
    # (*) The weight of the one-coin model's posterior, beside that of the matrices.
    one_coin: float = 1 / 3

    # In sets: the documents at a code's share of the votes that are added to its prevalence. A few
    # noisy judges hardly tell a rare code, often chosen wrongly, from a common one, often missed.
    share_weight: float = 8.0
    hit: Effects = Effects(mean=1.5, mean_sd=1.0, trend=0.0, trend_sd=0.01)
    # This mean is counted from the log-odds that a typical code is chosen at all.
    false: Effects = Effects(mean=-1.5, mean_sd=1.5, trend=0.5, trend_sd=0.25)

    # (*) In the median study: the correlation of all judges' errors, and the chance that a
    # document's truth is unrelated to what any judge sees in it.
    correlation: float = 0.3
    slip: float = 0.01
    # The slip of a code that someone chose in a set. A stated prior: the least that log loss chose
    # with any one real set left out. With the worst set among them, it chooses 0.16 or more.
    set_slip: float = 0.08
    # (*) The sd of their log-odds between studies.
    size_sd: float = 1.2

    # (*) In sets: the chance that a code is a matter of degree, and true as often as it is chosen.
    degree: float = 1 / 3
    # In the rates of sets: the sd of the log of the truth's number of codes over the panel's.
    prevalence_sd: float = 0.3

    # In learning from a truth: the sd of each model's exponent.
    model_sd: float = 0.5
    # (*) A judge's added weight is normal near 0, with an exponential upper tail of this rate.
    # So is a code's shift, with both tails.
    vote_sd: float = 0.3
    vote_tail: float = 2.0


PRIORS = Priors()
