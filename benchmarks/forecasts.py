"""The forecasts of `plan` and `search` against what then happens.

Give the names of sections to run only those. The real data is skipped where it is absent.
"""

import sys
from functools import cache
from itertools import combinations, product

import numpy as np
import polars as pl
from harness import SHARED

import rejudge

CODINGS = ("chexpert", "sonyc", "ecg", "affect")
REGIMES = ("independent", "habits", "stubborn")
# The judges of each question in the pilot and in the job, and their repeats.
REAL_PANELS = {
    "knowledge": (8, 25, 1),
    "potato": (4, 12, 2),
    "dots": (60, 240, 1),
    "cities": (80, 320, 1),
    "llm_rerankers": (3, 6, 1),
    "reading_pairs": (200, 600, 1),
}
REAL_RATERS = {
    "steegen": (5, 40),
    "dots_spicer": (4, 24),
    "peer_auckland": (2, 3),
    "snow": (3, 10),
    "summeval": (3, 6),
    "topicalchat": (2, 3),
}
PAPER = pl.DataFrame(
    {
        "mode": ["single", "union-2", "reviewed"],
        "minutes": [64.3, 128.6, 111.6],
        "missed_per_search": [9.6, 2.5, 6.7],
        "false_per_search": [4.5, 9.2, 5.6],
    }
)


def table(*headers):
    print()
    row(*headers)
    row(*["---"] * len(headers))


def row(*cells):
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|")
    sys.stdout.flush()


def real(kind, names):
    """The name, judgments and truth of each data set that is here."""
    for name in names:
        folder = SHARED / "data" / kind / name
        if folder.exists():
            judgments = min(folder.glob("*s.csv"))
            paths = (judgments, folder / "truth.csv")
            yield name, *(pl.read_csv(path, infer_schema=False) for path in paths)
        else:
            print(f"{folder} is not here.", file=sys.stderr)


def some_judges(judgments, unit, count, seed):
    """A random few of the judges of each document or question."""
    seats = judgments.select(unit, "judge").unique().sort(pl.all())
    seats = seats.sample(fraction=1, shuffle=True, seed=seed).group_by(unit).head(count)
    return judgments.join(seats, on=[unit, "judge"])


def plan(pilot, **options):
    return rejudge.plan(pilot, quiet=True, **options).options


def holds(forecast, name, value):
    return forecast[f"{name}_low"] <= value <= forecast[f"{name}_high"]


def observed_modes(codings, truth):
    modes = rejudge.code(codings, truth=truth, method="majority", quiet=True).modes
    return {mode["mode"]: mode for mode in modes.to_dicts()}


def trade_off():
    """The indexing paper's decision."""
    table("Miss cost", "Chosen", "Cost", "Flips at")
    for miss_cost in (50, 1):
        job = {"documents": 3625, "searches": 1000, "hourly": 30, "false_cost": 1}
        result = rejudge.plan(rates=PAPER, miss_cost=miss_cost, **job)
        mode, cost = result.options.filter("chosen").select("mode", "cost").row(0)
        row(miss_cost, mode, f"{cost:,.2f}", result.flips["miss_cost_from"][1])


def third_judge(choices=10):
    """The hit rate of union-3, forecast from two judges a document. Target: within 0.03."""
    table("Data", "Observed", "Forecast", "Gap", "If independent", "Intervals that hold it")
    for name, codings, truth in real("codings", CODINGS):
        codings = codings.filter(pl.col("document").is_in(truth["document"].implode()))
        seen = observed_modes(codings, truth)
        wanted = seen["union-3"]["hit_rate"]
        forecasts = pl.concat(
            plan(some_judges(codings, "document", 2, seed), truth=truth).filter(mode="union-3")
            for seed in range(choices)
        )
        mean = forecasts["hit_rate"].mean()
        held = sum(holds(each, "hit_rate", wanted) for each in forecasts.to_dicts())
        independent = 1 - (1 - seen["single"]["hit_rate"]) ** 3
        row(name, wanted, mean, mean - wanted, independent, f"{held} of {choices}")


def recall():
    """recall_forecast for one judge. Target: within 0.04 on chexpert and sonyc."""
    table("Data", "Codes", "Observed", "Forecast", "Gap", "If independent")
    for name, codings, truth in real("codings", CODINGS):
        found = rejudge.search(codings, truth=truth, quiet=True).retrieval
        for each in found.filter(pl.col("codes") <= 3, mode="single").to_dicts():
            seen, forecast = each["recall"], each["recall_forecast"]
            row(name, each["codes"], seen, forecast, forecast - seen, each["recall_independent"])


