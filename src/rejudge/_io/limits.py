"""The most that is read. Each limit is checked before the memory is spent."""

from dataclasses import dataclass

from rejudge._runtime.errors import InputError


@dataclass(frozen=True)
class Limit:
    """The most of something, and what to do about having more."""

    most: int
    noun: str
    remedy: str

    def check(self, count: int, where: str) -> None:
        """Refuse a count past the limit."""
        if count > self.most:
            raise InputError(
                f"{where} is past the limit of {self.most:,} {self.noun}. {self.remedy}"
            )


_PARTS = "Analyse it in parts."

BYTES = Limit(2_000_000_000, "bytes", "Leave out the columns that hold long text, or use Parquet.")
JSON_BYTES = Limit(500_000_000, "bytes of JSON", "Split it into several files, or use Parquet.")
UNPACKED_BYTES = Limit(1_000_000_000, "bytes unpacked", "Save the table as CSV or Parquet.")
ROWS = Limit(50_000_000, "rows", _PARTS)
COLUMNS = Limit(100_000, "columns", "Use the long layout, with a row for each item or code.")
CELLS = Limit(400_000_000, "cells", "Leave out the columns that are not needed.")
SHEET_CELLS = Limit(50_000_000, "cells in a sheet", "Clear any cells far from the table.")
ITEMS = Limit(100_000, "items", "If these are several questions, add a question column.")
COVARIATES = Limit(200, "other columns of numbers", "Leave out the columns that are not needed.")
VARIABLES = Limit(1000, "variables", "If these are documents or codes, name them with --column.")
FILES = Limit(10_000, "files in a zip", "Join them into one table.")
NESTING = Limit(100, "levels of JSON nesting", "Export the judgments as a flat table.")
VOTERS = Limit(10_000_000, "voters", "Check the counts before the colons.")
CONDITIONS = Limit(100_000, "values", "Filter the table before it is read.")
CONTROLS = Limit(20, "covariates", "Control those with the largest effects.")
REQUIREMENTS = Limit(1000, "requirements", "Read the table of differences instead.")
PRICES = Limit(10_000, "judges", "List only those who can be asked.")
PANEL_CHOICES = Limit(1000, "judges to choose a panel from", "List only the likely ones.")
