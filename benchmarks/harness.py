"""What the benchmarks share: where the real data is, and measuring in a fresh process."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

SHARED = Path(os.environ.get("REJUDGE_SHARED", Path(__file__).resolve().parents[2] / "shared"))


def peak_megabytes():
    """The most memory that this process has held."""
    status = Path("/proc/self/status")
    if status.exists():
        # Linux's getrusage would carry over the peak of the process that started this one.
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2


def print_timing(call, *, most_runs=5, most_seconds=6.0):
    """Print, for `in_fresh_process`, the best time of a few calls and the peak memory."""
    before = peak_megabytes()
    times = []
    while len(times) < most_runs and sum(times) < most_seconds:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
        if len(times) == 1:
            peak = peak_megabytes()
    print(json.dumps({"seconds": min(times), "peak": peak, "added": peak - before}))


def in_fresh_process(script, *arguments):
    """Run a script that ends in `print_timing`, and return what it measured."""
    command = [sys.executable, str(script), *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])
