"""A wrong study file gets a message that names the key."""

import pytest
from collect.studies import ASSIGNMENTS, CODEBOOK, EXAMPLES, coding_study, edit, ranking_study

from rejudge import InputError
from rejudge._studies.study_file import read_study


def refusal(path):
    with pytest.raises(InputError) as raised:
        read_study(path)
    assert str(path) in str(raised.value)
    return str(raised.value)


def test_the_examples_are_valid():
    assert len(read_study(EXAMPLES / "study.toml").questions) == 5
    coding = read_study(EXAMPLES / "coding-study.toml")
    assert "\n\n" in coding.documents["ticket-1"].text
    assert str(coding.codebook["B01"]) == "Brakes: pads worn"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('kind = "rankings"', "", "'kind' must be"),
        ('"rankings"', '["rankings"]', "'kind' must be"),
        ('title = "A study"', "", "'title' is missing"),
        ('"A study"', "3", "'title' must be text"),
        ("repeats", "repeat", "'repeat' is not known here. Did you mean 'repeats'?"),
        ("repeats = 2", "repeats = 0", "'repeats' must be a whole number"),
        ("repeats = 2", "repeats = true", "'repeats' must be a whole number"),
        ("repeats = 2", "repeats = 11", "'repeats' must be a whole number"),
        ("repeats = 2", "repeats = 1", "'distractors' has no use"),
        ("repeats = 2", 'codebook = "x"', "'codebook' is not known"),
        ("repeats = 2", 'truth = "lost.csv"', "'truth' names"),
        ("repeats = 2", 'url = "example.org"', "'url' must be an address"),
        ("[[questions]]", "[[distractors]]", "'questions' is missing"),
        ("[[distractors]]", "[distractors]", "'distractors' must be tables"),
        ('id = "q-heat"', "", "'questions[2].id' is missing"),
        ('id = "d-food"', 'id = "Q-size"', "'distractors[1].id' is 'Q-size' again"),
        ('id = "d-food"', 'consent = "x"', "'distractors[1].consent' is a setting of the study"),
        ('"Order by time."', '" "', "'questions[3].prompt' is missing"),
        ('"cat"', '"Mouse "', "'questions[1].items' has 'Mouse' twice"),
        ('"cat"', r'"mou\u200bse"', "twice"),
        ('"cat"', "1984", "'questions[1].items' must be a list of texts"),
        ('"cat"', '""', "'questions[1].items' has an empty item"),
        (', "bread", "soup"', "", "'distractors[1].items' must list from 2"),
        ('"A study"', "A study", "line 2, column 9).\n  title = A study\nText needs quotes"),
        ('"A study"', "\u201cA study\u201d", "curly quotes"),
        ('"A study"', '"A study\u201d', "curly quotes"),
        ('"cat"', "\u2018cat\u2019", "curly quotes"),
        ('"A study"', '"A study', "closing quote is missing"),
        ('"A study"', '"A "good" study"', "quote within the text"),
        ('"cat",', '"cat"', "comma is missing"),
        ("repeats = 2", r'truth = "C:\Users\truth.csv"', "Windows path"),
        ("repeats = 2", r'truth = "data\gold.csv"', "Windows path"),
        ("repeats = 2", r'truth = "data\truth.csv"', "with / in place of"),
        ("repeats = 2", "adaptive = True", "small letters"),
        ("repeats = 2", "repeats: 2", "not by a colon"),
        ("repeats = 2", 'title = "Again"', "has come before"),
        ("repeats = 2", "budget = 5", "'budget' has no use"),
        ("repeats = 2", "group = 1", "'group' must be a whole number"),
        ("repeats = 2", "verify = 0.5", "'verify' must be how many"),
        ("repeats = 2", '[[models]]\njudge = "a"\nmodel = "b"', "'models[1].base_url' is missing"),
    ],
)
def test_a_wrong_ranking_key_is_named(tmp_path, old, new, expected):
    path = ranking_study(tmp_path, repeats=2)
    edit(path, old, new)
    assert expected in refusal(path)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("doc-9,one,,1,9", "'doc-9' is not among the documents"),
        ("doc-2,one,,1,9", "'one' already has 'doc-2'"),
        ("doc-2,one,two,1,9", "'one' already has 'doc-2'"),
        ("doc-2,one,two,2,9", "differs from the one before"),
        ("doc-2,one,,3,9", "follows no repeat 2"),
        ("doc-2,one,,2,1", "comes before repeat 1"),
        ("doc-3,one,,1.5,9", "`repeat` must be a whole number"),
        ("doc-3,one,,1,", "`order` is empty"),
        ("doc-3,,,1,9", "judge"),
        ("doc-3,one;two,,1,9", "holds a semicolon"),
        ("doc-3,chief,one,1,9", "'one', who is not an analyst of 'doc-3'"),
        ("doc-3,chief,chief,1,9", "'chief', who is not an analyst of 'doc-3'"),
    ],
)
def test_a_wrong_assignment_is_named_by_row(tmp_path, row, expected):
    message = refusal(coding_study(tmp_path, assignments=ASSIGNMENTS + row))
    assert "the key 'assignments'" in message
    assert "row 9" in message
    assert expected in message


@pytest.mark.parametrize(
    ("file", "old", "new", "key"),
    [
        ("study.toml", "codebook.csv", "lost.csv", "codebook"),
        ("study.toml", 'documents = "documents.csv"', "", "documents"),
        ("codebook.csv", "B2", "A1", "codebook"),
        ("documents.csv", "doc-3", "doc-1", "documents"),
        ("documents.csv", "Third text.", "", "documents"),
        ("assignments.csv", "judge", "colour", "assignments"),
    ],
)
def test_a_wrong_side_file_is_traced_to_its_key(tmp_path, file, old, new, key):
    path = coding_study(tmp_path)
    edit(tmp_path / file, old, new)
    assert f"the key '{key}'" in refusal(path)


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("assignments.csv", "reviews", "Reviewed", "If that means `reviews`, call it so"),
        (
            "codebook.csv",
            "description\nA1,apples",
            "name,notes\nA1,apples,red",
            "'name' and 'notes'",
        ),
        ("documents.csv", "text\n", "body\n", "with the headers 'document' and 'text'"),
    ],
)
def test_a_doubtful_header_is_not_passed_over(tmp_path, file, old, new, expected):
    path = coding_study(tmp_path)
    edit(tmp_path / file, old, new)
    assert expected in refusal(path)
    assert " --" not in refusal(path)


def test_a_codebooks_only_other_column_describes_its_codes(tmp_path):
    path = coding_study(tmp_path)
    edit(tmp_path / "codebook.csv", "code,description", "Code,Label")
    assert {code: str(one) for code, one in read_study(path).codebook.items()} == CODEBOOK


def test_a_label_is_shown_beside_a_description(tmp_path):
    path = coding_study(tmp_path)
    (tmp_path / "codebook.csv").write_text("code,label,description\nA1,Apples,Red\nB2,Berries,\n")
    assert list(map(str, read_study(path).codebook.values())) == ["Apples: Red", "Berries"]


def test_unreadable_files_are_refused(tmp_path):
    path = tmp_path / "study.toml"
    assert "cannot be read" in refusal(path)
    for content, expected in (
        (b"title = '\xe9'", "UTF-8"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        (b"#" * 5_000_001, "limit"),
    ):
        path.write_bytes(content)
        assert expected in refusal(path)
