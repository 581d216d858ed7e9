"""Each measure against a peer library, or against its definition."""

from collections import Counter
from itertools import combinations

import krippendorff
import numpy as np
import polars as pl
import pytest
from coding.plain import CODES, analysed, by, drawn, frame, measure, meetings, value, written
from nltk.metrics.agreement import AnnotationTask
from pytest import approx
from statsmodels.stats.inter_rater import cohens_kappa, fleiss_kappa

from rejudge import InputError
from rejudge._codings.agreement import peers, sets, swaps

KINDS = pytest.mark.parametrize("single", [False, True], ids=["sets", "labels"])
GAPS = pytest.mark.parametrize("gaps", [0.0, 0.4], ids=["complete", "gaps"])


def views(work):
    """The whole coding as a category, and then each code's yes or no."""
    yield None, lambda codes: "".join(sorted(codes))
    for code in CODES:
        yield code, lambda codes, code=code: code in codes


def counts(work, view):
    """Documents with two judges or more, by categories."""
    rows = [Counter(map(view, codings.values())) for codings in work.values() if len(codings) > 1]
    categories = sorted(set().union(*rows))
    return np.array([[row[category] for category in categories] for row in rows])


def jaccard(one, other):
    return 1 - len(one & other) / len(one | other) if one | other else 0.0


def masi(one, other):
    weight = 1 if one == other else 2 / 3 if one < other or other < one else 1 / 3
    return 1 - weight * (1 - jaccard(one, other))


def nltk_alpha(work, distance):
    triples = [
        (judge, document, frozenset(codes))
        for document, codings in work.items()
        for judge, codes in codings.items()
    ]
    return AnnotationTask(triples, distance=distance).alpha()


@KINDS
@GAPS
def test_alpha_matches_krippendorff(single, gaps):
    work, _ = drawn(1, gaps=gaps, single=single)
    result = analysed(work)
    for code, view in views(work):
        expected = krippendorff.alpha(
            value_counts=counts(work, view), level_of_measurement="nominal"
        )
        assert value(result, "alpha", code) == approx(expected)


@GAPS
@pytest.mark.parametrize("distance", [masi, jaccard])
def test_alpha_on_sets_matches_nltk(gaps, distance):
    work, _ = drawn(2, gaps=gaps)
    assert value(analysed(work), f"alpha_{distance.__name__}") == approx(nltk_alpha(work, distance))


def test_our_distances_are_nltks_own_where_no_set_is_empty():
    from nltk.metrics import jaccard_distance, masi_distance

    work, _ = drawn(3)
    work = {name: {j: codes or {"z"} for j, codes in row.items()} for name, row in work.items()}
    result = analysed(work)
    assert value(result, "alpha_jaccard") == approx(nltk_alpha(work, jaccard_distance))
    # Some releases of NLTK round MASI's weights to 0.67 and 0.33.
    assert value(result, "alpha_masi") == approx(nltk_alpha(work, masi_distance), abs=0.002)


@GAPS
def test_pooled_alpha_sums_both_disagreements_over_codes(gaps):
    work, _ = drawn(4, gaps=gaps)
    observed = expected = 0
    for _, view in list(views(work))[1:]:
        no, yes = counts(work, view).T
        observed += (no * yes / (no + yes - 1)).sum()
        expected += no.sum() * yes.sum() / (no.sum() + yes.sum() - 1)
    assert value(analysed(work), "alpha_pooled") == approx(1 - observed / expected)


@GAPS
def test_alpha_on_a_scale_matches_krippendorff(gaps):
    work, _ = drawn(5, gaps=gaps, single=True)
    places = dict(zip(CODES, [1, 2, 4, 9, 10], strict=True))
    numbers = frame(work).with_columns(pl.col("code").replace_strict(places).cast(pl.String))
    result, table = analysed(numbers, scale="interval"), counts(work, min)
    for scale in ("ordinal", "interval"):
        expected = krippendorff.alpha(
            value_counts=table, value_domain=list(places.values()), level_of_measurement=scale
        )
        assert value(result, f"alpha_{scale}") == approx(expected)


def test_ordered_words_stand_in_the_codebooks_order():
    work, _ = drawn(6, single=True)
    result = analysed(work, scale="ordinal", codebook=pl.DataFrame({"code": list("caebd")}))
    table = counts(work, lambda codes: "caebd".index(min(codes)))
    expected = krippendorff.alpha(value_counts=table, level_of_measurement="ordinal")
    assert value(result, "alpha_ordinal") == approx(expected)


