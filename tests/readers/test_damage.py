"""Damaged input is read or refused, and never anything else."""

import io
import json
import os
import random
from contextlib import suppress

import polars as pl
import pytest
from exports import invented as exports

import rejudge
from rejudge._api.kinds import KINDS
from rejudge._codings.read import load_code_truth, load_codings
from rejudge._io.side_tables import load_table
from rejudge._rankings.read import load_rank_truth, load_rankings

TRIALS = int(os.environ.get("REJUDGE_DAMAGE_TRIALS", "12"))
LONG = (
    "question,judge,repeat,item,rank,shown,seconds\n"
    "q,j,1,a,1,2,3.5\nq,j,1,b,2,1,3.5\nq,k,1,b,1,1,4\nq,k,1,a,,2,4\n"
)
CODED = (
    "document,judge,code,reviews,date\n"
    "d,j,a,,2026-03-09\nd,j,b,,\nd,k,,,3/19/2026\nd,r,b,j;k,2026-03-10\n"
)


def written(method):
    getattr(pl.read_csv(LONG.encode()), method)(data := io.BytesIO())
    return data.getvalue()


ORIGINALS = {
    "long": LONG,
    "coded": CODED,
    "ranks": "name;a;b;c\nj;1st;2;3\nk;2;1;\n",
    "orderings": "judge,timestamp,1st,2nd\nj,3/9/2026 9:00,a,b\nj,3/10/2026 9:00,b,a\n",
    "matrix": "2,3,1\n1,3,2\n",
    "lists": 'question,judge,ranking,shown\nq,j,a > b = c,c;b;a\nq,k,"[""b"", ""a""]",a;b\n',
    "pairs": "worker,left,right,label\nj,a,b,a\nj,b,c,tie\n",
    "judge columns": "item,j,k\na,1,2\nb,2,1\n",
    "indicators": "document,judge,a,b,gold\nd,j,1,0,a\ne,j,0,0,\n",
    "code lists": 'document,ann,bob\nd,"a, b",a\ne,b,[]\n',
    "qualtrics": exports.FERRIES,
    "google": "Timestamp,Name,Q [a],Q [b],Note,Topics\n3/9/2026 9:00:00,j,1,2,n,a;b\n",
    "microsoft": "ID,Start time,Completion time,Email,Name,Q\n"
    "1,3/9/26 9:00,3/9/26 9:01,anonymous,,a;b;\n",
    "limesurvey": "id,submitdate,lastpage,Q[1],Q[2],D[A],D[B]\n1,2026-03-09,1,a,b,Y,\n",
    "label studio": exports.FAULTS,
    "argilla": json.dumps(exports.FLAT) + "\n" + json.dumps(exports.NESTED),
    "prodigy": '{"_input_hash": 1, "options": [{"id": 0}, {"id": 1}],'
    ' "accept": [0], "answer": "accept"}',
    "arena": '[{"model_a": "a", "model_b": "b", "winner": "tie",'
    ' "anony": true, "question_id": 1, "turn": 1}]',
    "mapping": '{"j": ["a", ["b", "c"]], "k": ["b", "a"]}',
    "preflib": "\n".join([*exports.PREFLIB, "2: 3,{1,2}", "1: 2"]),
    "trec": "q Q0 a 1 2.5 j\nq Q0 b 2 1.5 j\n",
    "parquet": written("write_parquet"),
    "xlsx": written("write_excel"),
}
SPLINTERS = [
    *(bytes([byte]) for byte in b"\",;\n\r\t\0\xff []{}:>=-'*"),
    *(
        b"null",
        b"[]",
        b"{}",
        b"1e999",
        b"9" * 30,
        b"\\ud800",
        b"NaN",
        b"judge",
        b"rank",
        b"\xc2\xb2",
    ),
]
RANKINGS, CODINGS = load_rankings(io.StringIO(LONG)), load_codings(io.StringIO(CODED))


def damaged(data, draw):
    for _ in range(draw.randint(1, 3)):
        start = draw.randrange(len(data) + 1)
        end = start + draw.choice([0, 1, 1, 3, 10, len(data)])
        data = (
            data[:start]
            + draw.choice([b"", draw.choice(SPLINTERS), data[start:end] * 2])
            + data[end:]
        )
    return data


def ways_to_read(draw):
    ranked, coded = (
        {"layout": draw.choice([None, None, None, *KINDS[kind]["reader"].layouts])}
        for kind in ("rankings", "codings")
    )
    field = {"field": draw.choice([None, None, None, "fault", "a", "Q", "Q2"])}
    return [
        lambda path: (
            rejudge.read_rankings(
                path, unranked=draw.choice([None, "last"]), **ranked, **field
            ).frame
        ),
        lambda path: rejudge.convert(
            path, as_="codings", single=draw.random() < 0.3, **coded, **field
        ),
        draw.choice(
            [
                rejudge.convert,
                lambda path: rejudge.convert(path, as_="ratings"),
                lambda path: load_rank_truth(path, RANKINGS),
                lambda path: load_code_truth(path, CODINGS),
                lambda path: load_table(path, required=["code"], rest=True),
            ]
        ),
    ]


@pytest.mark.parametrize("name", ORIGINALS)
def test_damage_gives_only_our_own_error(name, file):
    original = ORIGINALS[name] if isinstance(ORIGINALS[name], bytes) else ORIGINALS[name].encode()
    draw, refused = random.Random(name), 0
    for _ in range(TRIALS):
        path = file(damaged(original, draw))
        for read in ways_to_read(draw):
            refused += 1
            with suppress(rejudge.InputError):
                read(path)
                refused -= 1
    assert refused > 0
