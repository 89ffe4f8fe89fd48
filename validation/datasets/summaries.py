"""One number's distribution, from the closed form and from draws, side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from validation.distributions import distribution
from validation.supervision import quietly

LEVELS = (0.025, 0.5, 0.975)


class Summary(NamedTuple):
    """The mean, sd, and quantiles at `LEVELS`. One that is undefined or unknown is not finite."""

    mean: float
    sd: float
    lower: float
    median: float
    upper: float


@dataclass(frozen=True, slots=True, eq=False)
class Quantity:
    """An element of a parameter or of a new observation."""

    name: str
    closed_form: Summary
    mcmc: Summary | None
    marginal: Any = field(repr=False)
    """A frozen SciPy distribution, or None where SciPy has none, as for a covariance."""
    draws: np.ndarray | None = field(repr=False)
    """By chain and draw."""
    mcmc_error: Summary | None = None
    """The Monte Carlo standard error of each number of `mcmc`."""


def quantities(
    name: str,
    raw: Any,
    draws: np.ndarray | None,
    axes: Sequence[Sequence[str]],
    basis: np.ndarray | None = None,
) -> Iterator[Quantity]:
    """Split a distribution into elements, labelled along `axes` and multiplied by `basis`."""
    shape = tuple(map(len, axes))
    joint = distribution(raw, name, shape)
    each, moments = joint.elements(), None
    if basis is not None:
        draws = None if draws is None else np.einsum("ij,cdj->cdi", basis, draws)
        each = distribution(_transformed(raw, basis), name, shape)
    for index in np.ndindex(shape):
        if name == "Sigma" and index[0] > index[1]:
            continue
        if each is not None:
            marginal = _element(each.raw, shape, index)
        elif name == "Sigma" and index[0] == index[1]:
            marginal = stats.invgamma((raw.df - shape[0] + 1) / 2, scale=raw.scale[index] / 2)
        else:
            marginal, moments = None, moments or joint.moments()
        if marginal is None:
            assert moments is not None
            exact = [moments[0][index], np.sqrt(moments[1][index]), *[np.nan] * 3]
        else:
            exact = [marginal.mean(), marginal.std(), *marginal.ppf(LEVELS)]
        own = None if draws is None else draws[:, :, *index]
        labels = ", ".join(axis[i] for axis, i in zip(axes, index, strict=True))
        yield Quantity(
            f"{name}[{labels}]" if labels else name,
            Summary(*np.array(exact, dtype=float).tolist()),
            None if own is None else _summarise(own),
            marginal,
            own,
            None if own is None else _standard_errors(own),
        )


def _summarise(draws: np.ndarray) -> Summary:
    quantiles = np.quantile(draws, LEVELS, method="inverted_cdf")
    return Summary(*map(float, [draws.mean(), draws.std(ddof=1), *quantiles]))


def _standard_errors(draws: np.ndarray) -> Summary:
    from arviz_stats.base import array_stats

    # ArviZ takes a tiny spread for none, and a large mean costs its sums their digits.
    scale = draws.std() or 1.0
    standard = (draws - draws.mean()) / scale
    with quietly():
        errors = [array_stats.mcse(standard, method=method) for method in ("mean", "sd")]
        errors += [array_stats.mcse(standard, method="quantile", prob=level) for level in LEVELS]
    return Summary(*(float(scale * error) for error in errors))


def _element(raw: Any, shape: tuple[int, ...], index: tuple[int, ...]) -> Any:
    if not shape:
        return raw

    def pick(argument: Any) -> Any:
        return np.broadcast_to(argument, shape)[index]

    return raw.dist(*map(pick, raw.args), **{key: pick(v) for key, v in raw.kwds.items()})


def _transformed(raw: Any, basis: np.ndarray) -> Any:
    """Return the elements' marginals of `basis` times a multivariate normal or Student-t."""
    scale = np.linalg.norm(raw.cov_object.colorize(np.eye(len(basis))) @ basis.T, axis=0)
    if hasattr(raw, "df"):
        return stats.t(raw.df, basis @ raw.loc, scale)
    return stats.norm(basis @ raw.mean, scale)
