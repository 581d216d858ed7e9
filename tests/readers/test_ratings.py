import numpy as np
import pytest
from readers.judgments import refusal, said

import rejudge
from rejudge._api.kinds import judgment_kind
from rejudge._api.read import read_ratings
from rejudge._ratings.read import load_rating_truth, load_ratings


def rated(source, **options):
    """Each rating, after its document, any system and variable, and its judge."""
    frame = read_ratings(source, **options).frame
    return frame.select(frame.columns[: frame.columns.index("rating") + 1]).drop("repeat").rows()


FOUR = [("d", "j", 1), ("d", "k", 2), ("e", "j", 3), ("e", "k", 4)]


@pytest.mark.parametrize(
    "lines",
    [
        ["document,judge,rating", "e,k,4", "d,j,1", "d,k,2", "e,j,3", "e,l,", "e,m,NA"],
        ["Wine;Judge;Scores", "d;j;1,0", "d;k;2,0", "e;j;3,0", "e;k;4,0"],
        ["item,rater,score", "d,j,1/5", "d,k,2/5", "e,j,3/5", "e,k,4/5", "e,l,error"],
        ["essay,j,k,Mean,comments", "d,1,2,1.5,fine", "e,3,4,3.5,", "Average,2,3,2.5,"],
        ["respondent,d,e", "j,1,3", "k,2,4"],
        ["judge,age,How good? [d],How good? [e]", "j,30,1 - Poor,3", "k,41,2,4 (Good)"],
        ["judge,d,e", "j,Strongly disagree,Neutral", "k,Disagree,Agree"],
        ["worker,id_1,id_2,score_1,score_2", "j,d,e,1,3", "k,e,d,4,2"],
    ],
)
def test_a_layout_that_is_certain_is_recognised(lines, file):
    assert rated(file(*lines)) == FOUR


@pytest.mark.parametrize(
    "lines",
    [
        ["document,system,criterion,judge,rating", "d,s,tone,j,1", "d,s,wit,j,2"],
        ["question,judge,item,aspect,score", "d,j,s,tone,1", "d,j,s,wit,2"],
        ["prompt,model,judge,tone,wit", "d,s,j,1,2"],
    ],
)
def test_systems_and_variables(lines, file):
    assert rated(file(*lines)) == [("d", "s", "tone", "j", 1), ("d", "s", "wit", "j", 2)]


def test_columns_that_could_be_several_things_are_asked_about(file):
    path = file("prompt,judge,old,new", "d,j,1,2")
    assert "--layout systems" in refusal(rated, path)
    assert load_ratings(path, layout="systems").systems.to_list() == ["new", "old"]
    assert load_ratings(path, layout="variables").variables.to_list() == ["new", "old"]
    pupils = file("student,j,k", "d,1,2", "e,3,4")
    assert "--layout judges or --layout documents" in refusal(rated, pupils)
    assert rated(pupils, layout="judges") == FOUR
    assert "--column judge='model'" in refusal(rated, file("document,model,rating", "d,m,1"))


def test_an_unread_column_does_not_turn_other_things_into_repeats(file):
    rows = [f"{d},j,{bot},3" for d in "de" for bot in "xy"]
    path = file("document,judge,bot,rating", *rows)
    assert "--column system='bot'" in refusal(rated, path)
    assert load_ratings(path, column={"system": "bot"}).repeat.tolist() == [0, 0, 0, 0]
    assert load_ratings(path, keep="all").repeat.tolist() == [0, 1, 0, 1]
    rubric = file("judge,team,idea,build", "j,a,1,2", "j,b,2,2", "k,a,3,3", "k,b,1,5")
    assert "--column document='team'" in refusal(rated, rubric)
    assert rated(rubric, column={"item": "team"})[0] == ("a", "build", "j", 2)
    assert rated(file("judge,Project,idea,build", "j,a,1,2"))[0] == ("a", "build", "j", 2)


def test_repeats_follow_their_times_and_the_last_can_stand(file):
    path = file("document,judge,timestamp,rating", "d,j,2026-03-10,2", "d,j,2026-03-09,1")
    assert load_ratings(path).rating.tolist() == [1, 2]
    assert load_ratings(path, keep="last").rating.tolist() == [2]
    assert "row 3" in refusal(rated, file("document,judge,repeat,rating", "d,j,1,2", "d,j,1,3"))


@pytest.mark.parametrize(("other", "expected"), [("950", 1234), ("3,5", 1234), ("2.5", 1.234)])
def test_a_point_groups_thousands_where_other_cells_show_it(other, expected, file):
    assert rated(file("document;judge;rating", "d;j;1.234", f"e;j;{other}"))[0][2] == expected


def test_pass_and_fail_are_one_and_zero(file):
    path = file("document,judge,rating", "d,j,PASS", "e,j,fail")
    assert rated(path) == [("d", "j", 1), ("e", "j", 0)]


