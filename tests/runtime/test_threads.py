"""Results do not change with the number of threads, and Ctrl-C ends a long fit."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import run

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
RANKINGS = EXAMPLES / "rankings/rankings.csv"
CODINGS = [EXAMPLES / "codings/codings.csv", "--truth", EXAMPLES / "codings/truth.csv"]


@pytest.mark.parametrize(
    "command",
    [
        ["rank", RANKINGS, "--leaderboard"],
        ["rank", RANKINGS, "--method", "thurstone"],
        ["rank", RANKINGS, "--method", "plackett-luce"],
        ["code", *CODINGS],
        ["search", *CODINGS],
        ["plan", *CODINGS],
        ["plan", RANKINGS],
    ],
    ids=lambda command: " ".join(part for part in command if isinstance(part, str)),
)
def test_one_thread_and_three_print_the_same_result(command, monkeypatch):
    printed = []
    for threads in ("1", "3"):
        monkeypatch.setenv("REJUDGE_THREADS", threads)
        done = run(*command, "--json")
        assert done.status == 0, done.err
        printed.append(done.out)
    assert printed[0] == printed[1]


def test_ctrl_c_ends_a_long_fit_with_no_traceback_and_no_files(tmp_path):
    command = [sys.executable, "-m", "rejudge", "rank", RANKINGS, "--method", "thurstone"]
    with subprocess.Popen(
        [*command, "--draws", "200000", "--out", tmp_path / "out"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        assert any(line.startswith("Sampling") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert not list(tmp_path.iterdir())
