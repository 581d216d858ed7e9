"""How often the 95% intervals of `rejudge code` hold the true value.

    python benchmarks/agreement_coverage.py [--studies N] [--seed N] [WORLD...]

Each world is simulated many times. A true value is the estimate from one sample of 200,000
documents. Documents differ in difficulty, so judges err together. Agreement is about the judges at
hand, who stay the same; the modes are about judges like them, who are drawn afresh for each study.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import expit

import rejudge

POPULATION = 200_000
COMMON = (0.5, 0.4, 0.3, 0.3, 0.2, 0.2)
# The columns that name a row of each table, and its estimates.
ESTIMATES = {
    "agreement": (["measure", "code"], ["value"]),
    "judge_pairs": (["judge", "other_judge"], ["consistency", "raw", "kappa"]),
    "judges": (["judge"], ["hit_rate", "false_rate", "peer_consistency", "self_consistency"]),
    "scores": (["method"], ["f1", "accuracy"]),
    "modes": (["mode"], ["hit_rate", "false_rate", "codes", "minutes"]),
    "codes": (["code"], ["hit_rate", "false_rate"]),
}


@dataclass(frozen=True)
class World:
    """`ease` and `slip` are the log odds of a hit and of a false code; `spread` is the judges'."""

    documents: int
    judges: int
    per_document: int | None = None
    prevalence: tuple[float, ...] = COMMON
    ease: float = 1.6
    slip: float = -3.0
    spread: float = 0.3
    single: bool = False
    repeats: float = 0.0
    reviewers: int = 0
    fresh_judges: bool = False
    rare: bool = False
    tables: tuple[str, ...] = ("agreement",)


_JUDGED = ("agreement", "judge_pairs", "judges", "scores")
_RATED = ("agreement", "judges", "scores")
_RARE = World(500, 3, prevalence=(0.02,) * 6, slip=-7.0, rare=True)
_MODES = World(100, 8, 3, fresh_judges=True, tables=("modes", "codes"))
WORLDS = {
    "sets": World(100, 3, repeats=0.5, tables=_JUDGED),
    "two-judges": World(100, 2),
    "gaps": World(150, 8, 3),
    "labels": World(100, 3, prevalence=(0.4, 0.3, 0.2, 0.1), single=True, tables=_JUDGED),
    "two-labels": World(50, 2, prevalence=(0.5, 0.5), single=True),
    "rare": _RARE,
    "rare-two-judges": replace(_RARE, judges=2),
    "rare-clear": replace(_RARE, judges=2, ease=3.5, slip=-9.0),
    "rare-vague": replace(_RARE, judges=2, ease=0.0, slip=-5.5),
    "modes": _MODES,
    "modes-three-judges": replace(_MODES, judges=3, documents=300),
    "modes-crowd": replace(_MODES, judges=60, documents=200, spread=0.6),
    "modes-reviewed": replace(_MODES, documents=200, reviewers=4),
    "modes-king": replace(_MODES, documents=24, judges=12, reviewers=4),
    "ten-careful": World(30, 10, ease=4.5, slip=-6.5, tables=_RATED),
    "few-sets": World(12, 3, tables=_RATED),
    "few-labels": World(15, 2, prevalence=(0.5, 0.3, 0.2), single=True, tables=_JUDGED),
    "dominant": World(120, 2, prevalence=(0.9, 0.06, 0.04), ease=3.0, single=True),
    "near-perfect": World(40, 3, prevalence=(0.25,) * 4, ease=4.5, single=True, tables=_RATED),
    "scale": World(60, 9, 4, prevalence=(0.1, 0.1, 0.2, 0.3, 0.2, 0.1), ease=0.5, single=True),
    "very-rare": replace(_RARE, documents=300, judges=4, prevalence=(0.01,) * 6),
    "modes-two-judges": replace(_MODES, judges=2, per_document=2, documents=400),
    "modes-unlike": replace(_MODES, judges=4, per_document=2, documents=150, spread=0.6),
    "modes-alike": replace(_MODES, judges=5, per_document=2, documents=600, spread=0.15),
    "modes-two-reviewers": replace(_MODES, judges=6, documents=250, reviewers=2, spread=0.4),
}


