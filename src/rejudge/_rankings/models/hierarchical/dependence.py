"""Finds families, who share their mistakes, and camps, who hold different orders.

Independent judges agree only through the truth, so their correlation is the product of their
loadings on it. The candidates are the clusters of an average-linkage tree. Each is tested against
the loadings that the judges outside it imply, so that its members never vouch for each other.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.models.hierarchical.agreement import Panels, RankAgreement
from rejudge._rankings.models.hierarchical.comparisons import Comparisons, correlation, distance
from rejudge._stats.families import odds_of_copies

# The prior odds against a family, and against camps, in any one panel.
FAMILY_ODDS, _CAMP_ODDS = 100.0, 3.0
# The prior standard deviation of the log of an expert's error, over the typical judge's.
_EXPERT_SD = 1.25
# What counts as a family: its errors correlate by at least this.
LEAST_CORRELATION = 0.4
# What counts as camps: each has this share of the judges, and their orders differ on this share of
# the pairs, and on this many times as many as their own members do.
_LEAST_CAMP, LEAST_DIFFERENCE, _LEAST_RATIO = 0.15, 0.2, 1.5
# A family is a camp too only if it has this many judges, and this share of them.
_LARGE_FAMILY, _LARGE_SHARE = 5, 0.4


@dataclass(frozen=True, eq=False)
class Dependence:
    """By judge.

    family: the number of its first judge; a judge's own where they have none.
    correlation: of errors within the family, or 0.
    camp: from 1 for the largest among the judges who share questions; 0 for none.
    side: the camp that the judge is nearest to, or 0 where there are no camps.
    """

    family: Ints
    correlation: Floats
    camp: Ints
    side: Ints

    @cached_property
    def votes(self) -> Floats:
        """What each judge counts where the whole family answers: the inverse design effect."""
        votes: Floats = 1 / (1 + (np.bincount(self.family)[self.family] - 1) * self.correlation)
        return votes


@dataclass(eq=False)
class _Cluster:
    """A node of the tree. Members are numbered as in the `RankAgreement`.

    within: the mean distance between members.
    observed, expected: their mean distance to the leader, and that of independent judges.
    evidence: the log Bayes factor for agreement beyond the expected, less the cost of the search.
    families, camps: the best found in it so far.
    """

    members: Ints
    leader: int = 0
    within: float = 0.0
    observed: float = 0.0
    expected: float = 0.0
    evidence: float = -math.inf
    correlation: float = 0.0
    families: list["_Cluster"] = field(default_factory=list)
    camps: list["_Cluster"] = field(default_factory=list)


def independent(judges: int) -> Dependence:
    """No families and no camps."""
    return Dependence(np.arange(judges), np.zeros(judges), *np.zeros((2, judges), dtype=np.int64))


def find_dependence(comparisons: Comparisons, *, every_camp: bool = False) -> Dependence:
    """Search each set of judges who have questions in common.

    A small family is no camp, unless `every_camp`.
    """
    found, panels = independent(len(comparisons.rankings.judges)), Panels(comparisons)
    for agreement in panels:
        root = _Search(agreement).run()
        families = _families_given_camps(agreement, root) if len(root.camps) > 1 else root.families
        camps = [
            camp
            for camp in root.camps
            if every_camp or not _only_a_family(camp, families, len(root.members))
        ]
        if len(camps) < 2 <= len(root.camps):
            # The camps were families. Judges who led one of them must now face the whole panel.
            families = _Search(agreement, families).run().families + families
        for family in families:
            members = np.append(
                agreement.judges[family.members], _joiners(panels, agreement, family)
            )
            if len(members := members[found.correlation[members] == 0]) > 1:
                found.family[members], found.correlation[members] = (
                    members.min(),
                    family.correlation,
                )
        # A few judges who share one task among many others are no division of the panel.
        if len(camps) > 1 and 2 * (len(agreement.judges) + len(agreement.rest)) > agreement.crowd:
            _assign_camps(found, panels, agreement, camps)
    return found


class _Search:
    """Goes up the tree. A cluster replaces those inside it if the evidence for it is greater."""

    def __init__(self, agreement: RankAgreement, known: Iterable[_Cluster] = ()) -> None:
        self._agreement, self._count = agreement, len(agreement.judges)
        # The weight of each pair of judges as evidence of loadings. Relatives have none.
        self._weight = agreement.df.copy()
        self._weighted = self._weight * agreement.correlation
        self._votes = np.ones(self._count)
        for family in known:
            self._count_as_fewer(family)

    def run(self) -> _Cluster:
        from scipy.cluster.hierarchy import linkage

        agreement = self._agreement
        # Laplace's rule keeps judges who were hardly compared from looking alike.
        shrunk = (agreement.distance * agreement.df + 1) / (agreement.df + 2)
        # Equal distances are common, and are settled by the judges' own data, not by their names.
        order = np.lexsort((shrunk.sum(axis=1).round(9), agreement.df.sum(axis=1).round(9)))
        shrunk = shrunk[np.ix_(order, order)].round(12)
        tree = linkage(shrunk[np.triu_indices(self._count, 1)], "average")
        height = np.append(np.zeros(self._count), tree[:, 2])
        parent = np.full(len(height), np.inf)
        parent[tree[:, :2].astype(np.intp)] = tree[:, 2:3]
        nodes = [_Cluster(np.array([judge])) for judge in order]
        for one, other in tree[:, :2].astype(np.intp):
            node = _Cluster(np.append(nodes[one].members, nodes[other].members))
            node.families = nodes[one].families + nodes[other].families
            node.camps = nodes[one].camps + nodes[other].camps
            # Identical judges join at one height, and are tested only when all are there.
            if parent[len(nodes)] > height[len(nodes)] + 1e-12:
                self._examine(node, agreement.mean(nodes[one].members, nodes[other].members))
            nodes.append(node)
        return nodes[-1]

    def _examine(self, node: _Cluster, joined_at: float) -> None:
        agreement, members, size = self._agreement, node.members, len(node.members)
        df, distances = agreement.sums(members, members)
        if not df.any():
            return
        node.within = float(distances.sum() / df.sum())
        leader = int(np.argmax(df / 2 - distances))
        node.leader = int(members[leader])
        df, distances = (each[node.leader, members] for each in (agreement.df, agreement.distance))
        if not df.any():
            return
        outside = self._votes.copy()
        outside[members] = 0
        loading, among, information = self._loadings(members, outside)
        explained = float(np.mean(loading)) ** 2
        node.observed = float(df @ distances / df.sum())
        node.expected = float(df @ distance(loading * loading[leader]) / df.sum())
        if node.observed < node.expected:
            gain = agreement.log_likelihood(node.observed, node.observed)
            gain = gain - agreement.log_likelihood(node.observed, node.expected)
            node.evidence = float(df.sum() * gain) - math.log(math.comb(self._count, size))
        node.correlation = _error_correlation(node.within, explained)
        if (
            node.evidence > max(math.log(FAMILY_ODDS), sum(each.evidence for each in node.families))
            and min(node.correlation, _error_correlation(joined_at, explained)) >= LEAST_CORRELATION
            and _error_correlation(node.within, float(correlation(np.array(among))))
            >= LEAST_CORRELATION
            and self._not_just_experts(node, explained, among, information, df.sum() / (size - 1))
        ):
            node.families = [node]
            self._count_as_fewer(node)
        self._update_camps(node)

    def _count_as_fewer(self, family: _Cluster) -> None:
        block = np.ix_(family.members, family.members)
        self._weight[block] = self._weighted[block] = 0
        self._votes[family.members] = 1 / (1 + (len(family.members) - 1) * family.correlation)

    def _loadings(self, members: Ints, outside: Floats) -> tuple[Floats, float, float]:
        """The members' loadings on the outsiders' common factor, by least squares.

        Also the mean distance among the outsiders, and the precision of their consensus. That is
        0 unless there are two of them, who agree more than by chance.
        """
        agreement, weight, weighted = self._agreement, self._weight, self._weighted
        scale, product = weight @ outside, weighted @ outside
        total = float(outside @ scale)
        if total < 1e-9:
            # A lone outsider is taken to be as good as the members. Without one, the prior's are.
            others = np.flatnonzero(outside)
            among = agreement.mean(members, others) if len(others) else 1 / 3
            return np.full(len(members), math.sqrt(max(math.cos(math.pi * among), 0))), among, 0.0
        mean = float(outside @ product) / total
        loading = np.full(self._count, math.sqrt(max(mean, 0.01)))
        scale, product = scale * loading**2, product * loading
        for step in range(5):
            if step:
                scale, product = weight @ (outside * loading**2), weighted @ (outside * loading)
            fitted = (product / np.maximum(scale, 1e-12)).clip(-1, 1)
            loading = (loading + fitted) / 2
        revealed = loading.clip(0, 1) ** 2 * _efficiency(agreement.items)
        information = float(outside @ (revealed / (1 - revealed)))
        if not _beyond_chance(mean, total / 2, agreement.items):
            information = 0.0
        return fitted[members].clip(0, 1), float(distance(np.array(mean))), information

    def _not_just_experts(
        self, node: _Cluster, explained: float, among: float, information: float, df: float
    ) -> bool:
        """Whether the members could not simply be right, which would also make them agree.

        Then the outsiders would agree with them more than with each other (Spearman's tetrads),
        and their errors would have to be improbably small.
        """
        size, items = len(node.members), self._agreement.items
        # With nobody to be better than, a whole panel may simply have had an easy task.
        if size == self._count and odds_of_copies(df) < 1:
            return False
        # If the outsiders may all be guessing, merging many judges would hand them the answer.
        if not information and 2 < size < self._count and (size > 3 or 2 * size > self._count):
            others = np.setdiff1d(np.arange(self._count), node.members)
            if not _beyond_chance(
                math.cos(math.pi * self._agreement.mean(node.members, others)), df, items
            ):
                return False
        within = max(node.within, 1 / (df * items + 2))
        needed = math.tan(math.pi * within) / math.tan(math.pi * min(among, 1 / 3))
        evidence = min(math.log(abs(needed)), 0) ** 2 / (2 * _EXPERT_SD**2)
        if information:
            shared = math.cos(math.pi * node.within)
            excess = max(shared - explained, 0) / (
                1 / _efficiency(items) - shared + 1 / information
            )
            evidence += df / 2 * (excess - math.log1p(excess))
        return evidence > math.log(FAMILY_ODDS * self._count)

    def _update_camps(self, node: _Cluster) -> None:
        pairs = list(combinations(node.camps, 2))
        opposed = [self._opposed(*pair) for pair in pairs]
        if pairs and all(opposed):
            return
        large = len(node.members) >= _LEAST_CAMP * self._count
        # A majority is what the others are measured against, so it needs no evidence of its own.
        inside = max((len(camp.members) for camp in node.camps), default=0)
        shown = node.evidence > math.log(_CAMP_ODDS) or inside <= self._count / 2 < len(
            node.members
        )
        if large and shown and not any(opposed):
            node.camps = [node]
            return
        kept: list[_Cluster] = []
        for camp in sorted(node.camps, key=lambda camp: -len(camp.members)):
            if all(self._opposed(camp, other) for other in kept):
                kept.append(camp)
        node.camps = kept

    def _opposed(self, one: _Cluster, other: _Cluster) -> bool:
        agreement, within = self._agreement, max(one.within, other.within)
        if within >= 1 / 2 or not agreement.df[np.ix_(one.members, other.members)].any():
            return False
        across, first, second = correlation(
            np.array([agreement.mean(one.members, other.members), one.within, other.within])
        )
        # Spearman's correction for attenuation gives the distance between the camps' own orders.
        apart = float(distance(across / np.sqrt(first * second)))
        return apart > max(LEAST_DIFFERENCE, _LEAST_RATIO * within)


def _efficiency(items: int) -> float:
    """About the share of its values' variance that a ranking shows: 2 / pi for a pair."""
    return 1 - (2 - 4 / math.pi) / items


def _beyond_chance(correlation: float, df: float, items: int) -> bool:
    """Whether a correlation from Kendall's distance is two standard errors above none."""
    return correlation * math.sqrt(df) * _efficiency(items) >= 2


def _error_correlation(within: float, explained: float) -> float:
    """Of judges at this distance, where the truth explains this share of their values' variance."""
    return (math.cos(math.pi * within) - explained) / max(1 - explained, 1e-9)


def _families_given_camps(agreement: RankAgreement, root: _Cluster) -> list[_Cluster]:
    """Camps have no common factor, so search each by itself, unless it is a family as a whole."""
    in_camps = np.concatenate([camp.members for camp in root.camps])
    families = [each for each in root.families if not np.isin(each.members, in_camps).any()]
    for camp in root.camps:
        others = max(each.within for each in root.camps if each is not camp)
        # Equal errors give unequal distances where one camp's items happen to lie closer, so a
        # family must be tighter than the other camps by two standard errors too.
        df = max(float(agreement.df[camp.leader].max()), 1.0)
        whole = [
            family
            for family in root.families
            if _is_most_of(family, camp)
            and _error_correlation(family.within, math.cos(math.pi * others)) >= LEAST_CORRELATION
            and camp.within < others * math.exp(-2 / math.sqrt(df))
        ]
        families += whole or [
            replace(
                family, members=camp.members[family.members], leader=camp.members[family.leader]
            )
            for family in _Search(agreement.among(camp.members)).run().families
            if len(family.members) < len(camp.members)
        ]
    return families


def _is_most_of(family: _Cluster, camp: _Cluster) -> bool:
    return bool(2 * np.isin(family.members, camp.members).sum() > len(camp.members))


def _only_a_family(camp: _Cluster, families: list[_Cluster], judges: int) -> bool:
    least = max(_LARGE_FAMILY, _LARGE_SHARE * judges)
    return any(_is_most_of(family, camp) and len(family.members) < least for family in families)


def _joiners(panels: Panels, agreement: RankAgreement, family: _Cluster) -> Ints:
    """The judges outside the search who are more likely in the family than not."""
    if not len(rest := agreement.rest):
        return rest
    seen, df = (each[rest] for each in panels.distances_to(agreement.judges[family.leader]))
    gain = agreement.log_likelihood(seen, family.observed) - agreement.log_likelihood(
        seen, family.expected
    )
    odds = len(family.members) / max(len(agreement.judges) - len(family.members), 1)
    joiners: Ints = rest[(df > 0) & (df * gain + math.log(odds) > 0)]
    return joiners


def _assign_camps(
    found: Dependence, panels: Panels, agreement: RankAgreement, camps: list[_Cluster]
) -> None:
    """Each judge goes to the nearest leader, and is of that camp if nearer to it than to chance."""
    judges = np.append(agreement.judges, agreement.rest)
    seen = np.array(
        [panels.distances_to(agreement.judges[camp.leader])[0][judges] for camp in camps]
    )
    nearest, within = seen.argmin(axis=0), np.array([camp.within for camp in camps])
    belongs = seen.min(axis=0) < (within[nearest] + 0.5) / 2
    for number, camp in enumerate(camps):
        nearest[camp.members], belongs[camp.members] = number, True
    place = np.argsort(
        np.argsort(-np.bincount(nearest[belongs], minlength=len(camps)), kind="stable")
    )
    found.side[judges] = place[nearest] + 1
    found.camp[judges] = belongs * found.side[judges]