@pytest.mark.parametrize("cell", ["good", "pass", "-1", "99", "-99", "44", "1e200"])
def test_a_word_or_a_number_off_the_scale_names_its_row(cell, file):
    rows = [f"d{n},j,{n % 5 + 1}" for n in range(20)]
    path = file("document,judge,rating", rows[0], f"x,j,{cell}", *rows[1:])
    assert "row 3" in refusal(rated, path)
    assert len(rated(path, missing=cell)) == 20


@pytest.mark.parametrize(
    "values", [[-1, 0, 1], [-2, -1, 0, 1, 2], [5, 10, 50, 99], [3, 8, 999, 20_000], [1, 2, 3, 9]]
)
def test_other_scales_raise_no_question(values, file):
    rows = [f"d{n},j,{value}" for n, value in enumerate(values * 3)]
    assert len(rated(file("document,judge,rating", *rows))) == len(rows)


def test_the_truth_is_the_mean_of_its_judges_means(file):
    rows = ["d,s,j,1,10", "d,t,j,1,20", "e,s,j,1,30"]
    ratings = load_ratings(file("document,system,judge,rating,length", *rows))
    rows = ["d,t,h,1,25%", "d,t,h,3,25%", "d,t,i,5,25%", "z,s,h,1,1"]
    truth = load_rating_truth(file("document,system,judge,rating,sampled", *rows), ratings)
    assert ratings.covariates["length"].tolist() == [10, 20, 30]
    np.testing.assert_equal(truth.rating, [np.nan, 3.5, np.nan])
    np.testing.assert_equal(truth.sampled, [0.25, np.nan])
    assert truth.reference.unit.tolist() == [1, 1, 1]
    assert said(truth.origin.warnings, "'z'")
    assert "system column" in refusal(load_rating_truth, file("document,rating", "d,1"), ratings)
    wrong = file("document,system,rating,sampled", "d,s,1,2")
    assert "row 2" in refusal(load_rating_truth, wrong, ratings)


def test_a_truth_may_have_a_column_for_each_variable_or_be_a_mapping(file):
    ratings = load_ratings(file("document,judge,tone,wit", "d,j,1,2"))
    assert load_rating_truth(file("document,wit,tone", "d,4,3"), ratings).rating.tolist() == [3, 4]
    ratings = load_ratings(file("document,judge,rating,gold", "d,j,1,5", "d,k,2,5"))
    assert load_rating_truth({"d": 2.5}, ratings).rating.tolist() == [2.5]
    assert load_rating_truth(ratings.origin.paths[0], ratings).rating.tolist() == [5]


def test_convert_writes_ratings_that_read_the_same(file, tmp_path):
    path = file("document,system,judge,score,length", "d,s,j,1.5,9", "d,t,j,2,8")
    assert judgment_kind(path) == "ratings"
    result = rejudge.convert(path, to=tmp_path / "tidy.csv")
    assert read_ratings(tmp_path / "tidy.csv").frame.equals(result.tables["ratings"])


def test_too_many_variables_are_refused(file):
    rows = [f"d,j,v{n},1" for n in range(1001)]
    assert "1,000 variables" in refusal(rated, file("document,judge,variable,rating", *rows))


def test_a_lone_column_beside_systems_is_the_rating_and_an_output_gives_its_length(file):
    path = file("prompt,model,output,passed", "p,old,It is so.,true", "p,new,No.,false")
    frame = read_ratings(path).frame.select("system", "rating", "length")
    assert sorted(frame.rows()) == [("new", 0, 3), ("old", 1, 9)]
    assert refusal(read_ratings, file("question,item,rank", "p,old,1", "p,new,2"))


def test_a_second_name_for_the_prompts_is_no_judge(file):
    path = file("id,prompt,old,new", "1,Why?,1,0", "2,How?,1,1")
    assert read_ratings(path, layout="systems").frame["judge"].n_unique() == 1


@pytest.mark.parametrize(
    "words",
    [
        ("Very dissatisfied", "Neither satisfied nor dissatisfied", "Somewhat satisfied"),
        ("Never", "Sometimes", "Often"),
        ("Extremely unlikely", "Neutral", "Likely"),
    ],
)
def test_words_on_a_scale_are_numbers_and_a_stray_one_is_named(words, file):
    rows = [f"d,j{number},{word}" for number, word in enumerate([*words, "No idea"])]
    path = file("document,judge,rating", *rows)
    assert "--missing 'No idea'" in refusal(rated, path)
    assert [row[-1] for row in rated(path, missing="No idea")] == [1, 3, 4]


def test_a_sheet_of_respondents_is_not_taken_for_one_of_documents(file):
    noise = np.random.default_rng(0).integers(2, size=(30, 3))

    def sheet(values):
        return file("id,a,b,c", *(f"{n + 101},{a},{b},{c}" for n, (a, b, c) in enumerate(values)))

    survey = sheet(noise + np.array([1, 3, 4]))
    assert "--layout documents" in refusal(rated, survey)
    assert rated(survey, layout="documents")[0][:2] == ("a", "101")
    assert rated(sheet(noise + np.arange(30)[:, None] % 4 + 1))[0][:2] == ("101", "a")
