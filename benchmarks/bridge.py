"""Our bridge sampler beside R's bridgesampling and PyMC's SMC, against known evidences.

Usage: python benchmarks/bridge.py [REPETITIONS [REPETITIONS_IN_R [REPETITIONS_OF_SMC]]]
It needs Rscript with the bridgesampling package (Debian: r-cran-bridgesampling).
"""

import logging
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import arviz as az
import numpy as np
import pymc as pm
from bridge_models import MODELS, easy_regression

import closedform
import validation
from validation.model.backend import nuts
from validation.model.backend.graphs import Graphs
from validation.model.backend.normalisation import doubts
from validation.model.density import Density
from validation.model.starts import explore

R_SCRIPT = """
suppressMessages(library(bridgesampling)); set.seed(1)
{data}
density <- compiler::cmpfun(function(p, data) {{ {density} }})
con <- file("{draws}", "rb"); d <- {dimension}; labels <- paste0("x", 1:d)
for (i in 1:{repetitions}) {{
  chains <- coda::as.mcmc.list(lapply(1:4, function(.) coda::mcmc(matrix(
    readBin(con, "double", 1000 * d), ncol = d, byrow = TRUE, dimnames = list(NULL, labels)))))
  for (method in c("normal", "warp3")) {{
    start <- sum(proc.time()[1:2])
    fit <- bridge_sampler(chains, log_posterior = density, data = NULL, method = method,
      lb = setNames(rep(-Inf, d), labels), ub = setNames(rep(Inf, d), labels), silent = TRUE)
    cat(sprintf("%.10f %f ", fit$logml, sum(proc.time()[1:2]) - start))
  }}
  cat("\\n")
}}
"""


def in_r(known, runs):
    """Return the estimate and the seconds, for the normal and the warp3 method."""

    def literal(value):
        numbers = f"c({', '.join(map(repr, np.ravel(value, order='F').tolist()))})"
        return f"matrix({numbers}, {len(value)})" if np.ndim(value) == 2 else numbers

    with tempfile.TemporaryDirectory() as folder:
        draws, script = Path(folder, "draws"), Path(folder, "run.R")
        np.array(runs).tofile(draws)
        script.write_text(
            R_SCRIPT.format(
                data="\n".join(f"{k} <- {literal(v)}" for k, v in known.data.items()),
                density=known.r_density,
                draws=draws,
                dimension=runs[0].shape[2],
                repetitions=len(runs),
            )
        )
        output = subprocess.run(["Rscript", script], check=True, capture_output=True, text=True)
    return np.loadtxt(output.stdout.splitlines(), ndmin=2).T


def rmse(estimates, known):
    return float(np.sqrt(np.mean((np.asarray(estimates) - known.log_evidence) ** 2)))


def measure(name, known, repetitions, in_r_too, of_smc):
    density = Density(Graphs(known.model), {})
    repetitions //= 2 if len(density.centre) > 50 else 1  # Its NUTS runs are slow.
    runs, estimates, seconds = [], [], []
    vouched = {"normalised": bool(doubts(known.model))}
    for seed in range(repetitions):
        starts = explore(density, np.random.default_rng(seed), 4)
        x = nuts.sample(
            density, starts, seed, draws=1000, tune=300, target_accept=0.9, timeout=600
        ).x
        idata = as_chains(density.constrain(x.reshape(4000, -1)))
        start = time.process_time()
        estimates.append(validation.bridge_sampling(known.model, idata, seed=seed, **vouched))
        seconds.append(time.process_time() - start)
        runs += [x] * (seed < in_r_too)
    values = [estimate.log_evidence for estimate in estimates]
    intervals = [estimate.interval() for estimate in estimates if estimate.reliable]
    covered = np.mean([low < known.log_evidence < high for low, high in intervals])
    row = [name, x.shape[2], f"{rmse(values, known):.5f}", f"{1e3 * np.median(seconds):.0f}"]
    row += [f"{1e3 * (seconds[0] - np.median(seconds)):.0f}", f"{covered:.1%} of {len(intervals)}"]
    if runs:
        normal, normal_seconds, warp, warp_seconds = in_r(known, runs)
        for found, times in ((normal, normal_seconds), (warp, warp_seconds)):
            row.append(f"{rmse(found, known):.4f} in {1e3 * np.median(times):.0f}")
        best = min(rmse(normal, known), rmse(warp, known))
        row.append(f"{best / rmse(values[: len(runs)], known):.1f}")
    if of_smc:
        start, found = time.perf_counter(), []
        for seed in range(of_smc):
            trace = pm.sample_smc(model=known.model, chains=1, random_seed=seed, progressbar=False)
            found.append(
                np.ravel(trace.sample_stats["log_marginal_likelihood"].values.tolist())[-1]
            )
        row.append(
            f"{rmse(found, known):.2f} in {1e3 * (time.perf_counter() - start) / of_smc:.0f}"
        )
    print("|", " | ".join(map(str, row)), "|", flush=True)


def large_data(n=100_000):
    """Exact draws stand in for NUTS here, so that the peak memory is the bridge's own."""
    known = easy_regression(np.random.default_rng(1), n=n, k=5)
    X, y, m, P, a, b = known.data.values()
    prior = closedform.LinearRegression.from_precision(m=m, precision=P.T @ P, a=a, b=b)
    start, draws = time.process_time(), prior.update(X, y).sample(4000, seed=0)
    found = validation.bridge_sampling(known.model, as_chains(draws), seed=0, normalised=True)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    error = found.log_evidence - known.log_evidence
    print(f"n = {n:,}: {found}, off by {error:.5f}, in {seconds:.1f} s and {peak / 1024:.0f} MB\n")


def as_chains(points):
    return az.from_dict(
        {"posterior": {k: v.reshape(4, 1000, *v.shape[1:]) for k, v in points.items()}}
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    large_data()
    counts = [*map(int, sys.argv[1:]), *[400, 40, 3][len(sys.argv) - 1 :]]
    print(
        "| model | coordinates | RMSE | ms | first call, extra ms | 95% interval covers "
        "| R normal: RMSE in ms | R warp3 | RMSE ratio | SMC |\n" + "| --- " * 10 + "|"
    )
    for name, build in MODELS.items():
        measure(name, build(np.random.default_rng(1)), *counts)
