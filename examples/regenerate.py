"""Write the simulated example files again: `make examples`."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import rejudge

# For each folder: what to simulate, and which of its tables to keep.
EXAMPLES = {
    "rankings": (
        {"kind": "rankings", "questions": 6, "items": 8, "regime": "stubborn", "seed": 1},
        ["rankings", "truth"],
    ),
    "llm": (
        {
            "kind": "rankings",
            "subject": "models",
            "questions": 40,
            "items": 6,
            "judges": 6,
            "regime": "stubborn",
            "position_bias": 4,
            "seed": 1,
        },
        ["rankings", "truth"],
    ),
    "codings": (
        {"kind": "codings", "reviewers": 4, "repeats": 0.1},
        ["codings", "truth", "judges"],
    ),
    "ratings": (
        {"kind": "ratings", "documents": 40, "judges": 10, "variables": 3, "regime": "stubborn"},
        ["ratings", "truth"],
    ),
    "ratings/llm": (
        {
            "kind": "ratings",
            "documents": 100,
            "systems": 4,
            "judges": 3,
            "repeats": 1,
            "points": 5,
            "length_bias": 0.4,
        },
        ["ratings", "truth"],
    ),
}

if __name__ == "__main__":
    for folder, (options, tables) in EXAMPLES.items():
        with TemporaryDirectory() as scratch:
            rejudge.simulate(**options, out=scratch)
            for table in tables:
                shutil.copy(Path(scratch, f"{table}.csv"), Path(__file__).parent / folder)
    # The prompts are drawn alike, so the first are a random sample.
    truth = Path(__file__).parent / "ratings/llm/truth.csv"
    truth.write_text("".join(truth.read_text().splitlines(keepends=True)[: 1 + 25 * 4]))
