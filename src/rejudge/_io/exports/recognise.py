"""The formats of other tools, and which of them a file has."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rejudge._io.exports.evaluations import (
    alpaca_eval,
    arena,
    arena_hard,
    inspect_ai,
    mt_bench,
    promptfoo,
)
from rejudge._io.exports.evaluations.verdicts import verdict_tables
from rejudge._io.exports.labelling import (
    argilla,
    doccano,
    figure_eight,
    label_studio,
    mturk,
    prodigy,
    rayyan,
    zooniverse,
)
from rejudge._io.exports.labelling.flat import batch_tables
from rejudge._io.exports.labelling.responses import response_tables
from rejudge._io.exports.records import table_records
from rejudge._io.exports.research import preflib, trec
from rejudge._io.exports.surveys import (
    google_forms,
    limesurvey,
    microsoft_forms,
    qualtrics,
    redcap,
    surveymonkey,
)
from rejudge._io.exports.surveys.ratings import survey_tables
from rejudge._io.files.delimited import read_delimited
from rejudge._io.files.json_records import Records, records_table
from rejudge._io.files.text import Text
from rejudge._io.request import Kind, OtherKindError, Request
from rejudge._io.table import Table


@dataclass(frozen=True)
class Format:
    """One tool's export.

    source: what `read` is given. So is `recognises`, except that of `Records` it sees the keys.
    read: gives a `Table`, or whatever `finish` takes.
    finish: makes a table of each reading. It sees all the tool's files at once, since what an id
        or a blank means can show only in another file.
    holds: the only kind of judgment that the format can hold, if there is just one.
    """

    name: str
    source: type[Text] | type[Records] | type[Table]
    recognises: Callable[[Any], bool]
    read: Callable[[Any, Request], Any]
    finish: Callable[[Sequence[Any], Request], Sequence[Table]] = lambda tables, _: tables
    holds: Kind | None = None

    def reading(self, content: Table | Text | Records, request: Request) -> tuple["Format", Any]:
        """This format, and what `read` gives."""
        if self.holds not in (None, request.kind):
            raise OtherKindError.holding(content.name, self.holds)
        return self, self.read(content, request)


def _format(name: str, source: Any, module: Any, *finish: Any, holds: Kind | None = None) -> Format:
    return replace(Format(name, source, module.recognises, module.read, *finish), holds=holds)


# Among those with one source, the first that recognises a file reads it.
FORMATS = (
    _format("PrefLib", Text, preflib, holds="rankings"),
    _format("TREC", Text, trec, trec.with_runs_apart, holds="rankings"),
    _format("Label Studio", Records, label_studio, label_studio.finish),
    _format("Argilla", Records, argilla, response_tables),
    _format("Prodigy", Records, prodigy, response_tables),
    _format("AlpacaEval", Records, alpaca_eval, verdict_tables),
    _format("MT-Bench", Records, mt_bench, verdict_tables),
    _format("Arena-Hard", Records, arena_hard, verdict_tables, holds="rankings"),
    _format("Inspect", Records, inspect_ai, inspect_ai.finish),
    _format("promptfoo", Records, promptfoo, promptfoo.finish),
    _format("Qualtrics", Table, qualtrics, survey_tables),
    _format("SurveyMonkey", Table, surveymonkey, survey_tables),
    _format("MTurk", Table, mturk, batch_tables),
    _format("Figure Eight", Table, figure_eight, batch_tables),
    _format("Zooniverse", Table, zooniverse, response_tables),
    _format("doccano", Table, doccano, response_tables),
    _format("Rayyan", Table, rayyan, response_tables),
    _format("Microsoft Forms", Table, microsoft_forms, survey_tables),
    _format("LimeSurvey", Table, limesurvey, survey_tables),
    _format("REDCap", Table, redcap, survey_tables),
    _format("Chatbot Arena", Table, arena),
    _format("Google Forms", Table, google_forms, survey_tables),
)


def judgments_tables(contents: Iterable[Table | Text | Records], request: Request) -> list[Table]:
    """For each file, an export with its traps dealt with, or any other table as it is."""
    found = [_read(content, request) for content in contents]
    tables = [reading for _, reading in found]
    for export in FORMATS:
        if places := [place for place, (one, _) in enumerate(found) if one is export]:
            finished = export.finish([tables[place] for place in places], request)
            for place, table in zip(places, finished, strict=True):
                form = table.format.removeprefix(f"{export.name} ")
                tables[place] = replace(table, format=f"{export.name} {form}")
    return tables


def _read(content: Table | Text | Records, request: Request) -> tuple[Format | None, Any]:
    if isinstance(content, Text):
        if export := _first(Text, content):
            return export.reading(content, request)
        content = read_delimited(content)
    if isinstance(content, Records):
        # A log is one object, in which the list that looks like its rows may be anything.
        whole = [replace(content, objects=[content.whole])] * isinstance(content.whole, dict)
        for records in (*whole, content):
            if export := _first(Records, set(map(str, records.keys()))):
                return export.reading(records, request)
        content = records_table(content)
    elif export := _first(Records, set(content.columns)):
        return export.reading(table_records(content), request)
    export = _first(Table, content) if content.columns else None
    return (None, content) if export is None else export.reading(content, request)


def _first(source: type, seen: object) -> Format | None:
    return next((one for one in FORMATS if one.source is source and one.recognises(seen)), None)
