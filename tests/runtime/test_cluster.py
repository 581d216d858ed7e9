"""A real Dask scheduler and three worker processes, on loopback. The last tests each kill one."""

import json
import os
import pickle
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from command_line import run
from polars.testing import assert_frame_equal
from waiting import PATIENCE, until

import rejudge
from rejudge._runtime import resident, tasks

distributed = pytest.importorskip("distributed")

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
RANKINGS = EXAMPLES / "rankings/rankings.csv"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    file = folder / "scheduler.json"
    with ExitStack() as stack:

        def start(role, *options):
            command = [sys.executable, "-m", "dask", role, "--host", "127.0.0.1", "--no-dashboard"]
            process = subprocess.Popen(
                [
                    *command,
                    "--dashboard-address",
                    "127.0.0.1:0",
                    "--scheduler-file",
                    file,
                    *options,
                ],
                cwd=folder,
                # Whether a task is stolen, and its blocks sent again, is a matter of timing.
                env=os.environ | {"DASK_DISTRIBUTED__SCHEDULER__WORK_STEALING": "False"},
                stderr=subprocess.DEVNULL,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)

        start("scheduler", "--port", "0")
        for _ in range(3):
            start("worker", "--nthreads", "1", "--no-nanny")
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        connected = stack.enter_context(
            distributed.Client(address, set_as_default=False, timeout=PATIENCE)
        )
        connected.wait_for_workers(3, timeout=PATIENCE)
        yield connected


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_the_command_gives_the_same_answer_on_a_cluster(client):
    command = ["rank", RANKINGS, "--method", "thurstone", "--json"]
    before = tasks_done(client)
    assert run(*command, "--scheduler", client.scheduler.address).out == run(*command).out
    assert tasks_done(client) > before


def test_plans_are_the_same_on_a_cluster(client):
    pilot = {"source": EXAMPLES / "codings/codings.csv", "truth": EXAMPLES / "codings/truth.csv"}
    before = tasks_done(client)
    remote = rejudge.plan(**pilot, client=client).options
    assert tasks_done(client) > before
    assert_frame_equal(remote, rejudge.plan(**pilot).options, check_exact=True)


# By verb: what to simulate, its answer's table, and the setting that cuts so little into blocks.
DEFAULTS = {
    "rank": (
        {"kind": "rankings", "questions": 200},
        "consensus",
        ("rejudge._rankings.models.hierarchical.solver._ROWS_PER_BLOCK", 10_000),
    ),
    "code": (
        {"kind": "codings", "documents": 20_000, "single": True, "codes": 3, "reviewers": 0},
        "merged",
        ("rejudge._codings.models.blocks._LEAST_BYTES", 200_000),
    ),
    "rate": (
        {"kind": "ratings", "documents": 5_000},
        "estimates",
        ("rejudge._ratings.models.hierarchical.blocks.CELLS_PER_BLOCK", 5_000),
    ),
}


def default_fit(verb, monkeypatch):
    world, table, setting = DEFAULTS[verb]
    monkeypatch.setattr(*setting)
    judgments = rejudge.simulate(**world).tables[world["kind"]]
    return lambda client: getattr(rejudge, verb)(judgments, client=client, quiet=True).tables[table]


def watch_rounds(monkeypatch, client, after_round=lambda count: None):
    """A list that gains the bytes that each round on the cluster sends and gets back."""
    sizes, each, submit = [], resident.Resident._each, client.submit

    def counted_submit(function, *arguments, **options):
        future = submit(function, *arguments, **options)
        if function is resident._serve:
            sizes[-1] += len(pickle.dumps((arguments, future.result())))
        return future

    def counted_round(blocks, *arguments, **options):
        sizes.append(0)
        summaries = each(blocks, *arguments, **options)
        if sizes[-1]:
            after_round(len(sizes))
        else:
            sizes.pop()
        return summaries

    monkeypatch.setattr(client, "submit", counted_submit)
    monkeypatch.setattr(resident.Resident, "_each", counted_round)
    return sizes


@pytest.mark.parametrize("verb", DEFAULTS)
def test_the_default_models_send_their_data_once(client, verb, monkeypatch):
    fit = default_fit(verb, monkeypatch)
    here = fit(None)
    sizes = watch_rounds(monkeypatch, client)
    assert_frame_equal(fit(client), here, check_exact=True)
    assert sizes[2] < 0.05 * sizes[0]


def test_a_lost_workers_blocks_are_played_again(client, monkeypatch):
    fit = default_fit("rank", monkeypatch)
    here = fit(None)
    pids = client.run(os.getpid)
    victim = pids[min(pids)]
    sizes = watch_rounds(monkeypatch, client, lambda n: n == 3 and os.kill(victim, signal.SIGKILL))
    assert_frame_equal(fit(client), here, check_exact=True)
    assert max(sizes[3:5]) > 5 * sizes[2]


def test_a_worker_killed_in_mid_run_changes_nothing(client, monkeypatch, tmp_path):
    def fatal_once(*arguments):
        with suppress(FileExistsError):
            (tmp_path / "killed").touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        return run_task(*arguments)

    options = {"method": "thurstone", "chains": 4, "quiet": True}
    here = rejudge.rank(RANKINGS, **options).consensus
    workers, run_task, submit = len(client.nthreads()), tasks._run, client.submit

    def submit_fatal(function, *arguments, **options):
        return submit(fatal_once if function is run_task else function, *arguments, **options)

    monkeypatch.setattr(client, "submit", submit_fatal)
    remote = rejudge.rank(RANKINGS, client=client, **options).consensus
    assert len(client.nthreads()) == workers - 1
    assert_frame_equal(remote, here, check_exact=True)
