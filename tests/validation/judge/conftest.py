import numpy as np
import pytest

from validation.claims.comparison import Comparison, Examination
from validation.reference.estimate import Estimate


@pytest.fixture
def examined():
    """One part, "p", whose claimed values are ``gaps`` away from the reference. Rows are probes."""

    def make(gaps, reference=1.0, error=0.0, route="exact", **details):
        gaps = np.array(gaps, dtype=float, ndmin=2)
        value = np.broadcast_to(np.asarray(reference, dtype=float), gaps.shape)
        estimate = Estimate(value, np.broadcast_to(error, gaps.shape))
        claimed = np.nan_to_num(value, posinf=0, neginf=0) + gaps
        comparison = Comparison(lambda *at: f"entry {at}", claimed, estimate, **details)
        return Examination(route, {"p": [comparison]})

    return make
