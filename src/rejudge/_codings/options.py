"""Options that bring data of their own: the judges' attributes, and the labels' scale."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rejudge._codings.agreement.measures import LabelScale
from rejudge._data.arrays import Bools
from rejudge._data.codings import CodingArrays
from rejudge._data.origin import Origin
from rejudge._runtime.errors import InputError, check_choice, counted, listed, quoted

SCALES = ("nominal", "ordinal", "interval")
MOST_GROUPS = 12


@dataclass(frozen=True, eq=False)
class Attributes:
    """`groups` gives, by attribute and then by its value, which judges belong."""

    frame: pl.DataFrame
    judges: pl.Series
    groups: dict[str, dict[str, Bools]]
    warnings: tuple[str, ...]

    def of(self, judges: pl.Series) -> "Attributes":
        """For only these of the judges, in the same order."""
        keep = self.judges.is_in(judges.implode()).to_numpy()
        groups = {
            name: {value: members[keep] for value, members in values.items()}
            for name, values in self.groups.items()
        }
        return replace(self, judges=judges, groups=groups)


def judge_attributes(frame: pl.DataFrame, origin: Origin, judges: pl.Series) -> Attributes:
    """Match a table of judges to the sorted names of those who coded."""
    where = str(origin.paths[0]) if origin.paths else "The table of judges"
    names = [name for name in frame.columns if name not in ("judge", "_row")]
    if not names:
        raise InputError(f"{where} has no attribute. Add a column such as experience.")
    frame = frame.filter(frame.drop("_row").select(pl.struct(pl.all()).is_first_distinct())[:, 0])
    for judge, row in frame.filter(~frame["judge"].is_first_distinct())["judge", "_row"].rows()[:1]:
        raise InputError(f"{where}, row {row}: {quoted(judge)} is listed twice. Keep one row.")
    matched = judges.to_frame("judge").join(frame, "judge", "left", maintain_order="left")
    missing = judges.filter(matched["_row"].is_null())
    if len(missing) == len(judges):
        raise InputError(
            f"{where} names none of the judges. Use their names in the codings, such as"
            f" {listed(missing[:3])}."
        )
    warnings = []
    if len(missing):
        warnings.append(
            f"{where} lacks {counted(len(missing), 'judge')}, who belong to no group:"
            f" {listed(missing[:5], total=len(missing))}."
        )
    groups = {}
    for name in names:
        column = matched.get_column(name).alias("value")
        values = column.drop_nulls().unique().sort()
        if len(values) > MOST_GROUPS:
            warnings.append(
                f"{quoted(name)} has {len(values):,} values, so the table groups leaves it out."
                f" Gather them into at most {MOST_GROUPS}."
            )
        else:
            groups[name] = {value: column.eq_missing(value).to_numpy() for value in values}
    return Attributes(frame, judges, groups, tuple(warnings))


def label_scales(
    scale: str | Mapping[str, str], variables: Mapping[str | None, CodingArrays]
) -> dict[str | None, LabelScale | None]:
    """Each variable's scale. One that a mapping leaves out is nominal."""
    asked = dict(scale.items()) if isinstance(scale, Mapping) else dict.fromkeys(variables, scale)
    scales: dict[str | None, LabelScale | None] = dict.fromkeys(variables)
    for variable, name in asked.items():
        check_choice("scale", name, SCALES)
        if variable not in variables:
            known = "none" if None in variables else listed([str(one) for one in variables])
            raise InputError(
                f"--scale names the variable {quoted(variable)}. The data has {known}."
            )
        try:
            scales[variable] = _label_scale(name, variables[variable])
        except InputError as error:
            if variable is None:
                raise
            raise InputError(
                f"For {quoted(variable)}: {error} To give only some variables a scale, use"
                f" --scale VARIABLE={name} for each."
            ) from None
    return scales


def _label_scale(scale: str, codings: CodingArrays) -> LabelScale | None:
    """Numbers stand at their values. Other ordinal labels stand in the codebook's order."""
    if scale == "nominal":
        return None
    if not codings.single:
        raise InputError(
            f"--scale {scale} needs exactly one label in every coding. Leave it out for sets of"
            " codes, or give --single if a judge's further rows are repeats."
        )
    position = codings.codes.cast(pl.Float64, strict=False).fill_null(np.nan).to_numpy()
    words = codings.codes.filter(~np.isfinite(position))
    if len(words) == 0:
        return LabelScale(position, interval=scale == "interval", numeric=True)
    if scale == "interval" or (codebook := codings.codebook) is None:
        raise InputError(
            f"--scale {scale} cannot place the label {quoted(words[0])}, which is not a number."
            " For ordered words, give --scale ordinal and a --codebook that lists them in order."
        )
    place = {name: index for index, name in enumerate(codebook.unique(maintain_order=True))}
    for name in codings.codes.filter(~codings.codes.is_in(codebook.implode()))[:1]:
        raise InputError(f"--scale ordinal cannot place {quoted(name)}. Add it to the codebook.")
    position = np.array([place[name] for name in codings.codes], np.float64)
    return LabelScale(position, interval=False, numeric=False)
