"""Inspect's logs: one model on one task, as a JSON object or as a zip of them, called .eval."""

import io
import json
import sys
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial
from typing import Any

from rejudge._io import limits
from rejudge._io.exports.evaluations.verdicts import (
    FAILED,
    Score,
    Verdicts,
    read_verdicts,
    verdict_tables,
)
from rejudge._io.exports.records import LeftOut, Record, decoded
from rejudge._io.files.json_records import Records
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError, quoted

_HEADERS = ("header.json", "_journal/start.json")
_KEPT = ("id", "epoch", "uuid", "output", "scores", "metadata", "invalidation")
# As Inspect's own metrics count them: correct, partial, incorrect, and no answer from the model.
_VALUES = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_WORDS = {"true": 1, "yes": 1, "false": 0, "no": 0}
# Older releases score this as incorrect.
_NO_GRADE = "Grade not found in model output"
_SELF = "the model itself"
_SETUP = ("task_args", "model_generate_config", "solver", "solver_args")


def recognises(keys: Set[str]) -> bool:
    """A log's own keys."""
    return {"version", "eval", "plan"} <= keys


def archive_records(data: bytes, name: str, stem: str) -> Records | None:
    """A log with only what is needed of each sample, whose transcript can be very long."""
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, OSError, ValueError, RuntimeError):
        return None
    # A sample that was run again is added under the same name.
    members = {member.filename: member for member in archive.infolist()}
    if not any(path.startswith("_journal/") for path in members) and not (
        {"header.json", "summaries.json"} <= members.keys()
    ):
        return None

    def parsed(path: str) -> Any:
        limits.JSON_BYTES.check(members[path].file_size, name)
        return decoded(archive.read(members[path]).decode())

    try:
        log = {"plan": {}, **parsed(next(path for path in _HEADERS if path in members))}
        samples = (
            parsed(path) for path in members if path.startswith("samples/") and path[-1] != "/"
        )
        log["samples"] = [{key: sample.get(key) for key in _KEPT} for sample in samples]
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        ZstdError,
        EOFError,
        OSError,
        ValueError,
        RuntimeError,
        TypeError,
        AttributeError,
        StopIteration,
    ):
        raise InputError(f"{name} is a damaged Inspect log. Copy it again.") from None
    return Records(name, stem, "log", [log])


def read(records: Records, request: Request) -> Verdicts:
    """The model is the system, each scorer a variable, and its grading model the judge."""
    log = records.objects[0]
    task, samples = log["eval"], log.get("samples")
    if len(records.objects) > 1 or not isinstance(task, Mapping):
        raise InputError(f"{records.name} is not one Inspect log. Give each log as its own file.")
    if not isinstance(samples, list) or not samples:
        raise InputError(
            f"{records.name} has no samples, only totals. Run the evaluation again without"
            " --no-log-samples."
        )
    setup = json.dumps([*map(task.get, _SETUP), log["plan"]], sort_keys=True, default=str)
    scores = partial(_scores, task=task, setup=setup)
    found = read_verdicts(replace(records, objects=samples), scores, request)
    if (status := log.get("status", "started")) == "success":
        return found
    return found.noting(f"The run did not finish: its status is {quoted(status)}.")


def finish(files: Sequence[Verdicts], request: Request) -> list[Table]:
    """Tasks number their samples apart, and a model that was set up in two ways is two systems."""
    extras = [file.found[0][1].extra for file in files if file.found]
    has_tasks = len({extra["task"] for extra in extras}) > 1
    setups: dict[tuple[str, str], dict[str, str]] = {}
    for file in files:
        for _, one in file.found[:1]:
            own = setups.setdefault((one.extra["task"], one.system), {})
            own.setdefault(one.extra["setup"], file.place.stem)

    def named(one: Score) -> Score:
        own = setups[one.extra["task"], one.system]
        return replace(
            one,
            prompt=f"{one.extra['task']}: {one.prompt}" if has_tasks else one.prompt,
            system=f"{one.system} ({own[one.extra['setup']]})" if len(own) > 1 else one.system,
        )

    return verdict_tables([file.renamed(named) for file in files], request)


def _scores(sample: Record, left_out: LeftOut, *, task: Record, setup: str) -> Iterator[Score]:
    if sample.get("invalidation") or not sample.get("scores"):
        left_out["invalidated sample" if sample.get("invalidation") else "unscored sample"] += 1
        return
    model, length, variables = str(task["model"]), _length(sample.get("output")), _variables(task)
    extra = {**(sample.get("metadata") or {}), "id": sample["id"], "epoch": sample.get("epoch")}
    extra |= {"task": task["task"], "model": model, "setup": setup}
    for scorer, score in sample["scores"].items():
        value = None if str(score.get("explanation")).startswith(_NO_GRADE) else score["value"]
        if isinstance(value, list):
            value = {f"{scorer} {place}": one for place, one in enumerate(value, start=1)}
        values = value if isinstance(value, Mapping) else {variables.get(scorer, scorer): value}
        for name, one in values.items():
            if one is None or one != one:
                left_out[FAILED] += 1
                continue
            number = _VALUES.get(str(one), _WORDS.get(str(one).lower(), one))
            # A judge for each system could not be told from that system's merit.
            grader = _grader(score)
            judge = _SELF if grader and model.endswith(grader) else grader or scorer
            key = str(sample.get("uuid") or "") or None
            yield Score(str(sample["id"]), str(judge), model, number, length, extra, name, key)


def _variables(task: Record) -> dict[str, str]:
    """A scorer's second use is numbered. If only its model differs, it asks the same question."""
    uses: Counter[str] = Counter()
    first: dict[str, str] = {}
    variables = {}
    for scorer in task.get("scorers") or ():
        name = str(scorer["name"]).rpartition("/")[2]
        key = f"{name}{uses[name] or ''}"
        uses[name] += 1
        options = {k: v for k, v in (scorer.get("options") or {}).items() if "model" not in k}
        variables[key] = first.setdefault(json.dumps([name, options], sort_keys=True), key)
    return variables


def _grader(score: Record) -> str | None:
    grading = (score.get("metadata") or {}).get("grading")
    reply = grading[-1] if isinstance(grading, list) and grading else None
    return reply.get("model") if isinstance(reply, Mapping) else None


def _length(output: Record | None) -> int | None:
    """The characters of the final answer, without its reasoning."""
    choices = (output or {}).get("choices")
    if not choices:
        return None
    content = choices[0]["message"]["content"]
    if isinstance(content, str):
        return len(content)
    return len("\n".join(part["text"] for part in content if part.get("type") == "text"))
