"""Write the guides' simulated raw files again, each in its tool's export format."""

import csv
import json
import random
from datetime import datetime, timedelta
from itertools import count, product
from pathlib import Path

HERE = Path(__file__).parent
START = datetime(2026, 3, 2, 9)


def write_lines(name, records):
    (HERE / name).write_text("".join(json.dumps(record) + "\n" for record in records))


def write_rows(name, rows):
    with (HERE / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def winner(lead, names):
    return "tie" if abs(lead) < 0.15 else names[lead < 0]


def quoted(answers):
    return "\n\n".join(
        f"[The Start of Assistant {side}'s Answer]\n{text}\n[The End of Assistant {side}'s Answer]"
        for side, text in zip("AB", answers, strict=True)
    )


def evaluation(rng):
    """`tuned` is better than `current`; `wordy` is only longer, which the judge likes."""
    quality = {"current": 0.0, "tuned": 0.9, "wordy": -0.2}
    doublings = {"current": 2.0, "tuned": 2.0, "wordy": 3.5}
    prompts = range(81, 161)
    verified = set(rng.sample(prompts, 30))
    verdicts, votes = [], []
    for prompt, turn in product(prompts, (1, 2)):
        merit = {model: rng.gauss(mean, 0.7) for model, mean in quality.items()}
        size = {model: rng.gauss(mean, 0.6) for model, mean in doublings.items()}
        answer = {model: " ".join(["text"] * round(2 ** size[model])) for model in quality}
        seen = {model: merit[model] + 0.9 * size[model] for model in quality}
        for model in ("tuned", "wordy"):
            lead = seen[model] - seen["current"]
            failed = rng.random() < 0.02
            names = ("model_1", "model_2")
            verdicts.append(
                {
                    "question_id": prompt,
                    "model_1": model,
                    "model_2": "current",
                    "g1_winner": winner(rng.gauss(lead + 0.3, 0.4), names),
                    "g2_winner": "error" if failed else winner(rng.gauss(lead - 0.3, 0.4), names),
                    "judge": ["judge-model", "pair-v2"],
                    "g1_user_prompt": quoted([answer[model], answer["current"]]),
                    "g2_user_prompt": quoted([answer["current"], answer[model]]),
                    "turn": turn,
                }
            )
            if prompt in verified:
                a, b = rng.sample([model, "current"], 2)
                votes.append(
                    {
                        "question_id": prompt,
                        "model_a": a,
                        "model_b": b,
                        "winner": winner(
                            rng.gauss(merit[a] - merit[b], 0.3), ("model_a", "model_b")
                        ),
                        "judge": f"person_{prompt % 2}",
                        "turn": turn,
                    }
                )
    write_lines("judge_pair.jsonl", verdicts)
    write_lines("people.jsonl", votes)


def annotation(rng):
    """User 4 is careless, and everyone mixes up Billing and Refund."""
    labels = ["Billing", "Refund", "Delivery", "Login", "Bug"]
    twin = {"Billing": "Refund", "Refund": "Billing"}
    care = {1: 0.95, 2: 0.93, 3: 0.95, 4: 0.5, 5: 0.92}
    gold = set(rng.sample(range(1, 201), 60))
    ids = count(1)

    def saved(user, label, *, is_gold=False):
        number = next(ids)
        choice = {"from_name": "intent", "to_name": "text", "type": "choices"}
        return {
            "id": number,
            "completed_by": user,
            "result": [{**choice, "value": {"choices": [label]}}],
            "was_cancelled": False,
            "ground_truth": is_gold,
            "created_at": f"{START + timedelta(minutes=number):%Y-%m-%dT%H:%M:%SZ}",
            "lead_time": round(rng.lognormvariate(3.2, 0.4), 1),
        }

    tasks = []
    for task in range(1, 201):
        truth = rng.choice(labels)
        annotations = []
        for user in rng.sample(list(care), 3):
            label = twin.get(truth, truth) if rng.random() < 0.22 else truth
            label = label if rng.random() < care[user] else rng.choice(labels)
            annotations.append(saved(user, label))
        if task in gold:
            annotations.append(saved(9, truth, is_gold=True))
        tasks.append({"id": task, "data": {"text": f"Ticket {task}"}, "annotations": annotations})
    (HERE / "label-studio.json").write_text("[\n" + ",\n".join(map(json.dumps, tasks)) + "\n]\n")


def survey(rng):
    """Students want study rooms most, and the other members longer hours."""
    wishes = ["Longer hours", "Study rooms", "More e-books", "Faster wifi", "Events", "A cafe"]
    appeal = {
        "Student": [1.0, 1.9, 0.2, 0.8, -0.6, 0.0],
        "Other": [1.6, 0.1, 0.8, 0.0, 0.2, -0.4],
    }
    services = {"The catalogue": 3.3, "The help desk": 4.1, "Printing": 2.5, "The app": 3.2}
    scale = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree"]
    scale.append("Strongly agree")
    rank, grid = "Rank these improvements, most wanted first.", "This service works well for me."
    columns = [
        ("StartDate", "Start Date", "startDate"),
        ("Status", "Response Type", "status"),
        ("Duration (in seconds)", "Duration (in seconds)", "duration"),
        ("Finished", "Finished", "finished"),
        ("ResponseId", "Response ID", "_recordId"),
        ("DistributionChannel", "Distribution Channel", "distributionChannel"),
        ("Q1", "Which describes you?", "QID1"),
        *((f"Q2_{n}", f"{rank} - {wish}", f"QID2_{n}") for n, wish in enumerate(wishes, 1)),
        ("Q2_DO", f"{rank} - Display Order", "QID2_DO"),
        *((f"Q3_{n}", f"{grid} - {name}", f"QID3_{n}") for n, name in enumerate(services, 1)),
    ]
    names, wordings, import_ids = zip(*columns, strict=True)
    rows = [names, wordings, [f'{{"ImportId":"{name}"}}' for name in import_ids]]
    themes = ["Noise", "Opening hours", "Staff", "Stock", "Other"]
    sheet = [["Response ID", "Coder 1", "Coder 2"]]
    for number in range(1, 153):
        response, is_preview = f"R_{number:04}", number <= 2
        group = "Student" if rng.random() < 0.35 else "Other"
        shown = rng.sample(wishes, len(wishes))
        liking = [
            rng.gauss(mean - 0.08 * shown.index(wish), 0.9)
            for wish, mean in zip(wishes, appeal[group], strict=True)
        ]
        ranks = [sorted(liking, reverse=True).index(value) + 1 for value in liking]
        mood, finished = rng.gauss(0, 0.5), rng.random() > 0.05
        marks = [round(rng.gauss(mean + mood, 0.8)) for mean in services.values()]
        rows.append(
            [
                START + timedelta(minutes=37 * number),
                "Survey Preview" if is_preview else "IP Address",
                round(rng.lognormvariate(4.8, 0.4)),
                finished,
                response,
                "preview" if is_preview else "anonymous",
                group,
                *ranks,
                "|".join(shown),
                *(scale[min(max(mark, 1), 5) - 1] if finished else "" for mark in marks),
            ]
        )
        if finished and not is_preview:
            theme = rng.choices(themes, [4, 3, 1, 2, 1])[0]
            codes = [theme if rng.random() < 0.92 else rng.choice(themes) for _ in range(2)]
            sheet.append([response, *codes])
    write_rows("qualtrics.csv", rows)
    write_rows("open-answers.csv", sheet)


if __name__ == "__main__":
    for write in (evaluation, annotation, survey):
        write(random.Random(1))
