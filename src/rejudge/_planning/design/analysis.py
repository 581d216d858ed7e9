"""`rejudge design`: the assignments, with their loads and the precision to expect."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rejudge._data.analysis import Analysis, Tables
from rejudge._data.arrays import Ints
from rejudge._planning.design import schemes
from rejudge._planning.design.queues import assignments
from rejudge._planning.design.size import CAUTIOUS, HitRateVariances, Sizing
from rejudge._runtime.errors import InputError, check_choice, listed
from rejudge._simulation.subjects import numbered

SCHEMES = ("crossed", "king")
MOST_ASSIGNMENTS = 5_000_000


@dataclass(frozen=True)
class Staff:
    """Frames of `judge` and attributes. `by` names the attribute that the experiment compares."""

    judges: pl.DataFrame
    reviewers: pl.DataFrame
    by: str | None


def placeholders(stem: str, count: int, *, together: int = 1) -> pl.DataFrame:
    """Places to fill, half of them for experienced people; sets of `together` are alike."""
    high = -(-count // (2 * together)) * together
    experience = ["high" if index < high else "low" for index in range(count)]
    return pl.DataFrame(
        {"judge": numbered(stem, count), "experience": experience},
        schema={"judge": pl.String, "experience": pl.String},
    )


def design_experiment(
    documents: pl.Series | int | None,
    staff: Staff,
    *,
    scheme: str,
    per_document: int | None,
    repeats: float,
    width: float | None,
    pilot: HitRateVariances | None,
    seed: int,
    level: float,
) -> Analysis:
    """Assign the documents. Given none, make as many as `width` needs."""
    _check(staff, scheme, per_document, repeats, width)
    count = staff.judges.height
    per_document = per_document or (3 if scheme == "king" else min(3, count))
    sizing = Sizing(pilot or CAUTIOUS, count, per_document, level)
    needed = width and sizing.documents_for(width)
    if needed and scheme == "king":
        needed += -needed % schemes.king_step(count)
    judges_needed = sizing.judges_for(width) if width and not needed else None
    if documents is None and judges_needed:
        raise InputError(
            f"With {count} judges no number of documents gives --width {width:g}, since the judges"
            f" themselves differ too much. Use --judges {judges_needed}, or a greater width."
        )
    names = _document_names(int(needed or 0) if documents is None else documents, per_document)
    random = np.random.default_rng(seed)
    groups = groups_of(staff.judges, staff.by), groups_of(staff.reviewers, staff.by)
    if scheme == "king":
        allocation = schemes.king(len(names), *groups, random)
    else:
        allocation = schemes.crossed(len(names), *groups, per_document, random)
    table = assignments(
        allocation,
        names,
        staff.judges["judge"],
        staff.reviewers["judge"],
        repeats=repeats,
        random=random,
    )
    sizes = {max(1, round(len(names) * factor)) for factor in (0.25, 0.5, 1, 2, 4)}
    sizes_shown = sorted(sizes | ({int(needed)} if needed else set()))
    widths = [min(1.0, sizing.width(size)) for size in sizes_shown]
    mixed = float((np.ptp(groups[0][allocation.analysts], axis=1) > 0).mean())
    return Analysis(
        Tables(
            {
                "assignments": lambda: table,
                "roster": lambda: pl.concat([staff.judges, staff.reviewers], how="diagonal"),
                "loads": lambda: _loads(table, staff),
                "precision": lambda: pl.DataFrame({"documents": sizes_shown, "width": widths}),
            }
        ),
        settings={
            "scheme": scheme,
            "documents": len(names),
            "judges": count,
            "reviewers": staff.reviewers.height,
            "per_document": per_document,
            "repeats": repeats,
            "by": staff.by,
            "width": width,
            "pilot": pilot is not None,
        },
        warnings=_warnings(table, staff),
        diagnostics={
            "groups": int(groups[0].max()) + 1,
            "mixed_documents": mixed,
            "documents_needed": needed,
            "judges_needed": judges_needed,
        },
    )


def _check(
    staff: Staff, scheme: str, per_document: int | None, repeats: float, width: float | None
) -> None:
    check_choice("scheme", scheme, SCHEMES)
    check_repeats(repeats)
    if width is not None and not 0.001 <= width < 1:
        raise InputError(f"--width is {width:g}. Give a width from 0.001 to 1, such as 0.1.")
    if scheme == "king" and per_document not in (None, 3):
        raise InputError("The king scheme has three analysts a document. Leave out --per-document.")
    if both := sorted(set(staff.judges["judge"]) & set(staff.reviewers["judge"])):
        raise InputError(
            f"--judges and --reviewers both name {listed(both)}. Give each person one role."
        )


def check_repeats(repeats: float) -> None:
    """Refuse what is not a share."""
    if not 0 <= repeats <= 1:
        raise InputError(f"--repeats is {repeats:g}. Give a share from 0 to 1, such as 0.1.")


def _document_names(documents: pl.Series | int, per_document: int) -> pl.Series:
    count = documents if isinstance(documents, int) else len(documents)
    if count * per_document > MOST_ASSIGNMENTS:
        raise InputError(
            f"{count:,} documents with {per_document} judges each is over the limit of"
            f" {MOST_ASSIGNMENTS:,} codings. Design the work in parts."
        )
    return pl.Series(numbered("document", count)) if isinstance(documents, int) else documents


def groups_of(people: pl.DataFrame, by: str | None) -> Ints:
    """By person: the number of their level of the attribute."""
    if by is None or by not in people.columns:
        return np.zeros(people.height, dtype=np.int64)
    return (people[by].fill_null("").rank("dense").cast(pl.Int64) - 1).to_numpy()


def _loads(table: pl.DataFrame, staff: Staff) -> pl.DataFrame:
    people = pl.concat(
        people.select("judge", role=pl.lit(role))
        for role, people in (("analyst", staff.judges), ("reviewer", staff.reviewers))
        if people.height
    )
    counts = table.group_by("judge").agg(
        documents=(pl.col("repeat") == 1).sum().cast(pl.Int64),
        repeats=(pl.col("repeat") > 1).sum().cast(pl.Int64),
    )
    return people.join(counts, on="judge", how="left", maintain_order="left").fill_null(0)


def _warnings(table: pl.DataFrame, staff: Staff) -> tuple[str, ...]:
    idle = sorted(
        {*staff.judges["judge"], *staff.reviewers["judge"]} - set(table["judge"].unique())
    )
    return (f"There are too few documents to give {listed(idle)} any work.",) if idle else ()
