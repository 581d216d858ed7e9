"""Random judgments, written in every layout and format, come back as they were."""

import csv
import json
import random
from functools import cache

import polars as pl
import pytest
from readers.judgments import orders, sets

import rejudge
from rejudge._data.formulas import guarded
from rejudge._io.write.files import write_table

NAMES = [
    *("007", "NA", "None", "null", "-3", "1e5", "é", "東京", "New York", 'say "hi"', "it's"),
    *("=SUM(A1)", "@x", "+y", "'=z", "<b>x</b>", "\x1b[31m", "*", "^a$", "tab\there", "a, b"),
]
ENDINGS = ["csv", "tsv", "parquet", "json", "jsonl", "xlsx"]
CASES = [(seed, ENDINGS[seed % len(ENDINGS)]) for seed in range(6)]


@cache
def guard(text):
    return pl.DataFrame({"text": [text]}).select(guarded(pl.col("text"))).item()


def saved(rows, ending, folder):
    path = folder / f"table.{ending}"
    if ending not in ("csv", "tsv"):
        write_table(pl.DataFrame(rows, infer_schema_length=None), path)
        return path
    headers = list({header: None for row in rows for header in row})
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter="," if ending == "csv" else "\t")
        for cells in [headers, *([row.get(header) for header in headers] for row in rows)]:
            writer.writerow(guard(cell) if isinstance(cell, str) else cell for cell in cells)
    return path


def keys(draw):
    units, judges = draw.sample(NAMES, 2), draw.sample(NAMES, 3)
    found = [(u, j, r) for u in units for j in judges for r in range(1, draw.randint(1, 2) + 1)]
    return draw.sample(found, len(found))


def random_rankings(draw, *, ties, size=None):
    items = draw.sample(NAMES, 5)
    rankings = {}
    for key in keys(draw):
        groups = []
        for item in draw.sample(items, size or draw.randint(2, 5)):
            if ties and groups and draw.random() < 0.25:
                groups[-1] = sorted([*groups[-1], item])
            else:
                groups.append([item])
        rankings[key] = groups
    return items, rankings


def ranks(groups):
    return {item: 1 + sum(map(len, groups[:at])) for at, tied in enumerate(groups) for item in tied}


def as_list(groups):
    return " > ".join(" = ".join(tied) for tied in groups)


def as_pair(groups):
    left, right = sorted(ranks(groups))
    return [{"left": left, "right": right, "label": groups[0][0] if groups[1:] else "tie"}]


RANKING_ROWS = {
    "long": lambda groups: [{"item": item, "rank": rank} for item, rank in ranks(groups).items()],
    "long scores": lambda groups: [{"item": i, "score": -r / 4} for i, r in ranks(groups).items()],
    "ranks": lambda groups: [ranks(groups)],
    "scores": lambda groups: [{item: 50 - 3 * rank for item, rank in ranks(groups).items()}],
    "orderings": lambda groups: [{f"place {rank}": item for item, rank in ranks(groups).items()}],
    "list": lambda groups: [{"ranking": as_list(groups)}],
    "joined": lambda groups: [{"ranking": ";".join(ranks(groups))}],
    "JSON list": lambda groups: [{"ranking": json.dumps(groups)}],
    "pairs": as_pair,
}


@pytest.mark.parametrize(("seed", "ending"), CASES)
@pytest.mark.parametrize("layout", RANKING_ROWS)
def test_rankings(layout, seed, ending, tmp_path):
    draw = random.Random(f"{layout} {seed}")
    ties, size = layout not in ("orderings", "joined"), 2 if layout == "pairs" else None
    _, rankings = random_rankings(draw, ties=ties, size=size)
    rows = [
        dict(zip(("question", "judge", "repeat"), key, strict=True)) | row
        for key, groups in rankings.items()
        for row in RANKING_ROWS[layout](groups)
    ]
    draw.shuffle(rows)
    found = orders(saved(rows, ending, tmp_path), layout="scores" if layout == "scores" else None)
    assert found == {key: as_list(groups) for key, groups in rankings.items()}


@pytest.mark.parametrize(("seed", "ending"), CASES)
def test_rankings_with_a_column_for_each_judge(seed, ending, tmp_path):
    _, rankings = random_rankings(random.Random(seed), ties=True)
    rows = {}
    for (question, judge, repeat), groups in rankings.items():
        for item, rank in ranks(groups).items():
            key = {"question": question, "repeat": repeat, "item": item}
            rows.setdefault(tuple(key.values()), key)[judge] = rank
    found = orders(saved(list(rows.values()), ending, tmp_path), layout="judges")
    assert found == {key: as_list(groups) for key, groups in rankings.items()}


CODING_ROWS = {
    "long": lambda chosen, _: [{"code": code} for code in chosen or [None]],
    "list": lambda chosen, _: [{"codes": ";".join(chosen)}],
    "JSON list": lambda chosen, _: [{"label": json.dumps(chosen)}],
    "indicators": lambda chosen, codes: [{code: int(code in chosen) for code in codes}],
}


def random_codings(draw):
    codes = draw.sample(NAMES, 4)
    return codes, {key: draw.sample(codes, draw.randint(0, 3)) for key in keys(draw)}


@pytest.mark.parametrize(("seed", "ending"), CASES)
@pytest.mark.parametrize("layout", CODING_ROWS)
def test_codings(layout, seed, ending, tmp_path):
    draw = random.Random(f"{layout} {seed}")
    codes, codings = random_codings(draw)
    rows = [
        dict(zip(("document", "judge", "repeat"), key, strict=True)) | row
        for key, chosen in codings.items()
        for row in CODING_ROWS[layout](chosen, codes)
    ]
    draw.shuffle(rows)
    found = sets(saved(rows, ending, tmp_path), names="exact", sets=True)
    assert found == {key: set(codes) for key, codes in codings.items()}


@pytest.mark.parametrize(("seed", "ending"), CASES)
@pytest.mark.parametrize("layout", ["judges", "documents"])
def test_codings_with_a_column_for_each_judge_or_document(layout, seed, ending, tmp_path):
    _, codings = random_codings(random.Random(seed))
    rows = {}
    for (document, judge, repeat), chosen in codings.items():
        key = {"document": document} if layout == "judges" else {"judge": judge}
        row = rows.setdefault((*key.values(), repeat), key | {"repeat": repeat})
        row[judge if layout == "judges" else document] = ";".join(chosen) or "[]"
    found = sets(saved(list(rows.values()), ending, tmp_path), layout=layout, names="exact")
    assert found == {key: set(chosen) for key, chosen in codings.items()}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("kind", ["rankings", "codings"])
def test_what_convert_writes_reads_back_unchanged_in_any_row_order(kind, ending, tmp_path):
    sizes = {"questions": 2} if kind == "rankings" else {"documents": 12}
    made = rejudge.simulate(kind, **sizes).tables[kind]
    first = rejudge.convert(made, to=tmp_path / f"tidy.{ending}").tables[kind]
    assert rejudge.convert(tmp_path / f"tidy.{ending}").tables[kind].equals(first)
    assert rejudge.convert(made.sample(fraction=1, shuffle=True, seed=0)).tables[kind].equals(first)
