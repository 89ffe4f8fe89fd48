"""Rows are never paired by position when their labels or masks say otherwise."""

import numpy as np
import pandas as pd
import pytest

import closedform as cf
from closedform import selection

FRAME = pd.DataFrame({"y": [1.0, 0, 2, 5], "n": [5.0, 6, 8, 7], "x": [1.0, 3, 2, 7]})
X, Y, y, n = FRAME[["n", "x"]], FRAME[["y", "n"]] ** 2, FRAME["y"], FRAME["n"]
MEAN, SQUARE = pd.Series([1.0, 2.0]), pd.DataFrame([[2.0, 0.5], [0.5, 1.0]])
I2 = np.eye(2)
LINE = cf.LinearRegression(m=[0, 0], V=I2, a=1, b=1)
KNOWN = cf.RegressionKnownNoise(m=[0, 0], V=I2, sigma2=1)
SEVERAL = cf.MultivariateRegression(M=I2, V=I2, nu=3, Lambda=I2)
ROWS = cf.NormalInverseWishart(m=[0, 0], kappa=1, nu=3, Lambda=I2)

DATA = [
    (LINE, X, y),
    (KNOWN, X, y),
    (SEVERAL, X, Y),
    (cf.BetaBinomial(a=1, b=1), y, n),
    (cf.GammaPoisson(a=1, b=1), y, n),
]
CALLS = [
    *(
        (getattr(prior, method), first, second)
        for prior, first, second in DATA
        for method in ("update", "log_evidence", "update_with_evidence", "surprise")
    ),
    (cf.LinearRegression.reference_posterior, X, y),
    (cf.MultivariateRegression.reference_posterior, X, Y),
    (cf.GammaPoisson.reference_posterior, y, n),
    (selection.ZellnerSiow, X, y),
    (selection.empirical_bayes, X, y),
    (selection.information_criteria, X, y),
    (selection.log_model_probabilities, y, n),
    (lambda y, n: selection.model_average([LINE.predictive([1, 1])] * 4, y, n), y, n),
    (lambda X, y: selection.leave_one_out(LINE, X, y), X, y),
    (lambda X, y: selection.occam_split(LINE, X, y), X, y),
    (lambda y, folds: selection.k_fold(LINE, X, y, folds), y, n),
    (lambda X, Z: selection.expected_log_bayes_factor(KNOWN, X, KNOWN, Z), X, Y),
    (lambda m, V: cf.LinearRegression(m=m, V=V, a=1, b=1), MEAN, SQUARE),
    (lambda m, S: cf.MvnKnownCovariance(m=m, V=I2, Sigma=S), MEAN, SQUARE),
    (lambda m, S: cf.MvnKnownMean(mu=m, nu=3, Lambda=S), MEAN, SQUARE),
    (lambda m, S: cf.NormalInverseWishart(m=m, kappa=1, nu=3, Lambda=S), MEAN, SQUARE),
    (lambda m, S: cf.Gaussian(mean=m, covariance=S), MEAN, SQUARE),
    (lambda first, second: ROWS.update([first, second]), MEAN, MEAN),
]


@pytest.mark.parametrize(("call", "first", "second"), CALLS)
def test_indices_must_agree(call, first, second):
    call(first, second)
    call(first, second.set_axis(second.index[::-1]).to_numpy())
    with pytest.raises(ValueError, match="must have the same index as"):
        call(first, second.set_axis(second.index[::-1]))


def test_a_single_row_is_labelled_by_its_columns():
    assert SEVERAL.update(X.loc[1], Y.loc[1]) == SEVERAL.update(X.loc[[1]], Y.loc[[1]])


MASKED = np.ma.masked_array([[1, 2], [3, 4]], mask=[[0, 0], [0, 1]])


@pytest.mark.filterwarnings("ignore:Warning. converting a masked element")
@pytest.mark.parametrize("dtype", [int, float])
@pytest.mark.parametrize(
    "rows",
    [list, tuple, lambda a: [[1, 2], a[1]], lambda a: [list(row) for row in a]],
    ids=["list", "tuple", "mixed", "elements"],
)
def test_a_masked_row_in_a_list_is_refused(rows, dtype):
    with pytest.raises(ValueError, match=r"^Y must"):
        ROWS.update(rows(MASKED.astype(dtype)))


def test_rows_with_nothing_masked_are_used():
    assert ROWS.update(list(np.ma.masked_array(I2))) == ROWS.update(I2)
