"""Several things coded for each document."""

import pytest
from readers.judgments import refusal

import rejudge
from rejudge._codings.read import (
    load_code_truth,
    load_coded_variables,
    load_codings,
    load_variable_truths,
)

TONE = [("1", "ann", "warm"), ("1", "bob", "warm"), ("2", "ann", "cold"), ("2", "bob", "warm")]
TOPIC = [("1", "ann", "tax"), ("1", "bob", "war"), ("2", "ann", "war")]
BLOCKS = ["1,warm,tax,warm,war", "2,cold,war,warm,"]
BY_ROW = ["1,ann,warm,tax", "1,bob,warm,war", "2,ann,cold,war", "2,bob,warm,"]
LONG = [",".join([*row, name]) for name, rows in (("tone", TONE), ("topic", TOPIC)) for row in rows]


def coded(source, **options):
    frame = rejudge.read_codings(source, **options).frame
    return {
        name: rows.select("document", "judge", "code").rows()
        for (name,), rows in frame.group_by("variable")
    }


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        (["document,judge,code,criterion", *LONG], {}),
        (["post_id,coder,tone,topic", *BY_ROW], {}),
        (["post_id,coder,tone,topic", *BY_ROW], {"field": "to*"}),
        (["id,ann_tone,ann_topic,bob_tone,bob_topic", *BLOCKS], {"layout": "judge-variable"}),
        (["id,tone.ann,topic.ann,tone.bob,topic.bob", *BLOCKS], {"layout": "variable-judge"}),
        ([",ann,,bob,", "id,tone,topic,tone,topic", *BLOCKS], {"layout": "judge-variable"}),
        (["id,ann,,bob,", ",tone,topic,tone,topic", *BLOCKS], {"layout": "judge-variable"}),
        (
            [
                "id,variable,ann,bob",
                "1,tone,warm,warm",
                "2,tone,cold,warm",
                "1,topic,tax,war",
                "2,topic,war,",
            ],
            {},
        ),
        (
            [
                "coder,id1,id2,tone1,tone2,topic1,topic2",
                "ann,1,2,warm,cold,tax,war",
                "bob,2,1,warm,warm,,war",
            ],
            {},
        ),
    ],
)
def test_every_layout_gives_the_same_variables(lines, options, file):
    assert coded(file(*lines), **options) == {"tone": TONE, "topic": TOPIC}


def test_a_file_for_each_judge(file):
    paths = [
        file("id,tone,topic", "1,warm,tax", "2,cold,war", name="ann.csv"),
        file("id,tone,topic", "1,warm,war", "2,warm,", name="bob.csv"),
    ]
    assert coded(paths) == {"tone": TONE, "topic": TOPIC}


def test_blocks_are_recognised_by_their_coders_and_otherwise_asked_about(file):
    named = file("id,text,a_coder1,b_coder1,a_coder2,b_coder2", "1,Some words,x,y,x,z")
    assert coded(named)["b"] == [("1", "coder1", "y"), ("1", "coder2", "z")]
    path = file("id,ann_tone,ann_topic,bob_tone,bob_topic", *BLOCKS)
    assert "--layout judge-variable" in refusal(coded, path)
    assert len(load_codings(path, layout="judges").judges) == 4


@pytest.mark.parametrize("header", ["a1,a2,b1,b2,c1", "topicA,topicB,toneA,toneB,toneC"])
def test_blocks_need_no_joint_and_may_lack_a_column(header, file):
    path = file(f"id,{header}", "1,x,x,x,y,y", "2,y,y,x,x,y")
    assert "--layout variable-judge" in refusal(coded, path)
    assert sum(map(len, coded(path, layout="variable-judge").values())) == 10


def test_a_sheet_of_coder_pairs_is_not_four_judges(file):
    path = file(*(f"{n % 3},{n % 3},{n % 2 + 3},{n % 2 + 3}" for n in range(10)))
    assert "--layout coder-pairs" in refusal(coded, path, layout="judges")
    assert [len(rows) for rows in coded(path, layout="coder-pairs").values()] == [20, 20]
    assert len(load_codings(path, layout="judges", field="*").judge) == 40


def test_a_job_for_one_variable_says_how_to_choose(file):
    path = file("post_id,coder,tone,topic", *BY_ROW)
    assert "--where variable='tone'" in refusal(load_codings, path)
    assert load_codings(path, where="variable=topic").codes.to_list() == ["tax", "war"]
    tone = load_codings(path, where="variable=tone")
    truth = load_code_truth(file("id,topic,tone", "1,tax,warm"), tone, where="variable=tone")
    assert truth.codes.gather(truth.code).to_list() == ["warm"]


def test_each_variable_has_its_own_codebook_and_truth(file):
    book = file("variable,code", "tone,warm", "tone,mild", "tone,cold", name="book.csv")
    variables = load_coded_variables(file("id,coder,tone,topic", *BY_ROW), codebook=book)
    assert variables["tone"].codebook.to_list() == ["warm", "mild", "cold"]
    assert variables["topic"].codes.to_list() == ["tax", "war"]
    for lines in (["id,topic", "2,tax"], ["document,variable,code", "2,Topic,tax"]):
        truths = load_variable_truths(file(*lines), variables)
        assert list(truths) == ["topic"]
        assert (truths["topic"].known.tolist(), truths["topic"].code.tolist()) == ([0, 1], [0])
    assert "variable column" in refusal(
        load_variable_truths, file("document,code", "1,tax"), variables
    )


def test_a_rubrics_criteria_rank_its_items(file):
    path = file("judge,entry,idea,build", "j,a,1,5", "j,b,2,2", "k,a,3,3", "k,b,1,5")
    assert "--column item='entry'" in refusal(rejudge.read_rankings, path, layout="scores")
    frame = rejudge.read_rankings(path, column={"item": "entry"}, layout="scores").frame
    firsts = frame.filter(rank=1).select("question", "judge", "item").rows()
    assert firsts == [
        ("build", "j", "a"),
        ("build", "k", "b"),
        ("idea", "j", "b"),
        ("idea", "k", "a"),
    ]
