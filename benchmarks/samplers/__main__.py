"""How well, and how fast, a sampler's code is checked.

Usage: python -m benchmarks.samplers [power [NAME ...] | alarms [SEED ...] | mutants [EACH] |
                                      faults [SEED ...] | speed [NAME ...] | simuk]

The exit is 1 if a right sampler fails, or a known fault does not.
"""

import logging
import resource
import sys
import tomllib
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import process_time
from types import ModuleType

import numpy as np

import validation
from benchmarks import speed as processes
from benchmarks.printing import header, row
from benchmarks.samplers import planted, rivals
from benchmarks.verdicts.mutants import mutants as edits
from validation import supervision
from validation.derivation.loader import load
from validation.errors import Broken, InputError, Unavailable
from validation.runner import run
from validation.search import sampler_failure
from validation.search.examples import generate
from validation.search.options import Options

KNOWN = Path(__file__).parents[2] / "tests/validation/verify/derivations"
SAMPLERS = sorted(KNOWN.glob("samplers/right/*.py"))
IDIOMS = sorted(KNOWN.glob("idioms/right/*.py"))
TENFOLD = [0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-5, 1e-6]
TWOFOLD = [0.2, 0.1, 0.05, 0.025, 0.0125, 0.006, 0.003]
PLANTED = {"gibbs": TENFOLD, "metropolis": TENFOLD, "slice_sampler": TWOFOLD, "hmc": TWOFOLD}


def verdicts_only():
    """Shrinking comes after the verdict."""
    sampler_failure.shrink = lambda *_, **__: None


def smallest(catches, errors):
    """By bisection, on the footing that a test which catches an error catches larger ones."""
    low, high = -1, len(errors)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if catches(errors[middle]) else (low, middle)
    return f"{errors[low]:g}" if low >= 0 else f"over {errors[0]:g}"


def power(*names):
    """Each rival gets the time of our longest run on that sampler, right or wrong."""
    verdicts_only()
    header("sampler", "seconds each", "crosscheck", "Geweke", "two-sample")
    validation.verify(planted.derivation(planted.gibbs, 0), seed=0, examples=1)
    for name in names or PLANTED:
        step, seconds = getattr(planted, name), []

        def ours(error, step=step, seconds=seconds):
            start = process_time()
            verdict = validation.verify(planted.derivation(step, error), seed=0).verdict
            seconds.append(process_time() - start)
            assert error or verdict == "pass"
            return verdict == "fail"

        def theirs(test, error, step=step, seconds=seconds):
            return test(partial(step, error=error), max(seconds), np.random.default_rng(0))

        ours(0)
        found = [smallest(ours, PLANTED[name])]
        for test in (rivals.geweke, rivals.two_sample):
            found.append(smallest(partial(theirs, test), PLANTED[name]))
        row(name, f"{max(seconds):.1f}", *found)


def alarms(*seeds):
    total = Counter()
    for seed, path in ((int(s), p) for s in seeds or (1, 2) for p in (*SAMPLERS, *IDIOMS)):
        (found,) = (result := validation.verify(path, seed=seed)).derivations
        total.update({found.verdict: 1, "examples": found.examples})
        total.update({name: r.examples for c in found.claims for name, r in c.routes.items()})
        print(path.stem, seed, found.verdict if result else repr(result), dict(total), flush=True)
    return total["fail"] + total["error"]


def faults(*seeds):
    """The wrong samplers that the tests keep, of which they run only some."""
    verdicts_only()
    total = Counter()
    for seed, table in ((int(s), t) for s in seeds or (1,) for t in KNOWN.glob("*/faults.toml")):
        for name, fault in tomllib.loads(table.read_text()).items():
            if (path := table.parent / "right" / f"{fault['base']}.py") in (*SAMPLERS, *IDIOMS):
                source = path.read_text().replace(fault["old"], fault["new"])
                exec(source, vars(module := ModuleType(name)))
                total[verdict := validation.verify(module, seed=seed).verdict] += 1
                print(name, seed, verdict, flush=True)
    return total.total() - total["fail"]


def is_equivalent(base, mutant):
    """Whether the two give the same results from the same seeds. No judge takes part."""
    (name,) = base.claims
    for example in generate(base, base.inputs, 1, 20)[0]:
        results = []
        with suppress(Unavailable):
            for each in (base, mutant):
                program = sampler_failure.Failures(each, name, Options(), dict).program(
                    example.inputs
                )
                rng, starts = np.random.default_rng(0), np.repeat(program.target.probes, 50, axis=0)
                results.append(
                    program.chain(200, rng) if name == "chain" else program.advance(starts, rng)
                )
            if not np.allclose(*results, 1e-9, 1e-9, equal_nan=True):
                return False
    return True


def mutants(each="10"):
    """Many edits of a proposal leave a valid sampler, so those that pass are listed to be read."""
    verdicts_only()
    supervision.TIME_LIMIT, total = 2, Counter()
    for path in SAMPLERS:
        base = load(path)
        for _, change, source in edits(path.read_text(), int(each), seed=path.stem):
            exec(source, vars(module := ModuleType(path.stem)))
            mutant = replace(base, claims={name: getattr(module, name) for name in base.claims})
            try:
                (claim,) = run(mutant, Options()).claims
                outcome = claim.reason or claim.verdict
                with supervision.quietly():
                    if outcome == "pass" and is_equivalent(base, mutant):
                        outcome = "equivalent"
            except (InputError, Broken):
                outcome = "error"
            total[outcome] += 1
            if outcome in ("pass", "inconclusive"):
                print(f"{outcome}: {path.stem}, {change}, by {', '.join(claim.routes)}")
        print(path.stem, dict(total), flush=True)


def speed(*names):
    """Whole processes with warm caches, in seconds of the processor."""

    def seconds(*command):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        processes.timed(*command)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    script = min(seconds(sys.executable, "-c", processes.BASELINE) for _ in range(2))
    header("sampler", "seconds", f"times the script's {script:.1f}")
    for path in (path for path in SAMPLERS if not names or path.stem in names):
        ours = seconds(processes.CROSSCHECK, "verify", "--seed", "1", str(path))
        row(path.stem, f"{ours:.1f}", f"{ours / script:.2f}")


def simuk(simulations="3"):
    """Simulation-based calibration of PyMC's own sampler. simuk is not among the dependencies."""
    import pymc as pm
    from simuk import SBC

    with pm.Model() as model:
        planted.model(np.zeros(planted.FIXED["n"]), planted.FIXED["a"], planted.FIXED["b"])
    options = {"draws": 250, "tune": 250, "chains": 1, "progressbar": False}
    for count in (1, int(simulations)):  # The first fills the caches.
        start = process_time()
        SBC(
            model, num_simulations=count, sample_kwargs=options, progress_bar=False
        ).run_simulations()
    print(f"simuk: {(process_time() - start) / count:.2f} s for each simulation")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {each.__name__: each for each in (power, alarms, faults, mutants, speed, simuk)}
    chosen = [sys.argv[1:]] if sys.argv[1:] else [[name] for name in parts if name != "simuk"]
    sys.exit(sum(bool(parts[name](*arguments)) for name, *arguments in chosen))
