"""The bytes that each round of a default model moves, on two worker processes on loopback.

Each fit is also run on threads, and again with a worker killed after its third round.
"""

import os
import pickle
import signal
from contextlib import contextmanager
from unittest import mock

import inputs
import polars as pl
from distributed import Client, LocalCluster

import rejudge
from rejudge._runtime.resident import Resident

JOBS = {
    "rank": (lambda: inputs.rankings(40_000, questions=2_000, judges=20), "consensus"),
    "code": (lambda: inputs.labels(1_000_000, judges=100), "merged"),
    "rate": (lambda: inputs.ratings(1_000_000, judges=100), "estimates"),
}


@contextmanager
def rounds_watched(after_round=lambda count: None):
    """Yields a list that gains, for each round, the pickled size of its tasks and their replies."""
    sizes, each, submit = [], Resident._each, Client.submit

    def counted_submit(client, function, *arguments, **options):
        future = submit(client, function, *arguments, **options)
        if function.__name__ == "_serve":
            sizes[-1] += len(pickle.dumps(arguments)) + len(pickle.dumps(future.result()))
        return future

    def counted_round(resident, *arguments, **options):
        if resident._client is None:
            return each(resident, *arguments, **options)
        sizes.append(0)
        summaries = each(resident, *arguments, **options)
        after_round(len(sizes))
        return summaries

    with (
        mock.patch.object(Client, "submit", counted_submit),
        mock.patch.object(Resident, "_each", counted_round),
    ):
        yield sizes


def measure(verb):
    make, table = JOBS[verb]
    frame = pl.DataFrame({name: column.tolist() for name, column in make().items()})

    def answer(client):
        return getattr(rejudge, verb)(frame, quiet=True, client=client).tables[table]

    here = answer(None)
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        with rounds_watched() as sizes:
            same = answer(client).equals(here)
        victim = next(iter(client.run(os.getpid).values()))
        with rounds_watched(lambda count: count == 3 and os.kill(victim, signal.SIGKILL)):
            survived = answer(client).equals(here)
    print(
        f"| {verb} | {frame.height:,} | {len(sizes)} | {sizes[0] / 1e6:.1f} MB"
        f" | {sizes[2] / sizes[0]:.2%} | {same} | {survived} |",
        flush=True,
    )


if __name__ == "__main__":
    print("| Command | Rows | Rounds | First round | Third round | Same | Same after a kill |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for name in JOBS:
        measure(name)