def simulate(world, random):
    """The codings and the truth."""
    count, codes = world.documents, len(world.prevalence)
    people = np.random.default_rng(1) if not world.fresh_judges else random
    skill = people.normal(0, world.spread, (3, world.judges + world.reviewers))
    truth = _truth(world, random)
    ease = random.normal(0, 0.7, (count, 1)) + random.normal(0, 0.7, (count, codes))
    length = random.lognormal(5, 0.3, count)

    def look(document, judge):
        care = ease[document] + skill[0, judge, None]
        if world.single:
            right = random.random(len(judge)) < expit(world.ease + care[:, 0])
            label = truth[document].argmax(axis=1) + ~right * random.choice([-1, 1], len(judge))
            return np.eye(codes, dtype=bool)[label % codes]
        false = world.slip - ease[document] / 2 + skill[1, judge, None]
        return random.random(care.shape) < expit(
            np.where(truth[document], world.ease + care, false)
        )

    def rows(document, judge, chosen, **columns):
        seconds = length[document] * random.lognormal(skill[2, judge] / 2, 0.2)
        return _rows(chosen, document=document, judge=judge, seconds=seconds, **columns)

    team = _teams(world, random)
    document, judge = np.repeat(np.arange(count), team.shape[1]), team.ravel()
    first = look(document, judge)
    again = random.random(len(judge)) < world.repeats
    frames = [
        rows(document, judge, first, repeat=1),
        rows(document[again], judge[again], look(document[again], judge[again]), repeat=2),
    ]
    if world.reviewers:
        every, work = np.arange(count), first.reshape(count, -1, codes)
        checker = random.integers(world.reviewers, size=count)
        for step, seen in enumerate(([0], [1, 2])):
            reviewer = world.judges + (checker + step) % world.reviewers
            own, convinced = look(every, reviewer), random.random((count, codes)) < 0.6
            chosen = np.where(convinced, own, work[:, seen].any(axis=1))
            reviews = [";".join(map(str, judges)) for judges in team[:, seen].tolist()]
            frames.append(rows(every, reviewer, chosen, repeat=1, reviews=reviews))
    return pl.concat(frames, how="diagonal"), _rows(truth, document=np.arange(count))


def _truth(world, random):
    count, codes = world.documents, len(world.prevalence)
    if world.single:
        return np.eye(codes, dtype=bool)[random.choice(codes, count, p=world.prevalence)]
    if world.rare:
        exact = np.arange(count)[:, None] < np.multiply(world.prevalence, count)
        return random.permuted(exact, axis=0)
    return random.random((count, codes)) < world.prevalence


def _teams(world, random):
    size = world.per_document or world.judges
    steps = random.integers(1, world.judges // size + 1, (world.documents, size))
    return (
        random.integers(world.judges, size=(world.documents, 1)) + steps.cumsum(1)
    ) % world.judges


def _rows(chosen, **columns):
    coding, code = np.nonzero(np.column_stack([chosen, ~chosen.any(axis=1)]))
    names = pl.Series("code", [*map(str, range(chosen.shape[1])), None])
    return pl.DataFrame(columns)[coding].with_columns(names.gather(code))


def estimates(world, random):
    """Every estimate of one study, with its interval."""
    codings, truth = simulate(world, random)
    result = rejudge.code(
        codings,
        truth=truth if world.tables != ("agreement",) else None,
        method="majority",
        sets=not world.single,
        scale="interval" if world.single else "nominal",
        quiet=True,
    )
    found = []
    for table in world.tables:
        keys, names = ESTIMATES[table]
        for row in result.tables[table].to_dicts():
            key = "/".join(str(row[name]) for name in keys)
            found += [
                (table, key, _kind(table, name, row), row[name], *_ends(row, name))
                for name in names
                if row[name] is not None
            ]
    schema = ["table", "key", "kind", "value", "low", "high"]
    return pl.DataFrame(found, schema, orient="row", infer_schema_length=None)


def _ends(row, name):
    return row[f"{name}_low"], row[f"{name}_high"]


def _kind(table, name, row):
    """Rows of one kind, such as each code's alpha, are counted together."""
    if table == "agreement":
        return row["measure"] + ("" if row["code"] is None else " by code")
    if table == "modes":
        return f"{name} of {row['mode']}"
    return f"{name} overall" if table == "codes" and row["code"] is None else f"{name} in {table}"


def coverage(world, studies, *, population=POPULATION, seed=0):
    """By kind of estimate: its intervals, the share that held the true value, and their width."""
    random = np.random.default_rng(seed)
    large = replace(world, documents=population)
    if world.fresh_judges:
        large = replace(
            large, judges=population // 5, reviewers=world.reviewers and population // 5
        )
    true = estimates(large, random).select("table", "key", "kind", true="value")
    found = pl.concat((estimates(world, random) for _ in range(studies)), how="vertical_relaxed")
    return (
        found.join(true, ["table", "key", "kind"], maintain_order="left")
        .filter(pl.col("kind").str.ends_with("by code") | (not world.rare))
        .group_by("kind", maintain_order=True)
        .agg(
            intervals=pl.len(),
            covered=pl.col("true").is_between("low", "high").fill_null(False).mean(),
            too_low=(pl.col("high") < pl.col("true")).mean(),
            too_high=(pl.col("low") > pl.col("true")).mean(),
            width=(pl.col("high") - pl.col("low")).median(),
        )
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", metavar="WORLD", default=list(WORLDS))
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    print("| World | Estimate | Covered | Wholly below | Wholly above | Median width |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in asked.worlds:
        for kind, _, *shares, width in coverage(
            WORLDS[name], asked.studies, seed=asked.seed
        ).rows():
            cells = " | ".join(f"{share:.1%}" for share in shares)
            print(f"| {name} | {kind} | {cells} | {width:.3f} |", flush=True)


if __name__ == "__main__":
    main()
