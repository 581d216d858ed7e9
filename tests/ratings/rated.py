"""Small simulated panels of raters."""

import numpy as np
import polars as pl


def frame(table, **constant):
    """From ratings shaped (documents, judges) or (documents, judges, repeats); NaN is no rating."""
    table = np.atleast_3d(np.asarray(table, dtype=float))
    document, judge, repeat = np.nonzero(np.isfinite(table))
    columns = {
        "document": [f"d{k:05}" for k in document],
        "judge": [f"j{k:03}" for k in judge],
        "repeat": repeat + 1,
        "rating": table[document, judge, repeat],
    }
    return pl.DataFrame({**columns, **constant})


def truth(values):
    return frame(np.asarray(values)[:, None]).select("document", "rating")


def panel(seed, documents, errors, leniency=0.0, slope=1.0):
    """The ratings and their truth."""
    random = np.random.default_rng(seed)
    true = random.normal(size=documents)
    noise = np.asarray(errors) * random.normal(size=(documents, len(errors)))
    return np.asarray(leniency) + np.asarray(slope) * true[:, None] + noise, true


def thinned(table, per_document, seed=0):
    kept = np.random.default_rng(seed).random(table.shape[:2]).argsort(axis=1) < per_document
    return np.where(kept if table.ndim == 2 else kept[:, :, None], table, np.nan)


def rmse(estimate, true):
    return float(np.sqrt(np.mean((np.asarray(estimate) - true) ** 2)))


def covered(rows, name, true):
    return float(
        np.mean(
            (rows[f"{name}_low"].to_numpy() <= true) & (true <= rows[f"{name}_high"].to_numpy())
        )
    )