@pytest.mark.parametrize(
    ("single", "scale", "remedy"),
    [
        (False, "ordinal", "one label"),
        (True, "ordinal", "--codebook"),
        (True, "interval", "number"),
    ],
)
def test_a_scale_that_cannot_apply_is_refused(single, scale, remedy):
    with pytest.raises(InputError, match=remedy):
        analysed(drawn(7, single=single)[0], scale=scale)


@KINDS
def test_kappa_is_fleiss_for_several_judges(single):
    work, _ = drawn(8, single=single)
    result = analysed(work)
    assert "Fleiss" in measure(result, "kappa")["note"]
    for code, view in views(work):
        assert value(result, "kappa", code) == approx(fleiss_kappa(counts(work, view)))


def cohen(pairs):
    names = sorted({name for pair in pairs for name in pair})
    table = np.array([[pairs.count((one, other)) for other in names] for one in names])
    return cohens_kappa(table, return_results=False)


@KINDS
def test_kappa_is_cohens_for_the_same_two_judges(single):
    work, _ = drawn(9, judges=2, single=single)
    result = analysed(work)
    assert "Cohen" in measure(result, "kappa")["note"]
    for code, view in views(work):
        expected = cohen([(view(one), view(other)) for one, other in meetings(work)])
        assert value(result, "kappa", code) == approx(expected)


@KINDS
@GAPS
def test_raw_agreement_ac1_and_kappa_follow_gwets_formulas(single, gaps):
    work, _ = drawn(10, gaps=gaps, single=single)
    result = analysed(work)
    for code, view in views(work):
        table = counts(work, view)
        judges = table.sum(axis=1, keepdims=True)
        raw = (table * (table - 1) / (judges * (judges - 1))).sum(axis=1).mean()
        shares = (table / judges).mean(axis=0)
        assert value(result, "raw", code) == approx(raw)
        chances = {"kappa": shares @ shares, "ac1": shares @ (1 - shares) / (len(shares) - 1)}
        for name, chance in chances.items():
            assert value(result, name, code) == approx((raw - chance) / (1 - chance))


def consistency(pairs, within=frozenset(CODES)):
    either = sum(len((one | other) & within) for one, other in pairs)
    return sum(len(one & other & within) for one, other in pairs) / either if either else None


@GAPS
def test_consistency_follows_equations_5_to_7(gaps):
    work, _ = drawn(11, gaps=gaps)
    result = analysed(work)
    assert value(result, "consistency") == approx(consistency(meetings(work)))
    for code in CODES:
        assert value(result, "consistency", code) == approx(consistency(meetings(work), {code}))
    expected = [consistency(meetings({name: codings})) for name, codings in work.items()]
    assert result.documents["consistency"].to_list() == approx(expected)


def equation_8(chosen):
    """The numerator and denominator, summed over pairs of rows of yes and no."""
    size = chosen.shape[1]
    spreads = chosen.sum(axis=1) * (size - chosen.sum(axis=1))
    differences = sum((one != other).sum() for one, other in combinations(chosen, 2))
    return np.array([size * differences, (len(chosen) - 1) * spreads.sum()])


@pytest.mark.parametrize("judges", [2, 4])
def test_the_index_of_inconsistency_follows_equation_8(judges):
    work, _ = drawn(12, judges=judges)
    result = analysed(work)
    chosen = np.array(
        [[[code in codes for code in CODES] for codes in row.values()] for row in work.values()]
    )
    terms = np.array([equation_8(chosen[:, :, place].T) for place in range(len(CODES))])
    for code, (top, bottom) in zip([None, *CODES], [terms.sum(axis=0), *terms], strict=True):
        assert value(result, "inconsistency_index", code) == approx(top / bottom)
    expected = [top / bottom if bottom else None for top, bottom in map(equation_8, chosen)]
    assert result.documents["inconsistency_index"].to_list() == approx(expected)


