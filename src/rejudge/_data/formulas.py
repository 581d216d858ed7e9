"""Keeping a spreadsheet from running text in a CSV file, in a way that can be undone."""

import polars as pl

# Text that already starts with apostrophes gets one more, so that removing one restores it.
_FORMULA = r"[ ]*[=+\-@\t\r]"
# A signed number is no formula, and a code such as -1 should stay as it is.
_NUMBER = r"^'*[+\-][0-9]+(\.[0-9]+)?$"


def guarded(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    risky = text.str.contains(f"^'*{_FORMULA}") & ~text.str.contains(_NUMBER)
    return pl.when(risky).then("'" + text).otherwise(text).name.keep()


def unguarded(text: pl.Expr) -> pl.Expr:
    """Undo `guarded`."""
    marked = text.str.contains(f"^'+{_FORMULA}") & ~text.str.contains(_NUMBER)
    return pl.when(marked).then(text.str.slice(1)).otherwise(text).name.keep()
