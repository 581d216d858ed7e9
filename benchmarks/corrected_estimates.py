"""Estimates corrected by a verified sample, on real verdicts, and the other published results.

Each run hides all of the truth but a random part. `held` is the share of 95% intervals that hold
the value from the full truth, and `error` is the root mean square distance from it, as a ratio to
that of the verified part alone.
"""

import argparse
from dataclasses import replace

import numpy as np
import polars as pl
from harness import SHARED

import rejudge
from rejudge._boards.options import BoardOptions
from rejudge._boards.places import places
from rejudge._codings.read import load_code_truth, load_codings
from rejudge._codings.shares import analyse_shares
from rejudge._codings.study import CodedVariable
from rejudge._data.arrays import owners
from rejudge._rankings.board.analysis import rank_standings
from rejudge._rankings.board.panel import BoardPanel
from rejudge._rankings.read import load_rank_truth, load_rankings

DATA = SHARED / "data"
PAIRS = DATA / "llm_pairs"
BOARDS = [("arena", 500), ("vicuna80", 20), ("pandalm", 20), ("llmbar", 50)]
VERIFIED_DOCUMENTS = 100


def holds(estimate, value):
    low, high = estimate.interval(0.95)
    return (low - 1e-9 <= value) & (value <= high + 1e-9)


def boards(runs):
    print(
        f"{'Board':10}{'verified':>9}{'judges':>8}{'held':>8}{'ranks':>8}{'error':>7}{'refused':>9}"
    )
    options = BoardOptions()
    for name, count in BOARDS:
        rankings = load_rankings(PAIRS / name / "comparisons.csv")
        truth = load_rank_truth(PAIRS / name / "human.csv", rankings)
        people = replace(truth.reference, shown=0 * truth.reference.shown)
        full = rank_standings(people, None, options)[0]
        true, random = full.score.value, np.random.default_rng(0)
        held, ranks, ours, alone, refused = [], [], [], [], 0
        for _ in range(runs):
            drawn = random.choice(np.unique(people.question), count, replace=False)
            part = people.take(np.isin(people.question, drawn))
            board, sample, _ = rank_standings(rankings, replace(truth, reference=part), options)
            placed = places(board, options)
            refused += sample is None
            held.append(holds(board.score, true))
            ranks.append((placed["rank_low"] <= full.rank) & (full.rank <= placed["rank_high"]))
            ours.append(board.score.value - true)
            alone.append(rank_standings(part, None, options)[0].score.value - true)
        error = np.sqrt(np.mean(np.square(ours)) / np.nanmean(np.square(alone)))
        print(
            f"{name:10}{count:9}{holds(board.judged, true).mean():8.0%}{np.mean(held):8.1%}"
            f"{np.mean(ranks):8.1%}{error:7.2f}{refused:9}",
            flush=True,
        )


def shares(runs, method):
    print(
        f"{'Shares':16}{'judges':>7}{'held':>8}{'lowest':>8}{'error':>7}{'width':>7}{'refused':>9}"
    )
    for path in sorted(DATA.glob("*/*/codings.csv")):
        if not (path.parent / "truth.csv").exists():
            continue
        codings = load_codings(path)
        truth = load_code_truth(path.parent / "truth.csv", codings)
        if not truth.known.all():
            # Only documents with a truth can be drawn, so they are the whole.
            frame = pl.read_csv(path, infer_schema=False)
            kept = codings.documents.filter(truth.known).implode()
            codings = load_codings(frame.filter(pl.col("document").is_in(kept)))
            truth = load_code_truth(path.parent / "truth.csv", codings)
        if truth.known.sum() > VERIFIED_DOCUMENTS:
            _shares_of(path.parent.name, codings, truth, runs, method)


