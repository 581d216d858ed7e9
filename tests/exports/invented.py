"""Writing small exports, and reading ratings back."""

import csv
import io
import json

from rejudge._api.read import read_ratings


def as_csv(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def lines(*records):
    return map(json.dumps, records)


def ratings(source, *columns, **options):
    """The rows of these columns, and the rating, sorted."""
    return sorted(read_ratings(source, **options).frame.select(*columns, "rating").rows())
