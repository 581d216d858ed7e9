"""The default ranking method on simulated judges: its error, its intervals and its probabilities.

    python benchmarks/ranking_simulation.py [PANELS]

Each of the PANELS (40) is ten judges who rank ten items twice on 20 questions. In the fourth row,
two of the judges also follow the order shown. In the last, four judges compare every pair of five
items in both orders, on 40 questions. These judges share no error, and the fit allows for none.
"""

import sys
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import polars as pl

import rejudge
from rejudge._stats.fitted import FitOptions

REGIMES = [("independent", 0.0), ("habits", 0.0), ("stubborn", 0.0), ("habits", 2.0)]
TRAITS = ("noise", "bias", "error", "position_bias")


def about_the_panel(rankings):
    """No option weighs the judges and yet leaves out shared error, as --opinion weighs none."""
    with patch("rejudge._rankings.options.FitOptions", partial(FitOptions, panel=True)):
        return rejudge.rank(rankings, quiet=True)


def discordant_pairs(result, truth):
    """The mean count over the questions, with a tie as a half."""
    items = result.consensus.join(truth.rename({"rank": "true"}), ["question", "item"])
    pairs = items.join(items, "question").filter(pl.col("true") < pl.col("true_right"))
    wrong = (1 + (pairs["rank"] - pairs["rank_right"]).sign()) / 2
    return wrong.sum() / truth["question"].n_unique()


def checks(result, study):
    """Whether each interval holds its truth, and whether each pair given about 80% is right."""
    truth = study.truth.rename({"rank": "true"})
    items = result.consensus.join(truth, ["question", "item"])
    pairs = (
        result.precedence.filter(pl.col("probability").is_between(0.75, 0.85))
        .join(truth, ["question", "item"])
        .join(truth.rename({"item": "other"}), ["question", "other"])
    )
    found = {
        "rank": items["true"].is_between(items["rank_low"], items["rank_high"]),
        "pair": pairs["true"] < pairs["true_right"],
    }
    true = study.judges.sort("judge")
    true = true.with_columns(error=(pl.col("noise") ** 2 + pl.col("bias") ** 2).sqrt())
    judges = result.judges.sort("judge")
    for name in set(TRAITS) & set(judges.columns):
        found[name] = true[name].is_between(judges[f"{name}_low"], judges[f"{name}_high"])
    return found


def measure(regime, position_bias, panels):
    held, compared = {}, []
    for seed in range(panels):
        size = {"questions": 20, "items": 10, "judges": 10, "repeats": 2}
        study = rejudge.simulate(
            "rankings", regime=regime, position_bias=position_bias, seed=seed, quiet=True, **size
        )
        rankings = study.rankings if position_bias else study.rankings.drop("shown")
        result = about_the_panel(rankings)
        for name, values in checks(result, study).items():
            held.setdefault(name, []).extend(values)
        if not position_bias:
            peer = rejudge.rank(rankings, method="thurstone", draws=500, chains=2, quiet=True)
            compared.append([discordant_pairs(fit, study.truth) for fit in (result, peer)])
    return {name: np.mean(values) for name, values in held.items()}, np.array(compared)


def every_pair(seed, questions=40, judges=4, items=5):
    random = np.random.default_rng(seed)
    noise, bias = random.uniform(0.3, 1.2, (2, judges))
    pull, location = random.normal(0.5, 0.6, judges), random.normal(size=(questions, items))
    view = location[:, None] + bias[:, None] * random.normal(size=(questions, judges, items))
    cells = np.indices((questions, judges, items, items)).reshape(4, -1)
    question, judge, left, right = cells[:, cells[2] != cells[3]]
    lead = view[question, judge, left] - view[question, judge, right] + pull[judge]
    won = random.normal(lead, np.sqrt(2) * noise[judge]) > 0
    pairs = {"question": question, "judge": judge, "left": left, "right": right}
    places = dict(zip(("question", "item"), np.indices(location.shape).reshape(2, -1), strict=True))
    rank = (-location).argsort().argsort().ravel() + 1
    traits = {"judge": range(judges), "noise": noise, "bias": bias, "position_bias": pull}
    return SimpleNamespace(
        rankings=pl.DataFrame(pairs | {"label": np.where(won, left, right)}).cast(pl.String),
        truth=pl.DataFrame(places).cast(pl.String).with_columns(rank=rank),
        judges=pl.DataFrame(traits),
    )


def shares(held):
    return [f"{held[name]:.1%}" if name in held else "" for name in ("rank", "pair", *TRAITS)]


def main(panels=40):
    names = ["Regime", "Pairs wrong", "thurstone", "Change", "Rank held", "Right at 80%", *TRAITS]
    print(f"| {' | '.join(names)} |\n|{' --- |' * len(names)}")
    for regime, position_bias in REGIMES:
        held, compared = measure(regime, position_bias, panels)
        cells = [regime + ", with position bias" * bool(position_bias), "", "", ""]
        if len(compared) > 1:
            ours, peer = compared.mean(axis=0)
            doubt = np.std(compared @ [1, -ours / peer], ddof=1) / np.sqrt(len(compared)) / peer
            cells[1:] = f"{ours:.2f}", f"{peer:.2f}", f"{ours / peer - 1:+.0%} ± {doubt:.0%}"
        print(f"| {' | '.join(cells + shares(held))} |", flush=True)
    studies = map(every_pair, range(1000, 1000 + 3 * panels))
    found = [checks(about_the_panel(study.rankings), study) for study in studies]
    held = {name: pl.concat(each[name] for each in found).mean() for name in found[0]}
    print(f"| every pair in both orders | | | | {' | '.join(shares(held))} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
