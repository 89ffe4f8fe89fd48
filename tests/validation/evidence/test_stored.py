import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import integrate, stats

from validation import InputError, bridge_sampling

COORDS = {"row": ["c", "a"], "column": [20, 10]}
MEANS = np.array([[0.0, 5], [10, 15]])


@pytest.mark.parametrize("dims", [("row", "column"), None])
def test_draws_are_matched_by_their_labels(dims, assert_near):
    with pm.Model(coords=COORDS) as model:
        pm.Normal("x", MEANS, dims=dims)
    draws = {"posterior": {"x": np.random.default_rng(0).normal(MEANS, 1, (4, 500, 2, 2))}}
    idata = az.from_dict(draws, coords=COORDS, dims={"x": list(dims)} if dims else None)
    first, second = idata.posterior["x"].dims[2:]
    shuffled = idata.posterior.to_dataset().isel({first: [1, 0]})
    idata["posterior"] = shuffled.transpose(second, "draw", first, "chain")
    assert_near(bridge_sampling(model, idata, seed=0), 0)


def test_draws_with_other_labels_are_refused():
    with pm.Model(coords=COORDS) as model:
        pm.Normal("x", dims="row")
    draws = {"posterior": {"x": np.random.default_rng(0).normal(size=(4, 500, 2))}}
    with pytest.raises(InputError, match="other 'row' labels"):
        bridge_sampling(model, az.from_dict(draws, coords={"row": ["a", "b"]}, dims={"x": ["row"]}))


@pytest.mark.filterwarnings("ignore")
def test_a_bambi_model_with_its_own_draws(assert_near):
    """Bambi shifts the intercept and drops the offsets. The priors here leave the data normal."""
    bambi = pytest.importorskip("bambi")

    rng = np.random.default_rng(0)
    group, x = np.arange(40) % 5, rng.normal(3, 1, 40)
    y = x + rng.normal(size=5)[group] + rng.normal(size=40)
    normal = bambi.Prior("Normal", mu=0, sigma=3)
    spread = bambi.Prior("Normal", mu=0, sigma=bambi.Prior("HalfNormal", sigma=1))
    model = bambi.Model(
        "y ~ x + (1|group)",
        pd.DataFrame({"y": y, "x": x, "group": group}),
        priors={"Intercept": normal, "x": normal, "1|group": spread, "sigma": 1.0},
    )
    idata = model.fit(chains=2, cores=1, random_seed=0, target_accept=0.98, progressbar=False)
    fixed = np.eye(40) + 9 + 9 * np.outer(x - x.mean(), x - x.mean())

    def integrand(s):
        marginal = stats.multivariate_normal(cov=fixed + s**2 * (group[:, None] == group))
        return marginal.pdf(y) * stats.halfnorm.pdf(s)

    truth = np.log(integrate.quad(integrand, 0, 8, epsabs=0)[0])
    assert_near(bridge_sampling(model, idata, seed=0), truth, largest_error=0.02)  # ESS 400.
    with pytest.raises(InputError, match="pass the Bambi model itself"):
        bridge_sampling(model.backend.model, idata)
