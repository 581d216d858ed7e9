"""rejudge beside each peer, on the same input in the same run.

    python benchmarks/speed.py [RACE...]

Each side runs in a fresh process, after a warm-up on a small input. rejudge is timed from a pandas
frame to the table asked for. A peer is handed its own input format, and that conversion is free.
"""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import inputs
import pandas as pd
from harness import in_fresh_process, print_timing

import rejudge


def ours(verb, table, **options):
    def prepare(frame):
        return lambda: getattr(rejudge, verb)(frame, quiet=True, **options).tables[table]

    return prepare


def choix_ilsr(frame):
    import choix

    orders = pd.factorize(frame["item"])[0].reshape(-1, 10).tolist()
    return lambda: choix.ilsr_rankings(10, orders)


def crowdkit_dawid_skene(frame, **stopping):
    """Left to its own rule, it settles well within the 20 iterations."""
    from crowdkit.aggregation import DawidSkene

    return lambda: DawidSkene(n_iter=20, **stopping).fit_predict(frame)


def crowdkit_binary_relevance(frame):
    from crowdkit.aggregation import BinaryRelevance, DawidSkene

    lists = frame.groupby(["document", "judge"])["code"].agg(list).reset_index()
    lists.columns = ["task", "worker", "label"]
    return lambda: BinaryRelevance(DawidSkene(n_iter=20)).fit_predict(lists)


def nltk_masi(frame):
    from nltk.metrics import masi_distance
    from nltk.metrics.agreement import AnnotationTask

    sets = frame.groupby(["judge", "document"])["code"].agg(frozenset)
    triples = [(*key, codes) for key, codes in sets.items()]
    return lambda: AnnotationTask(triples, distance=masi_distance).alpha()


def evalica_bradley_terry(frame):
    import evalica

    winners = [evalica.Winner.X] * len(frame)
    return lambda: evalica.bradley_terry(frame["winner"], frame["loser"], winners)


@dataclass(frozen=True)
class Race:
    work: str
    make: Callable
    size: int
    ours: Callable
    peer_name: str
    peer: Callable
    target: float


def rank_by(method):
    return ours("rank", "consensus", method=method)


def merge_by(method):
    return ours("code", "merged", method=method)


_RANKINGS = partial(Race, make=inputs.rankings, size=100_000, peer_name="choix", peer=choix_ilsr)
_LABELS = partial(
    Race, make=inputs.labels, size=1_000_000, peer_name="crowd-kit", peer=crowdkit_dawid_skene
)
RACES = {
    "plackett-luce": _RANKINGS(
        "100,000 rankings of 10, plackett-luce", ours=rank_by("plackett-luce"), target=20
    ),
    "rankings": _RANKINGS("The same, hierarchical", ours=rank_by("hierarchical"), target=1),
    "repeats": _RANKINGS(
        "The same, where 50,000 judges answer twice",
        make=inputs.repeated_rankings,
        ours=rank_by("hierarchical"),
        target=5,
    ),
    "dawid-skene": _LABELS(
        "1,000,000 labels, dawid-skene", ours=merge_by("dawid-skene"), target=20
    ),
    "labels": _LABELS("The same, hierarchical", ours=merge_by("hierarchical"), target=5),
    "labels-twenty-steps": _LABELS(
        "The same, with the peer made to run all 20 iterations",
        ours=merge_by("hierarchical"),
        peer=partial(crowdkit_dawid_skene, tol=-float("inf")),
        target=10,
    ),
    "sets": Race(
        "10,000 documents, 100 codes, hierarchical",
        inputs.code_sets,
        10_000,
        merge_by("hierarchical"),
        "crowd-kit",
        crowdkit_binary_relevance,
        50,
    ),
    "masi": Race(
        "2,000 documents, every agreement measure",
        inputs.code_sets,
        2_000,
        ours("code", "agreement", method="majority"),
        "NLTK",
        nltk_masi,
        200,
    ),
    "pairs": Race(
        "1,000,000 pairs, Bradley-Terry",
        inputs.pairs,
        1_000_000,
        rank_by("plackett-luce"),
        "evalica",
        evalica_bradley_terry,
        1,
    ),
}


def run_side(race, side):
    if side == "peer":
        warnings.simplefilter("ignore")
    prepare = getattr(race, side)
    prepare(pd.DataFrame(race.make(race.size // 50)))()
    print_timing(prepare(pd.DataFrame(race.make(race.size))))


def main(chosen):
    print("| Work | rejudge | Peer | Ratio | Target | Peak memory: rejudge, peer |")
    print("| --- | --- | --- | --- | --- | --- |")
    peers = {}
    for name in chosen:
        race = RACES[name]
        mine = in_fresh_process(__file__, "--side", name, "ours")
        if (race.peer, race.make) not in peers:
            peers[race.peer, race.make] = in_fresh_process(__file__, "--side", name, "peer")
        peer = peers[race.peer, race.make]
        ratio = peer["seconds"] / mine["seconds"]
        print(
            f"| {race.work} | {mine['seconds']:.3f} s | {race.peer_name} {peer['seconds']:.2f} s"
            f" | {ratio:.1f}x | {race.target}x{'' if ratio >= race.target else ', missed'}"
            f" | {mine['peak']:.0f} MB, {peer['peak']:.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--side"]:
        run_side(RACES[sys.argv[2]], sys.argv[3])
    else:
        main(sys.argv[1:] or RACES)
