"""Numbers and lists as people read them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

_UNDEFINED = "undefined"


def number(value: float | None) -> str:
    """Three decimals for a rate, fewer as the number grows, and more for a tiny one."""
    if value is None or math.isnan(value):
        return _UNDEFINED
    size = abs(value)
    if isinstance(value, int) or size >= 1000:
        return f"{value:,.0f}"
    if size < 1e-9:
        return "0"
    if size < 0.00995:
        return f"{value:.{1 - math.floor(math.log10(size))}f}"
    return f"{value:.{3 if size < 0.9995 else 2 if size < 9.995 else 1}f}"


def percent(share: float | None) -> str:
    """A share as a percentage, never rounded to a 0% or 100% that it is not."""
    if share is None or math.isnan(share):
        return _UNDEFINED
    if 0 < share < 0.00001:
        return "under 0.001%"
    if 0.999 < share < 1 - 1e-12:
        return "over 99.9%"
    if 0 < share < 0.095:
        return f"{share:.{-1 - math.floor(math.log10(share))}%}"
    return f"{share:.1%}" if 0.99 < share < 1 - 1e-12 else f"{share:.0%}"


def money(amount: float) -> str:
    """An amount in the user's own currency, which we do not name."""
    return f"{amount:,.2f}"


def estimate(
    value: float | None, low: float | None, high: float | None, *, as_percent: bool = False
) -> str:
    """For example "0.779 (0.741 to 0.812)" or "78% (74% to 81%)", and "0% (at most 4%)"."""
    show = percent if as_percent else number
    if value is None or low is None or high is None:
        return show(value)
    if low == high == value:
        return show(value)
    if as_percent and value == 0 and abs(low) < 1e-9:
        return f"0% (at most {show(high)})"
    if as_percent and value == 1 and abs(high - 1) < 1e-9:
        return f"100% (at least {show(low)})"
    return f"{show(value)} ({show(low)} to {show(high)})"


def said(row: Mapping[str, Any], name: str = "value", *, as_percent: bool = False) -> str:
    """The estimate in this column of a row, with its interval."""
    return estimate(row[name], row[f"{name}_low"], row[f"{name}_high"], as_percent=as_percent)


def chance(probability: float) -> str:
    """A probability as a percentage. Those from draws cannot show that anything is certain."""
    if probability > 0.999:
        return "over 99.9%"
    return "under 0.1%" if probability < 0.001 else percent(probability)


def roughly(count: float) -> str:
    """A number of judges that need not be whole, such as "2.4" or "37"."""
    return f"{count:,.0f}" if count >= 9.95 else f"{count:.1f}".removesuffix(".0")


def joined(parts: Sequence[str]) -> str:
    """For example "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
