"""Real data, which lies beside the checkout and is not part of it."""

import os
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("REJUDGE_SHARED", Path(__file__).resolve().parents[2] / "shared"))


def shared(name):
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"the real data is not here: no {name} under {SHARED}")
    return path
