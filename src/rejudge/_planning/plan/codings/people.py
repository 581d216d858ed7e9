"""How far the pilot's judges may be from the judges who will do the work."""

from dataclasses import dataclass

import numpy as np

from rejudge._codings.intervals import divide, totals
from rejudge._data.arrays import Floats, Ints

# Before the data, the spread of judges' log odds is exponential with this mean. Two judges say
# little about it, and none of it can be had from one.
_PRIOR_SPREAD = 0.4
_SPREADS = np.geomspace(0.005, 3.0, 60)


@dataclass(frozen=True, eq=False)
class JudgeSpread:
    """posterior: of each of `_SPREADS`; concentration: one over the effective number of judges."""

    posterior: Floats
    concentration: float

    def shifts(self, count: int, rng: np.random.Generator) -> Floats:
        """Draws of the gap, in log odds, between all such judges and the pilot's."""
        spread = rng.choice(_SPREADS, count, p=self.posterior)
        gaps: Floats = spread * np.sqrt(self.concentration) * rng.standard_normal(count)
        return gaps


def judge_spread(chosen: Floats, offered: Floats, document: Ints, judge: Ints) -> JudgeSpread:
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
    return JudgeSpread(posterior / posterior.sum(), float((shares**2).sum()))
