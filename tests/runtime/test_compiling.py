"""Two processes that each compile the kernels must give the same bits."""

import os
import subprocess
import sys

FIT = """
import rejudge
rankings = rejudge.simulate(kind="rankings", questions=20).tables["rankings"]
print(rejudge.rank(rankings, quiet=True).consensus["score"].to_list())
"""
OTHER_CODE = """
import numba
numba.njit(fastmath=True, error_model="numpy")(lambda x: x**2)(3.0)
"""


def test_results_do_not_depend_on_what_was_compiled_before(tmp_path):
    def scores(script, cache):
        cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)}
        return subprocess.check_output([sys.executable, "-c", script], env=cold, text=True)

    alone = scores(FIT, "alone").split(",")
    assert len(alone) == 200
    assert scores(OTHER_CODE + FIT, "after").split(",") == alone
