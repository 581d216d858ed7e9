import numpy as np
import polars as pl
import pytest
from readers.judgments import orders, refusal, said, sets

import rejudge
from rejudge._data.arrays import sort_order
from rejudge._io.cells.text import distinct


@pytest.mark.parametrize("spelling", ["paris ", "PARIS", "Pa ris", "\uff30aris"])
def test_another_spelling_does_not_split_an_item_in_silence(spelling, file):
    path = file("judge,ranking", "j,Paris > Rome", "k,Rome > Paris", f"l,{spelling} > Rome")
    assert orders(path)["all", "l", 1] == "Paris > Rome"
    assert said(rejudge.read_rankings(path).warnings, "'Paris'", "read as one")


def test_spellings_that_meet_are_different_things(file):
    path = file("judge,ranking", "j,US > us")
    assert orders(path) == {("all", "j", 1): "US > us"}
    assert said(rejudge.read_rankings(path).warnings, "kept apart")
    ids = file("document,judge,code", "aB,j,x", "aB,k,x", "Ab,j,y", "Ab,k,y")
    assert len(sets(ids)) == 4


def test_a_judge_who_types_their_name_twice_is_one_judge(file):
    path = file("judge,ranking", "Ann,a > b", "ann,a > b")
    assert list(orders(path)) == [("all", "Ann", 1), ("all", "Ann", 2)]


def test_whole_numbers_lose_their_point_and_other_ids_stay(file):
    path = file("document,judge,code", "101.0,007,1.5", "102,7,1.0")
    assert sets(path) == {("101", "007", 1): {"1.5"}, ("102", "7", 1): {"1.0"}}


def test_an_id_that_lost_its_zeros_in_another_file_is_the_same_id(file):
    paths = [
        file("document,code", "007,x", name="a.csv"),
        file("document,code", "7,x", name="b.csv"),
    ]
    assert sets(paths) == {("007", "a", 1): {"x"}, ("007", "b", 1): {"x"}}


def test_ids_that_a_spreadsheet_rounded_are_warned_of(file):
    path = file("document,judge,code", "1.23457E+17,j,x")
    assert said(rejudge.read_codings(path).warnings, "rounded")


def test_a_stray_full_stop_is_asked_about(file):
    path = file("document,judge,code", "d,j,Billing", "d,k,Billing.", "e,k,etc.")
    assert "'Billing' and 'Billing.'" in refusal(sets, path)
    assert sets(path, names="loose")["d", "k", 1] == {"Billing"}
    assert sets(path, names="exact")["d", "k", 1] == {"Billing."}
    path = file("document,judge,code", "Thanks,j,a", "Thanks.,j,b")
    assert said(rejudge.read_codings(path).warnings, "'Thanks.'. If")


@pytest.mark.parametrize(("size", "run"), [(20, 1), (9000, 1), (9000, 4)])
@pytest.mark.parametrize("kind", [pl.String, pl.Int64])
def test_distinct_cells_rebuild_the_column(size, run, kind):
    numbers = np.random.default_rng(0).integers(size, size=size).repeat(run)
    cells = pl.Series(numbers).cast(kind).scatter([3, 9], None)
    index, names = distinct(cells)
    assert names.n_unique() == len(names)
    assert names.gather(index).equals(cells.cast(pl.String))


@pytest.mark.parametrize("largest", [3, 2**31 - 1])
def test_packed_sorting_is_a_stable_sort_by_each_key(largest):
    keys = np.random.default_rng(0).choice([0, 1, largest], size=(4, 500))
    assert sort_order(list(keys)).tolist() == np.lexsort(keys[::-1]).tolist()
