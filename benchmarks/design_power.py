"""The level and power of the test of experience under both schemes, at the paper's size."""

import sys

import polars as pl

import rejudge


def experience_tests(scheme, effect, seed):
    """Design, simulate and analyse one experiment, and return the tests for analysts."""
    design = rejudge.design(documents=24, judges=12, reviewers=4, scheme=scheme, seed=seed)
    study = rejudge.simulate(
        "codings",
        assignments=design.assignments,
        judges=design.roster,
        experience_effect=effect,
        seed=seed,
    )
    # Each further measure and role would be a model of its own.
    codings = study.codings.filter(pl.col("reviews").is_null()).drop("seconds")
    result = rejudge.code(codings, truth=study.truth, judges=design.roster, method="majority")
    return result.anova.filter(role="analyst")


def share_found(scheme, effect, runs):
    tests = pl.concat(experience_tests(scheme, effect, seed) for seed in range(runs))
    return (tests.filter(measure="hit_rate")["p_value"] < 0.05).sum() / runs


def main(runs):
    print(f"Share of {runs} experiments with p < 0.05.\n")
    print("| Scheme | No effect | Experience adds 1.2 to the log-odds of a hit |")
    print("| --- | --- | --- |")
    for scheme in ("king", "crossed"):
        level, power = (share_found(scheme, effect, runs) for effect in (0, 1.2))
        print(f"| {scheme} | {level:.3f} | {power:.3f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