def _shares_of(name, codings, truth, runs, method):
    fixed = {"attributes": None, "scale": None, "learn": False, "opinion": False}
    whole = CodedVariable(codings=codings, truth=truth, method=method, level=0.95, seed=0, **fixed)
    table = np.zeros((len(truth.known), len(truth.codes)))
    table[owners(truth.start), truth.code] = 1
    true, random = table.mean(axis=0), np.random.default_rng(0)
    held, ours, alone, widths, refused = [], [], [], [], 0
    for _ in range(runs):
        known = random.permutation(len(table)) < VERIFIED_DOCUMENTS
        start = np.append(0, np.cumsum(np.diff(truth.start) * known))
        part = replace(truth, known=known, start=start, code=truth.code[known[owners(truth.start)]])
        study = replace(whole, truth=part)
        # The merge never sees the truth, so one fit serves every run.
        vars(study).update(merge=whole.merge, first=whole.first)
        found = analyse_shares(study).tables["shares"]()
        refused += not found["corrected"][0]
        held.append(holds(found["share"], true))
        widths.append(np.ptp(found["share"].interval(0.95), axis=0))
        ours.append(found["share"].value - true)
        alone.append(table[known].mean(axis=0) - true)
    judged = analyse_shares(replace(whole, truth=replace(truth, known=0 * known > 0)))
    judged = holds(judged.tables["shares"]()["share"], true).mean()
    error = np.sqrt(np.mean(np.square(ours)) / np.mean(np.square(alone)))
    print(
        f"{name:16}{judged:7.0%}{np.mean(held):8.1%}{np.mean(held, axis=0).min():8.0%}{error:7.2f}"
        f"{np.mean(widths):7.3f}{refused:9}",
        flush=True,
    )


def peers():
    from ppi_py import ppi_mean_pointestimate

    folder = DATA / "llm_labels" / "framing"
    truth = pl.read_csv(folder / "truth.csv")
    judged = pl.read_csv(folder / "codings.csv").filter(judge="gpt-4o", repeat=1)
    both = judged.join(truth.sample(100, seed=0), on="document", how="left", suffix="_true")
    known = both["code_true"].is_not_null().to_numpy()
    yes, true = ((both[name] == "yes").cast(float).to_numpy() for name in ("code", "code_true"))
    theirs = ppi_mean_pointestimate(true[known], yes[known], yes[~known]).item()
    ours = rejudge.code(judged, truth=truth.sample(100, seed=0), method="majority").shares
    ours = ours.filter(code="yes")["share"].item()
    print(f"framing, one judge: share {ours:.6f}; ppi-python {theirs:.6f}")

    test = rejudge.code(folder / "codings.csv", truth=folder / "human.csv", method="majority")
    row = test.replacement.filter(judge="gpt-4o").row(0, named=True)
    print(
        f"framing, gpt-4o: winning rate {row['winning_rate']:.2f}, advantage"
        f" {row['advantage']:.2f}; the authors have 1.00 and 0.92"
    )

    published = pl.read_csv(PAIRS / "alpaca" / "published.csv")
    for control in (None, "length"):
        board = rejudge.rank(
            PAIRS / "alpaca" / "comparisons.csv", baseline="gpt4_1106_preview", control=control
        ).leaderboard
        apart = (100 * pl.col("win_rate") - pl.col("length_controlled")).abs().mean()
        print(
            f"alpaca, control {control}: {board['item'][:2].to_list()} lead;"
            f" {board.join(published, on='item').select(apart).item():.1f} points from the"
            " published length-controlled rates"
        )


def position():
    """The judges' position biases in log-odds, where the orders vary. They set a board's prior."""
    for name in ("arena", "vicuna80", "llmbar"):
        rankings = load_rankings(DATA / "llm_pairs" / name / "comparisons.csv")
        bias = BoardPanel(rankings, BoardOptions()).strengths.coefficients
        size = np.sqrt(np.mean(bias**2))
        print(f"{name:10} {len(bias)} judges, {bias.min():.2f} to {bias.max():.2f}, rms {size:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["boards", "shares", "peers", "position"])
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--method", default="hierarchical")
    options = parser.parse_args()
    if "boards" in options.parts:
        boards(options.runs)
    if "shares" in options.parts:
        shares(options.runs, options.method)
    if "peers" in options.parts:
        peers()
    if "position" in options.parts:
        position()


if __name__ == "__main__":
    main()
