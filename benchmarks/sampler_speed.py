"""The Thurstonian sampler beside JAGS, and on the twelve knowledge questions.

    python benchmarks/sampler_speed.py

The race is in effective draws per CPU second, for the worst gap between neighbouring items of
"Book Releases". Both sides have the same priors and four chains, and both pay for their warm-up.
rejudge also pays for reading the frame and for its own diagnostics.
"""

import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from arviz_stats.base import array_stats
from harness import SHARED

import rejudge

KNOWLEDGE = SHARED / "data/rankings/knowledge"
CHAINS, JAGS_WARM_UP, JAGS_DRAWS = 4, 500, 10_000

MODEL = """
model {
  closeness ~ dgamma(2, 2)
  for (i in 1:items) { mu[i] ~ dnorm(0, closeness) }
  for (j in 1:judges) {
    sigma[j] ~ dgamma(3, 3)
    tau[j] <- pow(sigma[j], -2)
    for (k in 1:items) { x[j, k] ~ dnorm(mu[item[j, k]], tau[j]) }
    for (k in 1:(items - 1)) { above[j, k] ~ dinterval(x[j, k], x[j, k + 1]) }
  }
  for (i in 1:items) { location[i] <- (mu[i] - mean(mu)) / mean(sigma) }
}
"""


def gaps(locations):
    """From (chains, draws, items) to (gaps, chains, draws)."""
    ordered = locations[..., np.argsort(locations.mean(axis=(0, 1)))]
    return np.moveaxis(np.diff(ordered, axis=2), 2, 0)


def in_r(name, matrix):
    values = ", ".join(map(str, matrix.ravel(order="F")))
    return f"{name} <- structure(c({values}), .Dim = c({len(matrix)}, {matrix.shape[1]}))\n"


def write_for_jags(folder, frame):
    items = frame["item"].n_unique()
    numbered = frame.sort("judge", "rank").select(pl.col("item").rank("dense"))
    item = numbered.to_numpy().reshape(-1, items)
    (folder / "model").write_text(MODEL)
    (folder / "data").write_text(
        f"items <- {items}\njudges <- {len(item)}\n"
        + in_r("item", item)
        + in_r("above", np.ones_like(item[:, 1:]))
    )
    script = ['model in "model"', 'data in "data"', f"compile, nchains({CHAINS})"]
    for chain in range(1, CHAINS + 1):
        (folder / f"start{chain}").write_text(
            f'.RNG.name <- "base::Mersenne-Twister"\n.RNG.seed <- {chain}\n'
            + in_r("x", np.tile(np.linspace(2, -2, items), (len(item), 1)))
        )
        script.append(f'parameters in "start{chain}", chain({chain})')
    script += ["initialize", f"update {JAGS_WARM_UP}", "monitor location", f"update {JAGS_DRAWS}"]
    (folder / "script").write_text("\n".join([*script, "coda *", ""]))


def run_jags(frame):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_for_jags(folder, frame)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(["jags", "script"], cwd=folder, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        chains = [np.loadtxt(path)[:, 1] for path in sorted(folder.glob("CODAchain*.txt"))]
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return np.array(chains).reshape(CHAINS, -1, JAGS_DRAWS).swapaxes(1, 2), seconds


def run_ours(frame, draws):
    started = time.process_time()
    result = rejudge.rank(frame, method="thurstone", draws=draws, save_draws=True, quiet=True)
    seconds = time.process_time() - started
    locations = result.draws["location"].to_numpy()
    return locations.reshape(CHAINS, -1, frame["item"].n_unique()), seconds


def race(frame):
    runs = {
        "JAGS": run_jags(frame),
        "rejudge, by default": run_ours(frame, None),
        f"rejudge, --draws {JAGS_DRAWS}": run_ours(frame, JAGS_DRAWS),
    }
    print(
        "| Book Releases | CPU s | Least ESS | Per CPU s | Ratio (target 20x) | Means differ by |"
    )
    print("| --- | --- | --- | --- | --- | --- |")
    peer, peer_seconds = runs["JAGS"]
    peer_rate = array_stats.ess(gaps(peer)).min() / peer_seconds
    for name, (locations, seconds) in runs.items():
        ess = array_stats.ess(gaps(locations)).min()
        apart = np.abs(locations.mean(axis=(0, 1)) - peer.mean(axis=(0, 1))).max()
        print(
            f"| {name} | {seconds:.2f} | {ess:,.0f} | {ess / seconds:,.0f}"
            f" | {ess / seconds / peer_rate:.1f}x | {apart:.3f} |"
        )


def converge_all(frame):
    started = time.process_time()
    result = rejudge.rank(frame, method="thurstone", quiet=True)
    seconds, table = time.process_time() - started, result.convergence
    print(
        f"knowledge: {table['converged'].sum()} of {len(table)} questions converged in"
        f" {seconds:.1f} CPU s (target: about 30 s); R-hat at most {table['r_hat'].max():.4f},"
        f" ESS at least {table['ess'].min():,.0f}.\n"
    )


def main():
    if not KNOWLEDGE.exists():
        print(f"Skipped: the real data is not at {KNOWLEDGE}.")
        return
    frame = pl.read_csv(KNOWLEDGE / "rankings.csv")
    books = frame.filter(question="Book Releases")
    run_ours(books, 100)
    converge_all(frame)
    if shutil.which("jags") is None:
        print("Skipped the race: jags is not installed.")
        return
    race(books)


if __name__ == "__main__":
    main()
