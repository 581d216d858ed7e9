"""Waiting on conditions, so that a busy machine makes a test slow and never wrong."""

import time

PATIENCE = 300  # seconds; only a test that would otherwise hang ever waits this long


def until(condition, pause=0.02):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(pause)
    return found