def no_truth(documents=600):
    """The forecast for a vote of three when the truth is withheld: its accuracy, or F1 for sets."""
    table("Data", "Observed", "Forecast", "Range", "Held")
    for path in sorted(SHARED.glob("data/*/*/codings.csv")):
        if not path.with_name("truth.csv").exists():
            continue
        for name, codings, truth in real(path.parent.parent.name, [path.parent.name]):
            names = truth["document"].unique().sort()
            kept = pl.col("document").is_in(names.shuffle(0).head(documents).implode())
            seen, guess = (
                plan(codings.filter(kept), truth=known, max_judges=3)
                .filter(mode="majority-3")
                .row(0, named=True)
                for known in (truth, None)
            )
            span = f"{guess['f1_low']:.2f} to {guess['f1_high']:.2f}"
            row(name, seen["f1"], guess["f1"], span, holds(guess, "f1", seen["f1"]))


@cache
def large_study():
    return rejudge.simulate("codings", documents=20_000, judges=40, per_document=5)


def small_pilots(documents, runs):
    """Codings by two judges a document, and their truth, cut from the large study."""
    study = large_study()
    names = study.truth["document"].unique().sort()
    for seed in range(runs):
        kept = pl.col("document").is_in(names.sample(documents, seed=seed).implode())
        yield some_judges(study.codings.filter(kept), "document", 2, seed), study.truth.filter(kept)


def plan_coverage(runs=150):
    """How often a small pilot's 95% interval holds the rate of the study that it was cut from."""
    seen = observed_modes(large_study().codings, large_study().truth)
    cases = list(product(("single", "union-3", "majority-5"), ("hit_rate", "false_rate")))
    table("Documents", *(f"{mode} {rate}" for mode, rate in cases))
    for documents in (25, 200):
        held = []
        for pilot, truth in small_pilots(documents, runs):
            rows = {each["mode"]: each for each in plan(pilot, truth=truth).to_dicts()}
            held.append([holds(rows[mode], rate, seen[mode][rate]) for mode, rate in cases])
        row(documents, *np.mean(held, axis=0))


def recall_coverage(runs=200):
    """The same for recall, on ten given searches of two codes, and on drawn ones."""
    study = large_study()
    common = study.truth["code"].drop_nulls().value_counts().sort("count", "code")["code"].tail(5)
    given = pl.DataFrame({"query": [f'"{a}" AND "{b}"' for a, b in combinations(common, 2)]})
    modes, kinds = ("single", "union-2"), {"given": given, "drawn": None}

    def of_two_codes(codings, truth, queries):
        found = rejudge.search(codings, truth=truth, queries=queries, codebook=codebook, quiet=True)
        return found.retrieval.filter(pl.col("mode").is_in(modes), codes=2).to_dicts()

    codebook = study.codings.select("code").drop_nulls().unique()
    table("Searches", "Documents", *modes)
    for (kind, queries), documents in product(kinds.items(), (50, 200)):
        answers = [each["recall"] for each in of_two_codes(study.codings, study.truth, queries)]
        held = [
            [holds(each, "recall", answer) for each, answer in zip(rows, answers, strict=True)]
            for rows in (of_two_codes(*pilot, queries) for pilot in small_pilots(documents, runs))
        ]
        row(kind, documents, *np.mean(held, axis=0))


def realised(rankings, truth, **options):
    """The share of pairs that the default consensus reverses, averaged over questions."""
    methods = rejudge.rank(rankings, truth=truth, compare="none", quiet=True, **options).methods
    methods = methods.filter(method="hierarchical")
    return methods.select((pl.col("distance") / pl.col("pairs")).mean()).item()


def more_judges(runs=12, questions=60, opinion=False):
    """From 10 judges on 20 questions to those and 10 more on new ones, with no shared error."""
    table("Regime", "Repeats", "Realised", "Forecast", "Gap", "Median gap of one pilot", "Coverage")
    for regime in REGIMES:
        found = {1: [], 2: []}
        for seed in range(100, 100 + runs):
            study = rejudge.simulate(
                "rankings", judges=20, questions=20 + questions, regime=regime, seed=seed
            )
            early = pl.col("question").is_in(study.truth["question"].unique().sort()[:20].implode())
            first = pl.col("judge").is_in(study.judges["judge"][:10].implode())
            truth = None if opinion else study.truth.filter(early)
            pilot = study.rankings.filter(early, first)
            options = plan(pilot, truth=truth, opinion=opinion, seed=seed)
            for repeats, results in found.items():
                job = study.rankings.filter(~early, pl.col("repeat") <= repeats)
                error = realised(job, study.truth.filter(~early), opinion=opinion)
                forecast = options.filter(judges=20, repeats=repeats).row(0, named=True)
                results.append((error, forecast["distance"], holds(forecast, "distance", error)))
        for repeats, results in found.items():
            error, forecast, held = np.array(results).T
            gap, each = forecast.mean() / error.mean() - 1, np.abs(forecast / error - 1)
            gaps = f"{gap:+.1%}", f"{np.median(each):.1%}"
            row(regime, repeats, error.mean(), forecast.mean(), *gaps, held.mean())


