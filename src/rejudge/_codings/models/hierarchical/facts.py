"""What a fit found, as plain values for `diagnostics`, and what could make it mislead."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from rejudge._codings.models.answer import Posterior, decided, unsettled
from rejudge._codings.models.fit import Merge
from rejudge._codings.models.hierarchical.learning import Learnt
from rejudge._codings.models.hierarchical.shared_error import SharedError
from rejudge._codings.models.hierarchical.weights import Weights
from rejudge._codings.tally import buckets, is_true
from rejudge._data.arrays import Bools, Floats
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._stats.families import Families
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import totals

_MOST_FAMILIES, _MOST_NAMES = 20, 50
# The tested documents from which judges can be compared, and the disputes that show who leads.
_ENOUGH = 20
# The answer follows a judge if it sides with them in this share of their disputes with the panel.
_FOLLOWING = 2 / 3


def diagnostics(
    codings: CodingArrays,
    explanations: list[tuple[Families, float]],
    weights: Weights,
    truth: CodeTruth | None,
    learnt: Learnt | None,
    panel: Posterior,
) -> dict[str, Any]:
    """docs/methods/hierarchical-coding.md lists them."""
    ballots, compared = weights.voting, weights.compared
    tests = weights.tested.sum() + (0 if truth is None else truth.known.sum())
    found = {
        "judges_per_document": float(weights.share.sum() / ballots.documents),
        "effective_judges": float(ballots.voters.mean()),
        "families": list(_families(codings, explanations[0][0])),
        "constant_judges": {
            "size": int(weights.constant.sum()),
            "judges": codings.judges.filter(weights.constant).head(_MOST_NAMES).to_list(),
        },
        "rival_families": [
            {"chance": chance, "families": list(_families(codings, families))}
            for families, chance in explanations[1:]
        ],
        "judges_identified": bool(tests >= min(_ENOUGH, max(compared.sum() / 2, 0.5))),
        "untested_splits": int((_split(weights) & (weights.identified_on(ballots) < 0.5)).sum()),
    }
    if learnt is not None:
        found["model_weights"] = dict(
            zip(("panel", "simple", "matrices"), learnt.models.tolist(), strict=False)
        )
        found["follows"] = _followed(codings, weights, learnt, panel)
    return found


def shared_error(
    shared: SharedError, panel: Posterior, truth: CodeTruth | None, options: FitOptions[CodeTruth]
) -> dict[str, Any]:
    """The priors, and with a truth the panel's errors: those it expected, and those it made."""
    voters = shared.ballots.voters
    correlation = shared.priors.correlation * options.shares_error
    worth = voters / (1 + np.maximum(voters - 1, 0) * correlation)
    found = {
        "priors": asdict(shared.priors),
        "effective_judges_with_shared_error": float(worth.mean()),
    }
    if truth is not None:
        merge = decided(panel, None, single=shared.ballots.single, seed=0)
        certain = as_known(panel, truth)
        if shared.ballots.single:
            picks = shared.ballots.by_document(merge.selected)
            made = 1 - shared.ballots.by_document(certain.probability * merge.selected) / picks
        else:
            made = shared.ballots.by_document(np.abs(certain.probability - merge.selected))
            made += certain.rest
        found["shared_error"] = {
            "documents": int(truth.known.sum()),
            "expected_errors": float(merge.expected_errors() @ truth.weight),
            "errors": float(made @ truth.weight),
        }
    return found


def likely_right(merge: Merge, views: Iterable[Floats]) -> list[float] | None:
    """The least and greatest share of its settled answers that these probabilities expect right."""
    settled = merge.selected & ~merge.tied
    if not settled.any():
        return None
    shares = [float(probability[settled].mean()) for probability in views]
    return [min(shares), max(shares)]


def as_known(posterior: Posterior, truth: CodeTruth) -> Posterior:
    """On the same cells, with the truth where it is known."""
    true = is_true(truth, posterior.document, posterior.code)
    probability = np.where(truth.known[posterior.document], true, posterior.probability)
    missed = np.diff(truth.start) - totals(true, posterior.document, len(truth.known))
    rest = np.where(truth.known, missed, posterior.rest)
    return replace(posterior, probability=probability, rest=rest)


def warnings(
    found: Mapping[str, Any], weights: Weights, assumed: Floats | None, *, opinion: bool
) -> Iterator[str]:
    """`assumed` is by judge: the share of their checked work that only reviews check."""
    rivals = found["rival_families"]
    copies = (rivals or found["families"]) and not weights.disputed.any()
    if copies:
        yield (
            "The judges never differ. Either they are copies of one judge, or the task leaves no"
            " room for error, and the probabilities allow for both. Check that they worked apart."
        )
    elif not found["judges_identified"] and not opinion:
        yield (
            "Two judges cannot show which of them is right, so their disagreements are left for"
            " review. A third judge, repeats, or a truth with --learn would show it."
        )
    if rivals and not copies:
        yield (
            "The judges form groups that each agree mostly among themselves, and the votes"
            " cannot show which is right. The probabilities allow for each. A truth with --learn"
            " would settle it."
        )
    if not found["converged"]:
        yield unsettled(found["steps"])
    if assumed is not None and assumed.max() > 0.5 and "shared_error" not in found:
        yield (
            "Most reviewed documents have no other judge and no truth to test the review. The model"
            " takes a review to catch about half of the errors, and its changes to be right nine"
            " times in ten; --learn with a truth would correct for that."
        )


def _split(weights: Weights) -> Bools:
    ballots = weights.voting
    return (ballots.by_document(weights.disputed) > 0) & weights.compared & ~ballots.reviewed


def _families(codings: CodingArrays, families: Families) -> Iterator[dict[str, Any]]:
    """The largest first."""
    start, judges = buckets(families.family, len(families.family))
    sizes = np.diff(start)
    for family in np.argsort(-sizes, kind="stable")[: min((sizes > 1).sum(), _MOST_FAMILIES)]:
        members = judges[start[family] : start[family + 1]]
        correlation = families.correlation[members]
        yield {
            "family": int(family) + 1,
            "size": len(members),
            "judges": codings.judges.gather(members[:_MOST_NAMES]).to_list(),
            "correlation": float(correlation.mean()),
            "effective_judges": float((1 / (1 + (len(members) - 1) * correlation)).sum()),
        }


def _followed(
    codings: CodingArrays, weights: Weights, learnt: Learnt, panel: Posterior
) -> dict[str, Any] | None:
    """The judge with the most added weight, if the answer mostly takes their side."""
    ballots, judge = weights.voting, int(learnt.judges.argmax())
    own = replace(ballots, weight=weights.share * (ballots.judge == judge))
    before, after = (
        decided(one, None, single=ballots.single, seed=0).selected
        for one in (panel, learnt.posterior)
    )
    chosen = own.shares > 0.5
    disputes = (
        chosen & ~before
        if ballots.single
        else (own.voters > 0)[panel.document] & (chosen != before)
    )
    if disputes.sum() < _ENOUGH or (own.voters > 0).mean() < 0.5:
        return None
    share = float((after == chosen)[disputes].mean())
    if share < _FOLLOWING:
        return None
    return {"judge": codings.judges[judge], "disputes": int(disputes.sum()), "sided": share}
