import threading
import time

import pytest

from rejudge import InputError
from rejudge._runtime import progress
from rejudge._runtime.tasks import checkpoint, run_tasks, running_on, thread_count


def test_outcomes_keep_the_order_of_their_tasks(monkeypatch):
    monkeypatch.setenv("REJUDGE_THREADS", "3")
    assert run_tasks(lambda n: time.sleep(0.01 * (3 - n)) or n, range(3)) == [0, 1, 2]


def test_nested_work_stays_on_its_thread():
    def outer(_):
        return {threading.get_ident(), *run_tasks(lambda _: threading.get_ident(), range(4))}

    assert [len(threads) for threads in run_tasks(outer, range(2))] == [1, 1]


def test_a_failure_stops_the_other_tasks_at_their_next_checkpoint(monkeypatch):
    monkeypatch.setenv("REJUDGE_THREADS", "2")
    started, finished = threading.Event(), []

    def work(fails):
        if fails:
            started.wait()
            raise InputError("bad")
        started.set()
        for _ in range(3000):
            checkpoint()
            time.sleep(0.01)
        finished.append(True)

    with pytest.raises(InputError, match="bad"):
        run_tasks(work, [True, False])
    assert not finished


@pytest.mark.parametrize("quiet", [True, False])
def test_long_work_shows_progress_unless_quiet(quiet, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_DELAY", 0)
    with running_on(quiet=quiet):
        run_tasks(str, range(3), label="Fitting")
    assert ("Fitting:" in capsys.readouterr().err) is not quiet


def test_a_bad_thread_count_is_named(monkeypatch):
    monkeypatch.setenv("REJUDGE_THREADS", "many")
    with pytest.raises(InputError, match="REJUDGE_THREADS"):
        thread_count()
