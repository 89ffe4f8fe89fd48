import arviz as az
import numpy as np
import pytest


@pytest.fixture
def as_chains():
    """Four chains, from each parameter's independent draws."""

    def convert(**draws):
        posterior = {k: np.reshape(v, (4, -1, *np.shape(v)[1:])) for k, v in draws.items()}
        return az.from_dict({"posterior": posterior})

    return convert


@pytest.fixture
def assert_near():
    def check(found, truth, largest_error=5e-3):
        assert found.problems == ()
        assert abs(found.log_evidence - truth) < 4.5 * found.standard_error + 1e-9
        assert found.standard_error < largest_error

    return check