@KINDS
def test_each_pair_of_judges_is_compared_on_what_they_share(single):
    work, _ = drawn(13, documents=40, gaps=0.3, single=single)
    table = analysed(work).judge_pairs
    assert table.height == 6
    for row in table.to_dicts():
        who = {row["judge"], row["other_judge"]}
        pairs = [
            (codings[row["judge"]], codings[row["other_judge"]])
            for codings in work.values()
            if who <= codings.keys()
        ]
        whole = [tuple("".join(sorted(codes)) for codes in pair) for pair in pairs]
        assert row["documents"] == len(pairs)
        assert row["consistency"] == approx(consistency(pairs))
        assert row["raw"] == approx(np.mean([one == other for one, other in pairs]))
        assert row["kappa"] == approx(cohen(whole))


def test_each_judge_is_compared_with_all_peers():
    work, _ = drawn(14)
    for judge, row in by(analysed(work).judges, "judge").items():
        pairs = [
            (seen[judge], seen[peer]) for seen in work.values() for peer in seen if peer != judge
        ]
        assert row["peer_consistency"] == approx(consistency(pairs))
        assert row["peer_raw"] == approx(np.mean([one == other for one, other in pairs]))


def test_too_many_pairs_keeps_the_busiest_judges_and_says_so(monkeypatch):
    monkeypatch.setattr(peers, "_MOST_PAIRS", 3)
    result = analysed(written("a|a|b|b", "a|-|b|-", "b|-|b|-"))
    assert result.judge_pairs["judge", "other_judge"].rows() == [("j0", "j2")]
    assert any("2 busiest of 4 judges" in warning for warning in result.warnings)


def test_repeats_measure_self_consistency_and_leave_agreement_alone():
    first, _ = drawn(15)
    again = {name: {"j0": row["j0"], "j1": row["j1"]} for name, row in drawn(16)[0].items()}
    both = pl.concat(frame(work).with_columns(repeat=n) for n, work in ((1, first), (2, again)))
    result = analysed(both)
    pairs = {j: [(first[name][j], again[name][j]) for name in first] for j in ("j0", "j1")}
    every = pairs["j0"] + pairs["j1"]
    assert value(result, "self_consistency") == approx(consistency(every))
    assert value(result, "self_consistency", "a") == approx(consistency(every, {"a"}))
    assert value(result, "self_raw") == approx(np.mean([one == other for one, other in every]))
    expected = [consistency(pairs["j0"]), consistency(pairs["j1"]), None, None]
    assert result.judges["self_consistency"].to_list() == approx(expected)
    between = ~pl.col("measure").str.starts_with("self")
    assert result.agreement.filter(between).equals(analysed(first).agreement.filter(between))


def test_sampling_the_chance_pairs_changes_alpha_little_and_is_noted(monkeypatch):
    work, _ = drawn(17, documents=300)
    exact = measure(analysed(work), "alpha_masi")
    monkeypatch.setattr("rejudge._codings.tables.agreement.MOST_OVERLAPS", 0)
    monkeypatch.setattr(sets, "MOST_OVERLAPS", 0)
    sampled = measure(analysed(work), "alpha_masi")
    assert "sample" in sampled["note"]
    assert sampled["value"] != exact["value"]
    assert abs(sampled["value"] - exact["value"]) < (exact["value_high"] - exact["value_low"]) / 8


@GAPS
def test_confused_codes_are_those_put_in_each_others_place(gaps):
    work, _ = drawn(18, gaps=gaps)
    expected = Counter()
    for name, codings in work.items():
        pairs = meetings({name: codings})
        for one, other in pairs:
            for pair in ((x, y) for x in one - other for y in other - one):
                expected[tuple(sorted(pair))] += 1 / len(pairs)
    table = analysed(work).confused
    assert {row[:2]: row[2] for row in table["code", "other_code", "swaps"].rows()} == approx(
        expected
    )
    assert table["swaps"].is_sorted(descending=True)


def test_small_batches_find_the_same_leading_pairs_and_the_same_alpha(monkeypatch):
    work, _ = drawn(20, documents=60)
    whole = analysed(work)
    confused, alpha = whole.confused, value(whole, "alpha_masi")
    monkeypatch.setattr(swaps, "MOST_PAIRS", 1)
    monkeypatch.setattr(swaps, "_STEPS_PER_CALL", 200)
    monkeypatch.setattr(sets, "_STEPS_PER_CALL", 20)
    batched = analysed(work)
    assert batched.confused.equals(confused.filter(pl.col("swaps") > confused["swaps"][1]))
    assert batched.confused.height == 1
    assert value(batched, "alpha_masi") == approx(alpha)
