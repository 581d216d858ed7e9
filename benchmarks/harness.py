"""What the benchmarks share."""

import os
from pathlib import Path

SHARED = Path(os.environ.get("REJUDGE_SHARED", Path(__file__).resolve().parents[2] / "shared"))
