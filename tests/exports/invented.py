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


def qualtrics(columns, *answers):
    columns = {"Status": "Response Type", "ResponseId": "Response ID", **columns}
    return as_csv(columns, columns.values(), ['{"ImportId":"x"}'] * len(columns), *answers)


FERRIES = qualtrics(
    {
        "Duration (in seconds)": "Duration (in seconds)",
        "Q2_1": "Sort the ferries - fastest first - Tern",
        "Q2_4": "Sort the ferries - fastest first - Gull - night",
        "Q2_5": "Sort the ferries - fastest first - Skua",
        "Q2_DO": "Sort the ferries - fastest first - Display Order",
        "Q3_1": "Rate them - Tern",
        "Q3_2": "Rate them - Skua",
    },
    ["Survey Preview", "R_0", 5, 1, 2, 3, "1|4|5", 5, 5],
    ["IP Address", "R_1", 40, 3, 1, 2, "5|1|4", 4, 5],
    ["IP Address", "R_2", 25, -99, 3, 1, "1|5|4", 3, 3],
)


def annotation(who, day=1, **values):
    flags = {key: values.pop(key) for key in ("was_cancelled", "ground_truth") if key in values}
    result = [{"from_name": name, "to_name": "old,new", "value": v} for name, v in values.items()]
    when = f"2026-03-0{day}T09:00:00.123Z"
    return {"completed_by": who, "result": result, "created_at": when, "lead_time": 3.5, **flags}


def label_studio(*annotations, **data):
    task = {"id": 5, "data": data, "annotations": annotations, "predictions": [{"result": []}]}
    return json.dumps([task])


FAULTS = label_studio(
    annotation(1, day=2, fault={"choices": ["Valve"]}),
    annotation(
        {"id": 1}, fault={"choices": ["Pump", "Valve"]}, part={"taxonomy": [["Hull", "Aft"]]}
    ),
    annotation(2),
    annotation(3, was_cancelled=True, fault={"choices": ["Pump"]}),
    annotation(4, ground_truth=True, fault={"choices": ["Pump"]}),
    log="log-a",
)


FLAT = {
    "id": "r",
    "q.responses": [["b", "a"], ["a", "b"]],
    "q.responses.users": ["u", "v"],
    "q.responses.status": ["submitted", "draft"],
}
NESTED = {"id": "r", "fields": {}, "responses": {"q": [{"user_id": "u", "value": ["b", "a"]}]}}


PREFLIB = [
    "# DATA TYPE: toi",
    "# NUMBER VOTERS: 3",
    "# ALTERNATIVE NAME 1: Tern: old, slow",
    "# ALTERNATIVE NAME 2: Skua",
    "# ALTERNATIVE NAME 3: Gull",
]
