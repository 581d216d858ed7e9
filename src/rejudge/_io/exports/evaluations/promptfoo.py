"""promptfoo's results: a record for each test, prompt and provider, in JSON or JSON Lines."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial
from typing import Any

from rejudge._io.exports.evaluations.verdicts import (
    FAILED,
    Score,
    Verdicts,
    read_verdicts,
    verdict_tables,
)
from rejudge._io.exports.records import LeftOut, Record, is_true
from rejudge._io.files.json_records import Records
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError

_RESULT = {"provider", "prompt", "vars", "success", "score"}
_CSV = {"Status", "Score", "Named Scores", "Grader Reason"}
# How releases without `graderError` report a grader that gave no verdict.
_GRADER_ERRORS = (
    "Could not extract JSON",
    "llm-rubric produced malformed",
    "API error",
    "API call error",
)


def recognises(keys: Set[str]) -> bool:
    """Its CSV is recognised too, to be refused."""
    has_results = "results" in keys and bool({"evalId", "shareableUrl"} & keys)
    return has_results or keys >= {"results", "stats", "version"} or keys >= _RESULT or keys >= _CSV


def read(records: Records, request: Request) -> Verdicts:
    """Without `--field`, the rating is each test's score."""
    results: Any = records.objects
    if "results" in results[0]:
        results = results[0]["results"]
        results = results.get("results") if isinstance(results, Mapping) else results
    if not isinstance(results, list | tuple) or set(records.keys()) >= _CSV:
        raise InputError(
            f"{records.name} does not say which graders failed. Export it as JSON, with promptfoo"
            " eval --output results.json."
        )
    scores = partial(_scores, every=bool(request.fields))
    found = read_verdicts(replace(records, objects=results), scores, request)
    note = (
        "Read each test's score. --field pass reads whether it passed, and --field NAME a metric."
    )
    return found if request.fields else found.noting(note)


def finish(files: Sequence[Verdicts], request: Request) -> list[Table]:
    """A system is named by what differs, and a test by its description if no other has that."""
    scores = [one for file in files for _, one in file.found]
    parts = [key for key in ("provider", "prompt") if len({one.extra[key] for one in scores}) > 1]
    tests = {(one.extra["description"], one.prompt) for one in scores}
    uses = Counter(description for description, _ in tests)

    def named(one: Score) -> Score:
        description = one.extra["description"]
        names = (
            [description] if description and uses[description] == 1 else [description, one.prompt]
        )
        return replace(
            one,
            prompt=": ".join(map(str, filter(None, names))),
            system=": ".join(one.extra[key] for key in parts or ["provider"]),
        )

    return verdict_tables([file.renamed(named) for file in files], request)


def _scores(result: Record, left_out: LeftOut, *, every: bool) -> Iterator[Score]:
    grading, test = result.get("gradingResult"), result.get("testCase") or {}
    if not grading or grading.get("reason") == "No assertions":
        left_out["ungraded test" if grading else "provider error"] += 1
        return
    inputs = {k: v for k, v in (result.get("vars") or {}).items() if not k.startswith("_")}
    prompt = ", ".join(
        _text(value) if len(inputs) == 1 else f"{key}={_text(value)}"
        for key, value in sorted(inputs.items())
    )
    extra = {**inputs, **(test.get("metadata") or {}), "provider": _name(result["provider"])}
    extra["prompt"] = str(result["prompt"].get("label") or result["prompt"].get("display"))
    extra["description"] = test.get("description") or result.get("description")
    output = (result.get("response") or {}).get("output")
    length = None if output is None else len(_text(output))
    parts = [one for one in grading.get("componentResults") or () if one and one.get("assertion")]
    default = _name((test.get("options") or {}).get("provider")) or "promptfoo"
    found: dict[tuple[str, str], list[tuple[float, float]] | None] = {}
    is_whole = not any(map(_has_failed, parts))
    found["score", default] = [(float(result["score"]), 1)] if is_whole else None
    if every:
        found["pass", default] = [(is_true(result["success"]), 1)] if is_whole else None
        for part in parts:
            assertion = part["assertion"]
            name = str(assertion.get("metric") or assertion["type"])
            key = (name, _name(assertion.get("provider")) or default)
            earlier = found.get(key, [])
            weight = float(assertion.get("weight", 1)) or 1
            is_lost = earlier is None or _has_failed(part)
            found[key] = None if is_lost else [*(earlier or ()), (float(part["score"]), weight)]
    left_out[FAILED] += sum(map(_has_failed, parts))
    subject = prompt or extra["description"] or f"test {int(result.get('testIdx', 0)) + 1}"
    for (name, judge), values in found.items():
        if values:
            mean = sum(x * weight for x, weight in values) / sum(weight for _, weight in values)
            yield Score(subject, judge, "", mean, length, extra, name, result.get("id"))


def _has_failed(part: Record) -> bool:
    is_marked = is_true((part.get("metadata") or {}).get("graderError"))
    is_worded = str(part.get("reason")).startswith(_GRADER_ERRORS) and not is_true(part.get("pass"))
    return is_marked or is_worded


def _name(provider: Any) -> str | None:
    if isinstance(provider, Mapping):
        return _name(provider.get("label") or provider.get("id") or provider.get("text"))
    return None if provider is None else str(provider)


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
