"""The sample exports and real PrefLib files that lie beside the checkout."""

from collections import Counter

import polars as pl
import pytest
from command_line import run
from preflibtools.instances import OrdinalInstance
from shared_data import shared

import rejudge

CHOICES = ["Price, fees", "Delivery", "Packaging", "None"]
SAMPLES = [
    ("arena_battles.json", "rankings", []),
    ("argilla_multi.jsonl", "codings", []),
    ("argilla_rank.jsonl", "rankings", []),
    ("argilla_rank_server.json", "rankings", []),
    ("google_checkbox_download.csv", "codings", []),
    ("google_checkbox_download.csv", "codings", ["--codebook", None]),
    ("google_checkbox_sheets.csv", "codings", ["--codebook", None]),
    (
        "google_checkbox_sheets.csv",
        "codings",
        ["--codebook", None, "--column", "document=Note", "--field", "Topics"],
    ),
    (
        "google_checkbox_sheets.csv",
        "codings",
        ["--codebook", None, "--column", "judge=Judge code", "--column", "code=Topics"],
    ),
    ("google_grid.csv", "rankings", []),
    ("google_grid.csv", "rankings", ["--field", "Rank the teas", "--field", "Rank the cups"]),
    ("labelstudio_choices.json", "codings", ["--field", "topics"]),
    ("labelstudio_ranker.json", "rankings", ["--field", "order"]),
    ("labelstudio_taxonomy.json", "codings", []),
    ("msforms_rank.csv", "rankings", []),
    ("msforms_rank.xlsx", "rankings", []),
    ("preflib_ties.toi", "rankings", []),
    ("prodigy_choice.jsonl", "codings", []),
    ("qualtrics_multi.csv", "codings", []),
    ("qualtrics_multi.csv", "codings", ["--field", "Q1"]),
    ("qualtrics_rank.csv", "rankings", []),
    ("qualtrics_rank.csv", "rankings", ["--field", "Trails"]),
]


def assert_holds(written, expected):
    expected = pl.read_csv(expected, infer_schema=False)
    found = pl.read_csv(written, infer_schema=False).select(expected.columns)
    assert Counter(found.rows()) == Counter(expected.rows())


@pytest.mark.parametrize(("name", "kind", "flags"), SAMPLES)
def test_a_sample_gives_its_table(name, kind, flags, file, tmp_path):
    sample = shared(f"formats/{name}")
    flags = [flag or file(*CHOICES, name="codes.txt") for flag in flags]
    done = run("convert", sample, "--as", kind, "--to", tmp_path / "tidy.csv", *flags)
    assert done.status == 0, done.err
    assert_holds(tmp_path / "tidy.csv", sample.with_suffix(".expected.csv"))


@pytest.mark.parametrize(("name", "kind"), [one[:2] for one in SAMPLES if not one[2]])
def test_what_a_sample_holds_need_not_be_said(name, kind):
    assert list(rejudge.convert(shared(f"formats/{name}")).tables) == [kind]


def test_gold_is_carried_over(tmp_path):
    sample = shared("formats/labelstudio_choices.json")
    rejudge.convert(sample, field="topics", out=tmp_path)
    assert_holds(tmp_path / "truth.csv", sample.with_suffix(".gold.csv"))


def test_a_comma_inside_a_choice_needs_the_codebook():
    done = run("convert", shared("formats/google_checkbox_sheets.csv"))
    assert done.status == 2
    assert "'Price, fees'" in done.err
    assert "--codebook" in done.err


def ballots(path, **options):
    frame = rejudge.read_rankings(path, **options).frame
    places = frame.group_by("judge", "rank").agg("item").sort("rank")
    by_judge = places.group_by("judge").agg("item")["item"].to_list()
    return Counter(tuple(map(frozenset, order)) for order in by_judge)


@pytest.mark.parametrize(
    "name", ["00002-00000001.soi", "00002-00000001.toc", "00023-00000001.toi", "00024-00000001.soc"]
)
def test_preflib_agrees_with_preflibtools(name):
    path = shared(f"formats/preflib/{name}")
    peer = OrdinalInstance(str(path))
    expected = {
        tuple(frozenset(peer.alternatives_name[one] for one in tied) for tied in order): count
        for order, count in peer.multiplicity.items()
    }
    assert ballots(path) == expected


def test_unranked_last_turns_preflibs_incomplete_file_into_its_complete_one():
    folder = shared("formats/preflib")
    completed = ballots(folder / "00002-00000001.soi", unranked="last")
    assert completed == ballots(folder / "00002-00000001.toc")
