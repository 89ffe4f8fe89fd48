"""Search for wrong verdicts by machine.

Usage: python -m benchmarks.verdicts [--workers N]
           [mutants [EACH [NAME ...]] | hierarchies [COUNT [FIRST]]]

Mutants of the right derivations must not pass, unless they compute the same thing. Random
hierarchical models with right conditionals must not fail. The exit is 1 if either happens.
A NAME is that of a derivation, or of a folder of them, such as `latent`.
"""

import argparse
import logging
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import numpy as np

import validation
from benchmarks.verdicts.hierarchies import derivation as hierarchy
from benchmarks.verdicts.mutants import KINDS, mutants
from benchmarks.verdicts.outputs import outputs
from validation import supervision
from validation.derivation.loader import load
from validation.errors import Broken, InputError, Unavailable, Undefined
from validation.parallel import spreading
from validation.runner import run
from validation.search.examples import generate
from validation.search.options import Options
from validation.search.sampled_trial import SampledTrial
from validation.search.trial import Question, Trial

ROOT = Path(__file__).parents[2]
KNOWN = ROOT / "tests/validation/verify/derivations"
RIGHT = sorted(KNOWN.glob("right/*.py")) + sorted(KNOWN.glob("latent/*.py"))
RIGHT += [p for p in sorted(KNOWN.glob("traps/*.py")) if "expected: pass" in p.read_text()]
RIGHT += [ROOT / "examples" / f"{name}.py" for name in ("regression", "own_model", "horseshoe")]
OUTCOMES = ("wrong", "raised", "inconclusive", "equivalent", "escaped")
SAME = 1e-8  # The exact route's resolution.


def trials_of(derivation, seed, count):
    examples = generate(derivation, derivation.inputs, seed, count)[0]
    return [Trial(derivation, example.inputs, Options(seed)) for example in examples]


def difference(trials, claims):
    """The most that a mutant's numbers differ from the original's, wherever those mean anything."""
    largest = 0.0
    for trial, (name, function) in ((t, item) for t in trials for item in claims.items()):
        try:
            right = np.concatenate(list(outputs(trial, name, None)))
        except (Broken, Unavailable, Undefined):
            continue
        try:
            found = np.concatenate(list(outputs(trial, name, function)))
            gap = np.where(found == right, 0, abs(found - right) / np.maximum(1, abs(right)))
            gap = np.nan_to_num(gap, nan=np.inf)[~np.isnan(right)].max(initial=0)
        except Broken:
            gap = np.inf
        if gap > largest and not trial.judge(Question(name)).absent:
            largest = gap
    return largest


def caught(trials, claims):
    """How the first of the trials to fail does so."""
    try:
        findings = (t.judge(Question(n, None, f)) for t in trials for n, f in claims.items())
        failure = next(filter(None, (finding.failure for finding in findings)), None)
    except InputError:
        return "raised"
    return failure and ("wrong" if failure.row else "raised")


def mutate(path, each):
    """Mutants share the examples of a default run, and their references, and nothing is shrunk.
    One that is not caught there, and is not equivalent, gets a whole run of its own."""
    supervision.TIME_LIMIT = 5
    base, counts = load(path), Counter()
    trials, others = trials_of(base, 0, 100), trials_of(base, 1, 100)
    sampled = [SampledTrial(base, trial.inputs, trial.options) for trial in trials[:20]]
    for kind, change, source in mutants(path.read_text(), each, seed=path.stem):
        module = ModuleType(path.stem)
        exec(source, vars(module))
        claims = {name: getattr(module, name) for name in base.claims}
        with supervision.quietly():
            outcome = caught(trials, claims)
            gap = 0 if outcome else difference(others, claims)
            outcome = outcome or ("equivalent" if gap <= SAME else caught(sampled, claims))
        if not outcome:
            verdict = run(replace(base, claims=claims), Options()).verdict
            outcome = {"fail": "wrong", "pass": "escaped"}.get(verdict, verdict)
        counts[kind, outcome] += 1
        if outcome in OUTCOMES[2:]:
            print(f"{outcome}: {path.stem}, {change}; it differs by {gap:.1g}", flush=True)
    return counts


def search_mutants(workers, each="26", *names):
    paths = [p for p in RIGHT if not names or p.stem in names or p.parent.name in names]
    total = Counter()
    with spreading(workers) as spread:
        for counts in spread(mutate, ((path, int(each)) for path in paths)):
            total += counts
    print(f"\n{total.total():,} mutants of {len(paths)} derivations\n")
    print("| edit |", " | ".join(OUTCOMES), "|\n" + "| --- " * 6 + "|")
    for kind in KINDS:
        print(f"| {kind} |", " | ".join(str(total[kind, outcome]) for outcome in OUTCOMES), "|")
    return sum(total[kind, "escaped"] for kind in KINDS)


def check_hierarchy(seed):
    """Every twentieth is sampled too. Each is also checked with an error of one part in 1e5."""
    logging.disable(logging.WARNING)
    right = validation.verify(hierarchy(seed), seed=seed, examples=20, sampled=4 * (seed % 20 == 0))
    wrong = trials_of(load(hierarchy(seed, error=1e-5)), seed, 20)
    with supervision.quietly():
        caught = any(trial.judge(Question("conditionals", "x0")).failure for trial in wrong)
    routes = [claim.routes.get("exact") for claim in right.derivations[0].claims]
    return right.verdict, caught, routes[0] if routes else None, repr(right)


def search_hierarchies(workers, count="200", first="0"):
    seeds, found = range(int(first), int(first) + int(count)), defaultdict(list)
    with spreading(workers) as spread:
        for verdict, caught, route, text in spread(check_hierarchy, ((seed,) for seed in seeds)):
            found[verdict].append(route)
            found["caught"] += [route] * caught
            if verdict != "pass" or not caught:
                print(text[:1500], "" if caught else "The planted error was missed.", flush=True)
    sizes = [route.resolution for route in found["pass"]]
    settled = sum(route.examples for route in found["pass"])
    print(f"\n{len(sizes)} of {count} models pass, and {len(found['fail'])} fail.")
    print(f"The exact route settled {settled:,} of their {20 * len(sizes):,} examples.")
    print(f"It resolved 1e-8 on {sizes.count(SAME)} models, and {max(sizes):.1g} on the worst.")
    print(f"An error of 1e-5 in one scale was caught in {len(found['caught'])}.")
    return len(found["fail"]) + len(found["error"])


if __name__ == "__main__":
    searches = {"mutants": search_mutants, "hierarchies": search_hierarchies}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("search", nargs="?", choices=searches)
    parser.add_argument("arguments", nargs="*")
    given = parser.parse_args()
    chosen = [given.search] if given.search else searches
    sys.exit(bool(sum([searches[name](given.workers, *given.arguments) for name in chosen])))