def more_opinions():
    """The same with --opinion, and no truth."""
    more_judges(opinion=True)


def real_rankings(choices=2):
    """From some of each question's judges to more of them."""
    table("Data", "Judges", "Realised", "Forecast with the truth", "Without it")
    for name, rankings, truth in real("rankings", REAL_PANELS):
        few, many, repeats = REAL_PANELS[name]
        if "repeat" in rankings:
            rankings = rankings.filter(pl.col("repeat").cast(int) <= repeats)
        found = []
        for seed in range(choices):
            job = some_judges(rankings, "question", many, seed)
            pilot = some_judges(job, "question", few, seed)
            plans = (plan(pilot, truth=known, max_judges=many) for known in (truth, None))
            found.append([realised(job, truth), *ranges(plans, "distance", many, repeats)])
        compared(name, few, many, found)


def ranges(plans, measure, judges, repeats):
    """Each plan's forecast for one option, with its ends."""
    columns = pl.col(f"^{measure}.*$")
    rows = (each.filter(judges=judges, repeats=repeats).select(columns).row(0) for each in plans)
    return np.concatenate(list(rows))


def compared(name, few, many, found):
    error, *forecasts = np.mean(found, axis=0)
    shown = ("{:.3g} ({:.3g} to {:.3g})".format(*each) for each in np.reshape(forecasts, (-1, 3)))
    row(name, f"{few} to {many}", f"{error:.3g}", *shown)


def real_ratings(choices=3):
    """The same for the root mean squared error of ratings."""
    table("Data", "Judges", "Realised", "Forecast with the truth", "Without it")
    for name, ratings, truth in real("ratings", REAL_RATERS):
        few, many = REAL_RATERS[name]
        truth = truth.rename({"criterion": "variable"}, strict=False)
        if "repeat" in ratings:
            ratings = ratings.filter(repeat="1")
        found = []
        for seed in range(choices):
            job = some_judges(ratings, "document", many, seed)
            pilot = some_judges(job, "document", few, seed)
            plans = (plan(pilot, truth=known, max_judges=many) for known in (truth, None))
            rated = rejudge.rate(job, quiet=True).estimates
            both = rated.join(truth, on=truth.drop("rating").columns)
            error = ((both["rating"] - both["rating_right"].cast(float)) ** 2).mean() ** 0.5
            found.append([error, *ranges(plans, "rmse", many, 1)])
        compared(name, few, many, found)


def rated_systems(rng, prompts, gap, verified):
    """Two judges' marks from 1 to 5 for two systems, and the truth for the first prompts."""
    quality = 3 + 0.6 * rng.normal(size=(prompts, 1)) + 0.5 * rng.normal(size=(prompts, 2))
    quality[:, 0] += gap
    seen = quality + 0.3 * rng.normal(size=quality.shape)
    marks = seen[:, :, None] + [-0.2, 0.2] + 0.5 * rng.normal(size=(prompts, 2, 2))

    def tidy(values):
        places = np.indices(values.shape).reshape(values.ndim, -1)
        columns = dict(zip(("document", "system", "judge"), places, strict=False))
        return pl.DataFrame(columns | {"rating": values.ravel()})

    return tidy(marks.round().clip(1, 5)), tidy(quality[:verified]) if verified else None


def power(runs=200, gap=0.2):
    """How often `rate` shows a difference on the prompts that `--detect` names from a new pilot."""
    table("Pilot", "Verified", "Prompts named", "Verified named", "Power")
    rng = np.random.default_rng(0)
    marks = rated_systems(rng, 200_000, gap, 0)[0].group_by("system").agg(pl.mean("rating"))
    # The ends of the scale hide a little of the gap from the judges.
    judged_gap = marks["rating"].max() - marks["rating"].min()
    for prompts, verified in ((40, 0), (300, 0), (300, 40)):
        found = []
        for _ in range(runs):
            pilot, truth = rated_systems(rng, prompts, 0, verified)
            wanted = gap if verified else judged_gap
            need = rejudge.plan(pilot, truth=truth, detect=wanted, quiet=True).detection
            sizes = need["prompts"].item(), need["verified"].item() if verified else 0
            job, truth = rated_systems(rng, sizes[0], gap, sizes[1])
            shown = rejudge.rate(job, truth=truth, quiet=True).differences["p_value"].item() < 0.05
            found.append((*sizes, shown))
        row(prompts, verified, *np.mean(found, axis=0))


SECTIONS = (
    trade_off,
    third_judge,
    recall,
    no_truth,
    plan_coverage,
    recall_coverage,
    more_judges,
    more_opinions,
    real_rankings,
    real_ratings,
    power,
)

if __name__ == "__main__":
    for section in SECTIONS:
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n{section.__doc__}")
            section()
