"""How time and memory grow with the rows, and how quickly the program starts.

    python benchmarks/growth.py [CASE...]

Each case runs the command on a CSV file, with `--out` and `--report`, at a tenth of its size and in
full. Ten times the rows should cost at most twelve times the time and memory.
"""

import contextlib
import io
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import in_fresh_process, print_timing

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def cases():
    import inputs

    return {
        "labels": ("code", inputs.labels, 10_000_000),
        "sets": ("code", partial(inputs.code_sets, judges=200), 980_000),
        "codebook": ("code", partial(inputs.code_sets, codes=50_000, judges=50), 100_000),
        "questions": ("rank", lambda n: inputs.rankings(10 * n, questions=n, judges=10), 10_000),
        "judges": ("rank", inputs.rankings, 100_000),
        "pairs": ("rank", inputs.pairs, 1_000_000),
        "items": ("rank", lambda n: inputs.rankings(10, items=n), 5_000),
        "battles": ("rank --leaderboard", inputs.battles, 200_000),
        "more-battles": ("rank --leaderboard", inputs.battles, 2_000_000),
        "ratings": ("rate", inputs.ratings, 10_000_000),
        "next": ("next --count 100", inputs.labels, 1_000_000),
        "convert": ("convert", inputs.labels, 1_000_000),
    }


def run_command(verb, file):
    from rejudge._cli.main import app

    out = Path(file).parent
    files = ["--out", f"{out}/out", "--report", f"{out}/report.html"]
    arguments = [*verb.split(), file, "--quiet", *files]
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        app(arguments, standalone_mode=False)


def measure(verb, make, size):
    import polars as pl

    with TemporaryDirectory() as scratch:
        file = Path(scratch, "input.csv")
        frame = pl.DataFrame({name: column.tolist() for name, column in make(size).items()})
        frame.write_csv(file)
        measured = in_fresh_process(__file__, "--run", verb, file)
        return measured | {
            "rows": frame.height,
            "report": Path(scratch, "report.html").stat().st_size,
        }


def growth(chosen):
    print("| Case | Rows | Time | Peak memory | Against a tenth: time, memory | Report |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in chosen:
        verb, make, size = cases()[name]
        measure(verb, make, size // 100)  # Compiles whatever has not been.
        tenth, full = measure(verb, make, size // 10), measure(verb, make, size)
        print(
            f"| {verb}: {name} | {full['rows']:,} | {full['seconds']:.1f} s"
            f" | {full['peak']:,.0f} MB"
            f" | {full['seconds'] / tenth['seconds']:.1f}x, {full['peak'] / tenth['peak']:.1f}x"
            f" | {full['report'] / 1000:.0f} kB |",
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


if __name__ == "__main__":
    if sys.argv[1:2] == ["--run"]:
        print_timing(partial(run_command, *sys.argv[2:]), most_runs=1)
    else:
        asked = sys.argv[1:] or ["start-up", *cases()]
        if "start-up" in asked:
            start_up()
            print()
        growth([name for name in asked if name != "start-up"])
