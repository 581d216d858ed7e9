"""The default model as its manual writes it: dense, slow, and with no code of the package's."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit, softmax
from scipy.stats import norm


def single_labels(answers, labels, weight, priors):
    """The panel's probabilities. `answers` is documents by judges, and `weight` by judge."""
    given, same = np.eye(labels)[answers], np.eye(labels, dtype=bool)
    documents = len(given)
    votes = np.einsum("djl,j->dl", given, weight)
    shares = votes / weight.sum()
    leads = np.isclose(votes, votes.max(axis=1, keepdims=True))
    prevalence = ((leads / leads.sum(axis=1, keepdims=True)).sum(axis=0) + 1) / (documents + labels)

    def anchored(truth):
        return (1 - priors.anchor) * truth + priors.anchor * shares

    def accuracies(truth):
        right = np.einsum("djk,dk->j", given, truth)
        typical = (weight @ right + priors.accuracy * priors.accuracy_weight) / (
            weight.sum() * documents + priors.accuracy_weight
        )
        return (right + priors.judge_weight * typical) / (documents + priors.judge_weight), typical

    simple = shares
    for _ in range(200):
        accuracy, _ = accuracies(anchored(simple))
        ratio = np.maximum(np.log(accuracy * (labels - 1) / (1 - accuracy)), 0.01)
        simple = softmax(np.einsum("djk,j->dk", given, weight * ratio), axis=1)

    accuracy, typical = accuracies(simple)
    counts = np.einsum("djl,dk->jkl", given, simple)
    capped = counts / (1 + counts.sum(axis=2, keepdims=True) / priors.judge_cap)
    even = np.where(same, typical, (1 - typical) / (labels - 1))
    pooled = np.einsum("jkl,j->kl", capped, weight) + priors.row_weight * even
    skills = np.exp(logit(accuracy) - logit(typical))
    centre = np.array([np.where(same, pooled * skill, pooled) for skill in skills])
    centre /= centre.sum(axis=2, keepdims=True)
    full = simple
    for _ in range(200):
        matrices = np.einsum("djl,dk->jkl", given, anchored(full)) + priors.row_weight * centre
        matrices /= matrices.sum(axis=2, keepdims=True)
        likelihood = np.einsum("djl,jkl,j->dk", given, np.log(matrices), weight)
        full = softmax(np.log(prevalence) + likelihood, axis=1)
    return (1 - priors.one_coin) * full + priors.one_coin * simple


def sets(chosen, judge_sds, priors):
    """The panel's probabilities, from the log-posterior itself and a general optimiser.

    `chosen` is documents by judges by codes. `judge_sds` are those of the two rates.
    """
    _, judges, codes = chosen.shape
    frequency = logit((chosen.sum(axis=(0, 1)) + 0.5) / (chosen[..., 0].size + 1))
    share = expit(frequency)
    lower, frequency = min(frequency.mean(), 0), frequency - frequency.mean()
    kinds = list(zip((priors.hit, priors.false), (0, lower), judge_sds, strict=True))
    size = 2 + judges + codes + judges * codes

    def joint(point):
        """Every term is standardised, so that its prior is the standard normal."""
        for z, (prior, shift, sd), sign in zip(
            point[:-codes].reshape(2, -1), kinds, (1, -1), strict=True
        ):
            judge, code, pair = np.split(z[2:], [judges, judges + codes])
            odds = prior.mean + shift + prior.mean_sd * z[0] + sd * judge[:, None]
            odds = odds + (prior.trend + prior.trend_sd * z[1]) * frequency + prior.code_sd * code
            odds = odds + prior.pair_sd * pair.reshape(judges, codes)
            votes = log_expit(np.where(chosen, odds, -odds)).sum(axis=1)
            yield log_expit(sign * point[-codes:]) + votes

    def loss(point, usual):
        true, false = (
            usual + priors.share_weight * share,
            1 - usual + priors.share_weight * (1 - share),
        )
        prevalence = true * log_expit(point[-codes:]) + false * log_expit(-point[-codes:])
        return (
            point[:-codes] @ point[:-codes] / 2
            - np.logaddexp(*joint(point)).sum()
            - prevalence.sum()
        )

    point, posterior = np.append(np.zeros(2 * size), np.full(codes, -1.0)), chosen.mean(axis=1)
    for _ in range(2):
        usual = (posterior.sum() + 0.5) / (posterior.size + 1)
        point = minimize(loss, point, args=(usual,), method="BFGS", tol=1e-3).x
        posterior = expit(np.subtract(*joint(point)))
    return posterior


def about_truth(panel, voters, priors, shares=None):
    """With shared error. `shares` are the votes' shares, for sets."""
    found = []
    for quantile in (0.1, 0.3, 0.5, 0.7, 0.9):
        size = norm.ppf(quantile, scale=priors.size_sd)
        slip = priors.slip if shares is None else priors.set_slip
        correlation, slip = (expit(logit(one) + size) for one in (priors.correlation, slip))
        power = 1 / (1 + (voters - 1) * correlation)
        whole = panel**power + (1 - panel) ** power
        if shares is None:
            whole = (panel**power).sum(axis=1, keepdims=True)
        options = panel.shape[1] if shares is None else 2
        found.append((1 - slip) * panel**power / whole + slip / options)
    mean = np.mean(found, axis=0)
    return mean if shares is None else (1 - priors.degree) * mean + priors.degree * shares
