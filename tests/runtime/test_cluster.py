"""A real Dask scheduler and two worker processes, on loopback."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from command_line import run
from polars.testing import assert_frame_equal

import rejudge

distributed = pytest.importorskip("distributed")

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
RANKINGS = EXAMPLES / "rankings/rankings.csv"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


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
                stderr=subprocess.DEVNULL,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)

        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny")
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        connected = stack.enter_context(distributed.Client(address, set_as_default=False))
        connected.wait_for_workers(2, timeout=120)
        yield connected


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_the_command_gives_the_same_answer_on_a_cluster(client):
    command = ["rank", RANKINGS, "--method", "thurstone", "--json"]
    before = tasks_done(client)
    assert run(*command, "--scheduler", client.scheduler.address).out == run(*command).out
    assert tasks_done(client) > before


@pytest.mark.parametrize("folder", ["codings", "rankings"])
def test_plans_are_the_same_on_a_cluster(client, folder):
    pilot = {
        "source": EXAMPLES / folder / f"{folder}.csv",
        "truth": EXAMPLES / folder / "truth.csv",
    }
    before = tasks_done(client)
    remote = rejudge.plan(**pilot, client=client).options
    assert tasks_done(client) > before
    assert_frame_equal(remote, rejudge.plan(**pilot).options, check_exact=True)


def test_a_worker_killed_in_mid_run_changes_nothing(client):
    options = {"method": "thurstone", "draws": 6000, "chains": 4, "quiet": True}
    pids = client.run(os.getpid)
    killed = []

    def kill_a_busy_worker():
        busy = wait_until(lambda: [name for name, work in client.processing().items() if work])
        os.kill(pids[busy[0]], signal.SIGKILL)
        killed.append(busy[0])

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    remote = rejudge.rank(RANKINGS, client=client, **options).consensus
    assert killed
    killer.join()
    assert list(client.nthreads()) == [name for name in pids if name not in killed]
    assert_frame_equal(remote, rejudge.rank(RANKINGS, **options).consensus, check_exact=True)
