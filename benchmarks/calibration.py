"""Are the sampling routes' verdicts calibrated?

Usage: python benchmarks/calibration.py [EXAMPLES [WORKERS or SCHEDULER_ADDRESS]]

Right formulas (`closedform`, with the exact route off) go through MCMC and the bridge, on EXAMPLES
examples over all families. On every twentieth, errors are planted at twice the stated resolution.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from scipy import stats

from validation.catalogue import FAMILIES
from validation.derivation.builtin import closedform_derivation
from validation.distributions import distribution
from validation.errors import Unavailable
from validation.estimators.averages import REPLICATES
from validation.judge import chance
from validation.parallel import spreading
from validation.search.examples import generate
from validation.search.options import Options
from validation.search.sampled_trial import SampledTrial
from validation.search.trial import Question, Trial
from validation.supervision import quietly

CLAIMS = ("posterior", "posterior_mean", "posterior_variance", "log_evidence", "predictive")
PLANTED = [
    ("exact", "log_evidence"),
    ("bridge", "log_evidence"),
    ("bridge", "posterior_mean"),
    ("mcmc", "posterior_mean"),
]


def with_moments(family, error=0.0):
    """`closedform`'s claims, with its first parameter's moments. ``error`` is in nats and in sd."""
    right, name = closedform_derivation(family), family.parameters[0]

    def moments(values):
        return distribution(family.marginals(family.update(values)[0])[name], name).moments()

    def mean(**values):
        mean, variance = moments(values)
        return {name: mean + error * np.sqrt(variance) if error else mean}

    claims = {
        "posterior_mean": mean,
        "posterior_variance": lambda **values: {name: moments(values)[1]},
        "log_evidence": lambda **values: right.claims["log_evidence"](**values) + error,
    }
    return replace(right, claims=right.claims | claims)


def examine(name, inputs, plant):
    counts, scores = Counter(examples=1), defaultdict(list)
    options, derivation = Options(routes=("mcmc", "bridge")), with_moments(FAMILIES[name])
    trial = SampledTrial(derivation, inputs, options)
    with quietly():
        try:
            examinations = {claim: trial.examine(Question(claim)) for claim in CLAIMS}
        except Unavailable:
            return counts + Counter(unresolved=1), scores
        for claim, found in examinations.items():
            for score in chance.scores(found):
                scores[score.route, claim].append(score.z)
            if any(chance.scores(found, beyond=chance.critical_value(found, options.examples))):
                counts["suspects"] += 1
                if failure := trial.judge(Question(claim)).failure:
                    counts["false failures"] += 1
                    print("False failure:", name, inputs, failure, file=sys.stderr)
        for route, claim in PLANTED if plant else ():
            alone = (Trial if route == "exact" else SampledTrial)(
                derivation, inputs, Options(routes=(route,))
            )
            for resolution in alone.judge(Question(claim)).resolutions:
                wrong = with_moments(FAMILIES[name], 2 * resolution.size).claims[claim]
                answer = wrong(**alone.model.values)
                if claim == "log_evidence" or np.isfinite(
                    np.sum(*answer.values())
                ):  # It has an sd.
                    counts["planted", route] += 1
                    counts["caught", route] += bool(
                        alone.judge(Question(claim, None, wrong)).failure
                    )
    return counts, scores


def main(examples="6400", workers="2"):
    total, scores = Counter(), defaultdict(list)
    print("| family | examples | unresolved | suspects | false failures |\n" + "| --- " * 5 + "|")
    with spreading(*((int(workers),) if workers.isdigit() else (1, workers))) as spread:
        for name, family in FAMILIES.items():
            wanted = -(-int(examples) // len(FAMILIES))
            found = generate(closedform_derivation(family), family.inputs, 2027, wanted)[0]
            calls = ((name, e.inputs, i % 20 == 0) for i, e in enumerate(found))
            counts = Counter()
            for more, more_scores in spread(examine, calls):
                counts += more
                for key, z in more_scores.items():
                    scores[key] += z
            row = (counts[key] for key in ("examples", "unresolved", "suspects", "false failures"))
            print(f"| {name} |", " | ".join(map(str, row)), "|", flush=True)
            total += counts
    print(
        "\n| route | claim | z-scores | sd | beyond 2 | beyond 3 | beyond 4 |\n"
        + "| --- " * 7
        + "|"
    )
    nominal = stats.t(REPLICATES - 1)
    for (route, claim), z in sorted(scores.items()):
        tails = " | ".join(f"{np.mean(np.abs(z) > c):.3%}" for c in (2, 3, 4))
        print(f"| {route} | {claim} | {len(z):,} | {np.std(z):.2f} | {tails} |")
    tails = " | ".join(f"{2 * nominal.sf(c):.3%}" for c in (2, 3, 4))
    print(f"| nominal | | | {nominal.std():.2f} | {tails} |\n")
    for route in ("exact", "mcmc", "bridge"):
        print(
            f"{route}: caught {total['caught', route]} of {total['planted', route]} planted errors"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
