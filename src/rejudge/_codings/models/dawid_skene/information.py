"""Intervals for the judges' rates that allow for the truth being unknown.

The information in the data is the sum of the outer products of the cases' scores. It is nothing
in any direction that the votes cannot tell apart, and there the prior sets the width.
"""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from rejudge._data.arrays import Floats
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import from_logit, moved_to

# The spread, in log-odds, that stands for no prior at all.
VAGUE = 2.5
# The scores held at once.
SCORES_AT_ONCE = 500_000
# With few judges, their differences from code to code could pass for differences in skill. Up to
# this many such effects are solved for too.
MOST_DETAILS = 1100

_MOST_LINKED = 200
# With more judges a document than this, one's rates hardly depend on another's.
_LARGE_PANEL = 20
# Scores are multiplied as a dense matrix once this share of it is filled.
_DENSE = 0.1


def effect_variances(
    scores: Iterable[csr_array],
    *,
    shared_prior: Floats,
    own_prior: Floats,
    loading: Floats,
    workload: Floats,
    panel_size: float,
) -> Floats:
    """By kind of rate and judge: the variance of their own effect plus `loading` @ shared ones.

    The scores' columns are the shared parameters, then each kind's effects by judge. The priors
    are variances. `loading` is by kind, judge (or one for all) and shared parameter. Only
    the busiest judges' effects are solved for jointly.
    """
    shared, (kinds, judges) = len(shared_prior), own_prior.shape
    bar = np.sort(workload)[-_MOST_LINKED - 1] if judges > _MOST_LINKED else -1
    linked = np.flatnonzero(np.tile((workload > bar) & (panel_size <= _LARGE_PANEL), kinds))
    joint = np.concatenate([np.arange(shared), shared + linked])
    prior = np.concatenate([shared_prior, own_prior.ravel()])
    alone, together = 1 / prior, np.diag(1 / prior[joint])
    for block in scores:
        checkpoint()
        alone += np.bincount(block.indices, block.data**2, len(prior))
        part = block[:, joint]
        if part.nnz > _DENSE * np.prod(part.shape):
            dense = part.toarray()
            together += dense.T @ dense
        else:
            together += (part.T @ part).toarray()
    covariance = np.linalg.inv(together)
    through = loading @ covariance[:shared]
    by_judge = np.broadcast_to(through, (kinds, judges, len(joint)))
    own = 1 / alone[shared:]
    place = shared + np.arange(len(linked))
    own[linked] = covariance[place, place] + 2 * by_judge[*np.divmod(linked, judges), place]
    common = (through[..., :shared] * loading).sum(axis=2)
    variances: Floats = own.reshape(kinds, judges) + common
    return variances


def rate_interval(rate: Floats, variance: Floats, trials: Floats) -> Estimate:
    """`variance` is that of the log-odds. A rate of 0 or 1 counts as half a trial from it."""
    edge = np.minimum(0.5 / (trials + 1), 0.25)
    extreme = np.minimum(rate, 1 - rate) < edge / 10
    centre = logit(np.where(extreme, np.clip(rate, edge, 1 - edge), rate))

    return moved_to(from_logit(Estimate(centre, variance)), rate).where(trials > 0)
