"""How time and memory grow with the input, and how quickly the program starts.

    python benchmarks/growth.py [--small] [CASE...]

Each case runs a command on CSV files, with `--out` and `--report`, at a tenth of its size and in
full. Ten times the rows should cost at most twelve times the time and memory. A name may be a
pattern, such as 'plan-*', and `start-up` is one too. `--small` only shows that the cases run.
"""

import argparse
import contextlib
import io
import os
import subprocess
import sys
import time
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import inputs
from harness import in_fresh_process, print_timing

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
MILLION = 1_000_000


class Case(NamedTuple):
    """In `command`, {size} is the size, and {data}, {truth} and {prices} are files.

    `data` and the others make those files' columns from the size, which counts `noun`.
    """

    command: str
    size: int
    noun: str = "rows"
    data: Callable | None = None
    truth: Callable | None = None
    prices: Callable | None = None


def verified(command, size, make, rows_each, noun="rows", **others):
    """A case in which a tenth of the documents or questions has a truth."""
    truth = lambda size: make(size, verified=size // rows_each // 10)  # noqa: E731
    return Case(f"{command} {{data}} --truth {{truth}}", size, noun, make, truth, **others)


def questions(rows, **options):
    """Ten judges rank ten items on each."""
    return inputs.rankings(rows // 10, questions=rows // 100, judges=10, **options)


def one_question(rows):
    return inputs.rankings(rows // 10)


def raw_verdicts(make, documents):
    """A truth of as many reference judges as the size, who all answer the same documents."""
    return lambda judges: make(documents * judges, judges=judges, per_document=judges)


def sized(make, rows, option, **fixed):
    """An input of so many rows, in which the size is that of `option`."""
    return lambda size, **others: make(rows, **{option: size}, **fixed, **others)


def priced(judges):
    return lambda _: inputs.prices(judges)


sets = partial(inputs.code_sets, judges=200)
panel_battles = partial(inputs.battles, judges=5)
panel_labels, panel_ratings = (partial(make, judges=5) for make in (inputs.labels, inputs.ratings))
RANK, BOARD, CODE, RATE = "rank {data}", "rank {data} --leaderboard", "code {data}", "rate {data}"
PLAN = "plan --judgment-cost 1"
PRICED = "plan --prices {prices}"

CASES = {
    "code-labels": Case(CODE, 10 * MILLION, data=inputs.labels),
    "code-sets": Case(CODE, 980_000, "documents", sets),
    "code-codebook": Case(CODE, 100_000, "documents", partial(sets, codes=50_000, judges=50)),
    "code-truth": verified("code", MILLION, inputs.labels, 5),
    "code-learn": verified("code --learn", MILLION, inputs.labels, 5),
    "code-learn-sets": verified("code --learn", 100_000, sets, 1, "documents"),
    "code-judges": Case(CODE, 100_000, "judges", sized(inputs.labels, MILLION, "judges")),
    "code-codes": Case(CODE, 1000, "codes", sized(inputs.labels, MILLION, "classes")),
    "code-variables": Case(
        CODE, 200, "variables", lambda size: inputs.as_variables(panel_labels(1000), size)
    ),
    "code-reference": Case(
        CODE + " --truth {truth}",
        200,
        "reference judges",
        lambda _: panel_labels(5000),
        raw_verdicts(inputs.labels, 1000),
    ),
    "rank-questions": Case(RANK, MILLION, data=questions),
    "rank-more-questions": Case(RANK, 10 * MILLION, data=questions),
    "rank-judges": Case(RANK, 10 * MILLION, data=one_question),
    "rank-pairs": Case(RANK, MILLION, data=inputs.pairs),
    "rank-more-pairs": Case(RANK, 10 * MILLION, data=inputs.pairs),
    "rank-battles": Case(RANK, MILLION, data=panel_battles),
    "rank-items": Case(RANK, 5000, "items", sized(inputs.rankings, 10, "items")),
    "rank-truth": verified("rank", MILLION, questions, 100),
    "rank-learn": verified("rank --learn", MILLION, questions, 100),
    "board-battles": Case(BOARD, 200_000, data=inputs.battles),
    "board-more-battles": Case(BOARD, 10 * MILLION, data=inputs.battles),
    "board-panel": Case(BOARD, MILLION, data=panel_battles),
    "board-more-panel": Case(BOARD, 10 * MILLION, data=panel_battles),
    "board-truth": verified("rank --leaderboard", MILLION, panel_battles, 5),
    "board-systems": Case(BOARD, 2000, "systems", sized(inputs.battles, 200_000, "systems")),
    "board-covariates": Case(BOARD, 200, "covariates", sized(panel_battles, 20_000, "covariates")),
    "rate-ratings": Case(RATE, 10 * MILLION, data=inputs.ratings),
    "rate-truth": verified("rate", MILLION, inputs.ratings, 5),
    "rate-learn": verified("rate --learn", MILLION, inputs.ratings, 5),
    "rate-board": Case(RATE, 10 * MILLION, data=inputs.rated_systems),
    "rate-board-truth": verified("rate", MILLION, inputs.rated_systems, 50),
    "rate-judges": Case(RATE, 100_000, "judges", sized(inputs.ratings, MILLION, "judges")),
    "rate-systems": Case(RATE, 2000, "systems", sized(inputs.rated_systems, MILLION, "systems")),
    "rate-covariates": Case(
        RATE, 200, "covariates", sized(inputs.rated_systems, 20_000, "covariates")
    ),
    "rate-variables": Case(
        RATE, 200, "variables", lambda size: inputs.as_variables(panel_ratings(1000), size)
    ),
    "rate-reference": Case(
        RATE + " --truth {truth}",
        200,
        "reference judges",
        lambda _: panel_ratings(5000),
        raw_verdicts(inputs.ratings, 1000),
    ),
    "plan-labels": Case(PLAN + " {data}", MILLION, data=inputs.labels),
    "plan-sets": verified(PLAN, 100_000, sets, 1, "documents"),
    "plan-rankings": Case(PLAN + " {data}", MILLION, data=questions),
    "plan-ratings": Case(PLAN + " {data}", MILLION, data=inputs.ratings),
    "plan-detect": Case("plan {data} --detect 0.01", MILLION, data=panel_battles),
    "plan-prices-labels": verified(PRICED, MILLION, panel_labels, 5, prices=priced(5)),
    "plan-prices-battles": verified(PRICED, MILLION, panel_battles, 5, prices=priced(5)),
    "plan-prices-ratings": verified(PRICED, MILLION, panel_ratings, 5, prices=priced(5)),
    "plan-prices-judges": Case(
        PRICED + " {data} --truth {truth}",
        1000,
        "priced judges",
        raw_verdicts(inputs.labels, 200),
        lambda size: raw_verdicts(partial(inputs.labels, verified=200), 200)(size),
        inputs.prices,
    ),
    "search": verified("search", 100_000, sets, 1, "documents"),
    "next-labels": Case("next {data}", MILLION, data=inputs.labels),
    "next-rankings": Case("next {data}", MILLION, data=questions),
    "next-pairs": Case("next {data}", MILLION, data=inputs.pairs),
    "next-battles": Case("next {data}", MILLION, data=panel_battles),
    "next-ratings": Case("next {data}", MILLION, data=inputs.ratings),
    "next-count": Case(
        "next {data} --count {size}", 100_000, "judgments", lambda _: inputs.labels(MILLION)
    ),
    "next-verify": Case("next {data} --verify 1000", MILLION, data=inputs.labels),
    "design": Case(
        "design --documents {size} --judges 120 --reviewers 12 --repeats 0.1", MILLION, "documents"
    ),
    "design-judges": Case("design --documents 100000 --judges {size}", 100_000, "judges"),
    "simulate-rankings": Case("simulate rankings --questions {size}", 50_000, "questions"),
    "simulate-codings": Case("simulate codings --documents {size}", 300_000, "documents"),
    "simulate-ratings": Case("simulate ratings --documents {size}", MILLION, "documents"),
    "convert": Case("convert {data}", MILLION, data=inputs.labels),
}


def prepared(case, size, folder):
    """Write the case's files. Gives the command's arguments, and the rows of its data."""
    import polars as pl

    files, rows = {}, None
    for name in ("prices", "truth", "data"):
        if make := getattr(case, name):
            frame = pl.DataFrame({key: column.tolist() for key, column in make(size).items()})
            files[name], rows = Path(folder, f"{name}.csv"), frame.height
            frame.write_csv(files[name])
    return [word.format(size=size, **files) for word in case.command.split()], rows


def run_command(*arguments):
    from rejudge._cli.main import main

    sys.argv = ["rejudge", *arguments, "--quiet"]
    with (
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()) as said,
    ):
        try:
            main()
        except SystemExit as ended:
            if ended.code:
                raise RuntimeError(said.getvalue()) from None


def measure(case, size):
    with TemporaryDirectory() as scratch:
        arguments, rows = prepared(case, size, scratch)
        report = Path(scratch, "report.html")
        outputs = ["--out", Path(scratch, "out"), "--report", report]
        measured = in_fresh_process(__file__, "--run", *arguments, *outputs)
        return measured | {"rows": rows, "report": report.stat().st_size}


def growth(chosen, *, small):
    print("| Case | Size | Time | Peak memory | Against a tenth: time, memory | Report |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in chosen:
        case = CASES[name]
        size = max(case.size // 100, 5)
        full, against = measure(case, size), ""  # Also compiles whatever has not been.
        if not small:
            size = case.size
            tenth, full = measure(case, size // 10), measure(case, size)
            against = ", ".join(f"{full[key] / tenth[key]:.1f}x" for key in ("seconds", "peak"))
        rows = f", {full['rows']:,} rows" if full["rows"] and case.noun != "rows" else ""
        print(
            f"| {name} | {size:,} {case.noun}{rows} | {full['seconds']:.1f} s"
            f" | {full['peak']:,.0f} MB | {against} | {full['report'] / 1000:,.0f} kB |",
            flush=True,
        )


def start_up():
    def seconds(arguments, environment):
        started = time.perf_counter()
        command = [sys.executable, "-m", "rejudge", *map(str, arguments)]
        subprocess.run(command, check=True, capture_output=True, env=environment)
        return time.perf_counter() - started

    print("| Command | First run, compiling | Later runs |")
    print("| --- | --- | --- |")
    rankings, codings = EXAMPLES / "rankings/rankings.csv", EXAMPLES / "codings/codings.csv"
    for label, arguments in {
        "--help": ["--help"],
        "rank": ["rank", rankings],
        "rank --method thurstone": ["rank", rankings, "--method", "thurstone"],
        "rank --truth": ["rank", rankings, "--truth", rankings.with_name("truth.csv")],
        "code": ["code", codings],
        "rate": ["rate", EXAMPLES / "ratings/ratings.csv"],
    }.items():
        with TemporaryDirectory() as cache:
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            first, *later = (seconds(arguments, environment) for _ in range(4))
        print(f"| {label} | {first:.1f} s | {min(later):.2f} s |", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"Cases: {' '.join(CASES)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", default=["*"], metavar="CASE")
    parser.add_argument("--small", action="store_true", help="one run at a hundredth of the size")
    asked = parser.parse_args()
    chosen = []
    for pattern in asked.cases:
        found = [name for name in ("start-up", *CASES) if fnmatch(name, pattern)]
        chosen += found or parser.error(f"no case is called {pattern}")
    if "start-up" in chosen:
        start_up()
        print()
    if cases := [name for name in chosen if name in CASES]:
        growth(cases, small=asked.small)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--run"]:
        print_timing(partial(run_command, *sys.argv[2:]), most_runs=1)
    else:
        main()
