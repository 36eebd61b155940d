"""Fit the weights of `diagnose`, and measure it on projects that the fitting left out.

    python benchmarks/diagnose/fit.py gather --recorded DIR... --public LIST... --clones DIR --core
    python benchmarks/diagnose/fit.py fit      # leaves out each project in turn, then writes weights.json
    python benchmarks/diagnose/fit.py judge --recorded DIR... --public LIST... --clones DIR --split held

`gather` grades every candidate of every incident, and keeps the result in the cache for `fit`.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from incidents import Labelled, lab_cases, public, recorded
from rich.progress import track
from scipy.optimize import minimize
from scipy.sparse import csr_array

from crosscause.analysis.answer import as_cause
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.candidates.gathering import gather
from crosscause.analysis.choice import WEIGHTS_FILE, weigh
from crosscause.analysis.engine import analyse_incident
from crosscause.cases.taxonomy import Cause
from crosscause.files import cache_folder

# How much one incident counts. Only public traces are not injected. The lab's cases are many and alike.
# The few demos are the only ones with spans that the lab did not record.
SETS = {
    "public/plain": 1.5,
    "recorded/plain": 1.0,
    "recorded/healthy": 1.0,
    "recorded/har": 0.2,
    "demos/plain": 6.0,
    "demos/healthy": 1.0,
    "core/plain": 0.3,
    "core/healthy": 0.2,
    "core/backend": 0.1,
}
CREDIT = {"right": 1.0, "open": 0.15, "misled": 0.0}
STIFFNESS = 0.5
# A weight stays near its prior unless the data say much about it, and keeps its sign. An unlisted feature has 0.
PRIORS = {
    4: "stated",
    3: "explained close_twin",
    2: "plausible input_refused named_by_error awaited test_changed changed_by_proxy",
    1: """server_error logged_error broken_script state_lost script_threw element_blocked unexplained deployed
        other_markup users_request after_action shares_words stated_by_backend new telling holds_the_value
        while_acting very_slow page_in_error page_repeats_it has_effect own_input defensive plain_value""",
    -1: """recurring got_past checks_had_passed no_browser slow differs
        untied wrong_content""",
    -2: """minor_error odd_reply no_reaction incidental earlier_page other_host follows_another asked_for_by_test
        app_failed_on_the_way""",
}


def incidents_of(given):
    kinds = {
        "recorded": recorded(given.recorded, given.again),
        "demos": recorded(given.demos, given.again),
        "public": public(given.public, given.clones, given.split, given.again),
        "core": lab_cases(given.forged) if given.core else (),
    }
    return {kind: found for kind, each in kinds.items() if (found := list(each))}


def graded(labelled: Labelled, view: str) -> dict | None:
    incident, rows = labelled.incident(view), []
    if incident.run.passed or (view == "har" and "app" not in labelled.truth["sides"]) or labelled.is_healthy:
        return None
    for candidate in (candidate for candidate in gather(incident) if not candidate.background):
        cause = as_cause(incident, candidate, 0)
        text = " ".join([candidate.summary, *(link.text for link in cause.chain), candidate.next_step])
        rows.append(
            {
                "verdict": candidate.verdict,
                "cause": candidate.cause and candidate.cause.model_dump(),
                "summary": candidate.summary,
                "features": sorted(candidate.features),
                "certain": candidate.certain,
                "grade": labelled.grade(candidate.verdict, cause, text),
            }
        )
    return {"name": labelled.name, "project": labelled.project, "candidates": rows}


def gather_all(given) -> None:
    for kind, labelled in incidents_of(given).items():
        for name in (
            name for name in SETS if name.startswith(kind) and (not given.views or name.split("/")[1] in given.views)
        ):
            examples = [graded(each, name.split("/")[1]) for each in track(labelled, name, transient=True)]
            stored(name).write_text(json.dumps(list(filter(None, examples))))


def stored(name: str) -> Path:
    return cache_folder("diagnose-candidates") / f"{name.replace('/', '-')}.json"


def fitted(examples: list[dict]) -> dict[str, float]:
    """Maximises the probability of the right candidates, or of "none of these" where there is none."""
    prior_of = {name: weight for weight, names in PRIORS.items() for name in names.split()}
    examples = [e for e in examples if e["candidates"] and not any(row["certain"] for row in e["candidates"])]
    rows = [row for example in examples for row in example["candidates"]]
    names = sorted({name for row in rows for name in row["features"]} | set(prior_of))
    features = csr_array(np.array([[name in row["features"] for name in names] for row in rows], float))
    owner = np.array([number for number, example in enumerate(examples) for _ in example["candidates"]])
    credit, prior = (
        np.array([CREDIT[row["grade"]] for row in rows]),
        np.array([prior_of.get(name, 0.0) for name in names]),
    )
    none_right = np.array([all(row["grade"] != "right" for row in e["candidates"]) for e in examples], float)
    counts = np.array([SETS[example["set"]] for example in examples])

    def loss(weights):
        odds = np.exp(features @ weights)
        total, earned = 1 + np.bincount(owner, odds), none_right + np.bincount(owner, odds * credit)
        slope = features.T @ (counts[owner] * odds * (1 / total[owner] - credit / earned[owner]))
        away = weights - prior
        return counts @ np.log(total / earned) + STIFFNESS * away @ away, slope + 2 * STIFFNESS * away

    bounds = [(0 if value > 0 else -8, 0 if value < 0 else 8) for value in prior]
    best = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return {name: round(float(weight), 2) for name, weight in zip(names, best, strict=True)}


def outcome(example: dict, weights: dict[str, float]) -> tuple[dict | None, float, bool]:
    rows = {
        Candidate(
            row["verdict"],
            "",
            [],
            "",
            set(row["features"]),
            row["certain"],
            cause=row["cause"] and Cause(**row["cause"]),
        ): row
        for row in example["candidates"]
    }
    best = next(iter(weigh(list(rows), weights)), None)
    return (rows[best.candidate], best.probability, best.is_enough) if best else (None, 0.0, False)


def count(tally: Counter, grade: str, confidence: float) -> None:
    tally.update(["all", grade, *(["sure", f"sure {grade}"] if confidence >= 0.8 else [])])


def describe(name: str, tally: Counter) -> str:
    total = tally["all"]
    return (
        f"{name:17} {tally['right']:3}/{total} right ({tally['right'] / total:.0%}), {tally['misled']} misled "
        f"({tally['misled'] / total:.0%}); {tally['sure right']}/{tally['sure']} right at confidence 0.8 or more"
    )


def fit(given) -> None:
    examples = [
        e | {"set": name} for name in SETS if stored(name).exists() for e in json.loads(stored(name).read_text())
    ]
    # Each app is a fold, and the many small repositories are dealt out among the folds.
    apps = sorted({e["project"] for e in examples if not e["set"].startswith("public")})
    fold_of = {p: n % len(apps) for n, p in enumerate([*apps, *sorted({e["project"] for e in examples} - set(apps))])}
    tallies = defaultdict(Counter)
    for fold in range(len(apps)):
        weights = fitted([e for e in examples if fold_of[e["project"]] != fold])
        for example in (e for e in examples if fold_of[e["project"]] == fold):
            row, probability, is_enough = outcome(example, weights)
            grade = row["grade"] if is_enough else "open"
            count(tallies[example["set"]], grade, probability)
            tallies[example["set"]].update(
                {
                    "guess": bool(row and row["grade"] == "right"),
                    "ceiling": any(r["grade"] == "right" for r in example["candidates"]),
                }
            )
            if grade != "right" and example["set"] in given.show:
                show(example, grade, probability, weights)
    for name, tally in sorted(tallies.items()):
        print(f"{describe(name, tally)}; best guess {tally['guess']}, any candidate {tally['ceiling']}")
    WEIGHTS_FILE.write_text(json.dumps(fitted(examples), indent=1) + "\n")


def show(example: dict, grade: str, probability: float, weights: dict[str, float]) -> None:
    print(f"{example['set']} {example['name']}: {grade} at {probability:.2f}")
    scored = sorted(
        ((sum(weights.get(name, 0) for name in row["features"]), row) for row in example["candidates"]),
        key=lambda pair: -pair[0],
    )
    for score, row in [*scored[:2], *[pair for pair in scored[2:] if pair[1]["grade"] == "right"][:1]]:
        place = "/".join(row["cause"].values()) if row["cause"] else row["verdict"] + " (certain)" * row["certain"]
        print(f"  {score:5.1f} {row['grade']:6} {place}: {row['summary'][:220]} [{' '.join(row['features'])}]")


def judge(given) -> None:
    for kind, labelled in incidents_of(given).items():
        for view in ("plain",) if kind == "public" else ("healthy", "plain"):
            tally = Counter()
            for each in track(labelled, kind, transient=True):
                found = analyse_incident(each.incident(view))
                text = " ".join([found.summary, *(link.text for link in found.chain), found.next_step])
                count(tally, each.grade(found.verdict, next(iter(found.causes), None), text), found.confidence)
            print(describe(f"{kind}/{view}", tally))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["gather", "fit", "judge"])
    parser.add_argument("--recorded", type=Path, nargs="*", default=[], help="folders of recorded incidents")
    parser.add_argument("--demos", type=Path, nargs="*", default=[], help="incidents labelled by type and place")
    parser.add_argument("--public", type=Path, nargs="*", default=[], help="lists of public traces with their labels")
    parser.add_argument("--clones", type=Path, help="holds each repository as OWNER+NAME/repo")
    parser.add_argument("--split", choices=["fit", "held"], default="fit", help="which public traces")
    parser.add_argument("--core", action="store_true", help="also core's dev split")
    parser.add_argument("--forged", nargs="*", default=[], help="with --core, also these suites from `forge`")
    parser.add_argument("--views", nargs="*", help="gather only these: plain, healthy, har or backend")
    parser.add_argument("--again", action="store_true", help="import the files again, after a change to a reader")
    parser.add_argument("--show", nargs="*", default=[], choices=list(SETS), help="print the misses of these sets")
    arguments = parser.parse_args()
    {"gather": gather_all, "fit": fit, "judge": judge}[arguments.job](arguments)
