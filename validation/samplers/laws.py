"""NumPy's distributions as increasing functions of one standard normal number, z."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special
from scipy.special import log_ndtr, ndtr

RAREST = 1e-15  # A discrete value that is less likely cannot be told from its neighbour.

_BELOW_ONE = 1 - 2.0**-53  # The largest number that `random` returns.


def _stats() -> Any:
    from scipy import stats  # It is slow to load.

    return stats


def _by_tail(lower: Callable[..., Any], upper: Callable[..., Any], z: Any, *shapes: Any) -> Any:
    """Each tail has its own inverse, since probabilities near 1 have no digits."""
    return np.where(z < 0, lower(*shapes, ndtr(z)), upper(*shapes, ndtr(-z)))


def _of_scipy(z: Any, name: str, *shapes: Any) -> Any:
    law = getattr(_stats(), name)
    return np.where(z < 0, law.ppf(ndtr(z), *shapes), law.isf(ndtr(-z), *shapes))


def uniform(z: Any) -> Any:
    return np.minimum(ndtr(z), _BELOW_ONE)


def _exponential(z: Any) -> Any:
    return -log_ndtr(-z)


def _gamma(z: Any, shape: Any) -> Any:
    return _by_tail(special.gammaincinv, special.gammainccinv, z, shape)


def _beta(z: Any, a: Any, b: Any) -> Any:
    return _by_tail(special.betaincinv, special.betainccinv, z, a, b)


def shares(z: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Dirichlet along the last axis, by breaking a stick. ``z`` is one shorter than ``alpha``."""
    first, rest = alpha[..., :-1], np.cumsum(alpha[..., :0:-1], axis=-1)[..., ::-1]
    ones = np.ones((*z.shape[:-1], 1))
    left = np.concatenate([ones, np.cumprod(_beta(-z, rest, first), axis=-1)], axis=-1)
    return left * np.concatenate([_beta(z, first, rest), ones], axis=-1)


def _gammas(z: np.ndarray, shape: Any) -> np.ndarray:
    """Independent Gammas are their total times Dirichlet shares. Drawn so, code that normalises
    them ignores one number of the noise, and the rest is one-to-one with its result."""
    if z.ndim == 0 or z.shape[-1] < 2 or not np.all(shape > 0):
        return _gamma(z, shape)
    alpha = np.broadcast_to(shape, z.shape)
    return _gamma(z[..., -1:], alpha.sum(axis=-1, keepdims=True)) * shares(z[..., :-1], alpha)


def to_shares(z: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """From the noise of Gammas drawn one at a time, to that which gives them as `_gammas` does."""
    values = _gamma(z, shapes)
    left, rest = np.cumsum(values[::-1])[::-1], np.cumsum(shapes[::-1])[::-1]
    broken = special.betainc(shapes[:-1], rest[1:], values[:-1] / left[:-1])
    kept = special.betainc(rest[1:], shapes[:-1], left[1:] / left[:-1])
    return np.append(_noise(broken, kept), _gamma_noise(left[0], rest[0]))


def from_shares(z: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    return _gamma_noise(_gammas(z, shapes), shapes)


def _gamma_noise(values: Any, shapes: Any) -> Any:
    return _noise(special.gammainc(shapes, values), special.gammaincc(shapes, values))


def _noise(below: Any, above: Any) -> Any:
    return np.where(below < above, special.ndtri(below), -special.ndtri(above))


def _student(z: Any, df: Any) -> Any:
    return -np.sign(z) * special.stdtrit(df, ndtr(-abs(z)))


def _von_mises(z: Any, mu: Any, kappa: Any) -> Any:
    return (mu + _stats().vonmises.ppf(ndtr(z), kappa) + np.pi) % (2 * np.pi) - np.pi


def _triangular(z: Any, left: Any, mode: Any, right: Any) -> Any:
    return left + (right - left) * _of_scipy(z, "triang", (mode - left) / (right - left))


# After z, each has the arguments of the method of `numpy.random.Generator`, up to its `size`.
CONTINUOUS: dict[str, Callable[..., Any]] = {
    "beta": _beta,
    "chisquare": lambda z, df: 2 * _gammas(z, df / 2),
    "exponential": lambda z, scale=1.0: scale * _exponential(z),
    "f": lambda z, dfnum, dfden: _of_scipy(z, "f", dfnum, dfden),
    "gamma": lambda z, shape, scale=1.0: scale * _gammas(z, shape),
    "gumbel": lambda z, loc=0.0, scale=1.0: loc - scale * np.log(_exponential(-z)),
    "laplace": lambda z, loc=0.0, scale=1.0: (
        loc + scale * np.sign(z) * (_exponential(abs(z)) - np.log(2))
    ),
    "logistic": lambda z, loc=0.0, scale=1.0: loc + scale * (log_ndtr(z) - log_ndtr(-z)),
    "lognormal": lambda z, mean=0.0, sigma=1.0: np.exp(mean + sigma * z),
    "noncentral_chisquare": lambda z, df, nonc: _of_scipy(z, "ncx2", df, nonc),
    "noncentral_f": lambda z, dfnum, dfden, nonc: _of_scipy(z, "ncf", dfnum, dfden, nonc),
    "normal": lambda z, loc=0.0, scale=1.0: loc + scale * z,
    "pareto": lambda z, a: np.expm1(_exponential(z) / a),
    "power": lambda z, a: np.exp(log_ndtr(z) / a),
    "random": uniform,
    "rayleigh": lambda z, scale=1.0: scale * np.sqrt(2 * _exponential(z)),
    "standard_cauchy": lambda z: _student(z, 1.0),
    "standard_exponential": _exponential,
    "standard_gamma": _gammas,
    "standard_normal": lambda z: z.copy(),
    "standard_t": _student,
    "triangular": _triangular,
    "uniform": lambda z, low=0.0, high=1.0: low + (high - low) * uniform(z),
    "vonmises": _von_mises,
    "wald": lambda z, mean, scale: scale * _of_scipy(z, "invgauss", mean / scale),
    "weibull": lambda z, a: _exponential(z) ** (1 / a),
}

# Each gives SciPy's distribution, and then its shapes.
DISCRETE: dict[str, Callable[..., tuple[Any, ...]]] = {
    "binomial": lambda n, p: (_stats().binom, n, p),
    "geometric": lambda p: (_stats().geom, p),
    "hypergeometric": lambda ngood, nbad, nsample: (
        _stats().hypergeom,
        ngood + nbad,
        ngood,
        nsample,
    ),
    "logseries": lambda p: (_stats().logser, p),
    "negative_binomial": lambda n, p: (_stats().nbinom, n, p),
    "poisson": lambda lam=1.0: (_stats().poisson, lam),
    "zipf": lambda a: (_stats().zipf, a),
}
