"""The algebra of one multivariate normal, and its estimation from data."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaincinv

from closedform import checks, linalg
from closedform.checks import Array
from closedform.distributions import Distribution, RootCovariance, multivariate_normal
from closedform.special import LOG_2PI
from closedform.value import Value

type Structure = Literal["full", "diagonal", "spherical"]


class Ellipse(NamedTuple):
    """A contour of constant density: an ellipsoid, in more than two dimensions.

    Column j of ``directions`` is the unit vector along the half-axis of length ``radii[j]``.
    The longest comes first.
    """

    centre: Array
    radii: Array
    directions: Array

    def outline(self, points: int = 200) -> Array:
        """Return a closed curve of shape (points, 2), ready to plot."""
        if len(self.centre) != 2:
            raise ValueError(f"an outline needs 2 dimensions, got {len(self.centre)}")
        angles = np.linspace(0, 2 * np.pi, checks.natural("points", points))
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        return self.centre + (circle * self.radii) @ self.directions.T


class _Rooted(Value):
    _root: Array  # Of the covariance or the scatter.


@dataclass(frozen=True, kw_only=True, eq=False)
class Gaussian(_Rooted):
    """N(mean, covariance) in d dimensions.

        p(x) = (2π)^(-d/2) |covariance|^-½ exp(-Δ² / 2),  Δ² = (x - mean)'covariance⁻¹(x - mean)

    >>> joint = Gaussian(mean=[0, 0], covariance=[[1.0, 0.6], [0.6, 1.0]])
    >>> first = joint.condition([1], [2.0])
    >>> first.mean.round(9), first.covariance.round(9)
    (array([1.2]), array([[0.64]]))
    """

    mean: Array
    covariance: Array

    def __post_init__(self) -> None:
        mean = checks.parameter_vector("mean", self.mean)
        covariance = checks.symmetric("covariance", self.covariance, len(mean))
        checks.aligned(len(mean), mean=self.mean, covariance=self.covariance)
        self._set(mean=mean, covariance=covariance, _root=linalg.root("covariance", covariance))

    @classmethod
    def from_precision(cls, *, mean: ArrayLike, precision: ArrayLike) -> Self:
        """Return the Gaussian with covariance⁻¹ = ``precision``."""
        centre = checks.parameter_vector("mean", mean)
        matrix = checks.symmetric("precision", precision, len(centre))
        checks.aligned(len(centre), mean=mean, precision=precision)
        return cls._from_root(centre, linalg.inverse_root("precision", matrix))

    @property
    def precision(self) -> Array:
        """The inverse of the covariance."""
        return linalg.inverse_from_root(self._root)

    def distribution(self) -> Distribution:
        """Return the same Gaussian as a frozen SciPy distribution."""
        return multivariate_normal(self.mean, RootCovariance(self._root))

    def squared_mahalanobis(self, x: ArrayLike) -> Array | float:
        """Return Δ² at one point, or at each row of an (n, d) array."""
        white = self._whiten(checks.matrix("x", x, None, len(self.mean)) - self.mean)
        squares = (white**2).sum(axis=0)
        return squares if np.ndim(x) == 2 else checks.scalar_if_single(squares)

    def logpdf(self, x: ArrayLike) -> Array | float:
        """Return the log density at one point, or at each row of an (n, d) array."""
        return -self._log_normaliser() - self.squared_mahalanobis(x) / 2

    def marginal(self, indices: ArrayLike) -> Self:
        """Return the distribution of these components, in this order."""
        kept = self._components(indices)
        if not kept.size:
            raise ValueError("indices must not be empty")
        return self._from_root(self.mean[kept], linalg.triangularise(self._root[:, kept]))

    def condition(self, indices: ArrayLike, values: ArrayLike) -> Self:
        """Return the distribution of the other components (a), given these (b).

        Its mean is μₐ + Σₐᵦ Σᵦᵦ⁻¹ (values - μᵦ), and its covariance Σₐₐ - Σₐᵦ Σᵦᵦ⁻¹ Σᵦₐ.
        """
        given = self._components(indices)
        rest, g = np.setdiff1d(np.arange(len(self.mean)), given), len(given)
        if not rest.size:
            raise ValueError("indices must leave at least one component free")
        T = linalg.triangularise(self._root[:, np.concatenate([given, rest])])
        gap = checks.vector("values", values, g) - self.mean[given]
        checks.aligned(g, indices=indices, values=values)
        shift = linalg.solve(T[:g, :g], gap, transposed=True) @ T[:g, g:]
        return self._from_root(self.mean[rest] + shift, T[g:, g:])

    def entropy(self) -> float:
        """Return H = ½ log |2πe covariance|, in nats."""
        return self._log_normaliser() + len(self.mean) / 2

    def cross_entropy(self, other: "Gaussian") -> float:
        """Return H(self, other) = -E[log other(x)] for x drawn from ``self``, in nats."""
        if len(other.mean) != len(self.mean):
            raise ValueError(f"other must have {len(self.mean)} components, got {len(other.mean)}")
        spread = other._whiten(np.vstack([self._root, self.mean - other.mean]))
        return other._log_normaliser() + linalg.squared_norm(spread) / 2

    def kl_divergence(self, other: "Gaussian") -> float:
        """Return KL(self ‖ other) = H(self, other) - H(self), in nats."""
        return max(self.cross_entropy(other) - self.entropy(), 0.0)

    def ellipse(self, mass: float = 0.95) -> Ellipse:
        """Return the contour that encloses this probability.

        Its axes are the covariance's eigenvectors, with half-lengths √(eigenvalue × χ²_d(mass)).
        """
        if not 0 < checks.real("mass", mass) < 1:
            raise ValueError(f"mass must be between 0 and 1, got {mass!r}")
        _, deviations, axes = np.linalg.svd(self._root)
        radius = np.sqrt(2 * gammaincinv(len(self.mean) / 2, mass))
        return Ellipse(self.mean.copy(), radius * deviations, axes.T)

    def _whiten(self, rows: Array) -> Array:
        return linalg.solve(self._root, rows.T, transposed=True)

    def _log_normaliser(self) -> float:
        return len(self.mean) * LOG_2PI / 2 + linalg.log_det(self._root)

    def _components(self, indices: ArrayLike) -> NDArray[np.intp]:
        if np.asarray(indices).dtype == bool:
            raise ValueError("indices must be positions, not a mask")
        chosen = checks.counts("indices", checks.vector("indices", indices))
        if (chosen >= len(self.mean)).any() or len(set(chosen)) < len(chosen):
            raise ValueError(f"indices must be distinct and below {len(self.mean)}")
        return chosen.astype(np.intp)

    @classmethod
    def _from_root(cls, mean: Array, root: Array) -> Self:
        return cls._assemble(mean=mean, covariance=root.T @ root, _root=root)


@dataclass(frozen=True, kw_only=True, eq=False, init=False)
class SufficientStatistics(_Rooted):
    """All that rows Y say about a Gaussian: their number, mean and scatter Σ(yᵢ - ȳ)(yᵢ - ȳ)'.

    Adding two gives the statistics of their rows together.

    >>> statistics = SufficientStatistics([1.0, 2.0]) + SufficientStatistics([6.0])
    >>> statistics.n, statistics.mean, statistics.scatter.round(9)
    (3, array([3.]), array([[14.]]))
    """

    n: int
    mean: Array
    scatter: Array

    def __init__(self, Y: ArrayLike) -> None:
        rows = checks.nonempty("Y", checks.matrix("Y", Y))
        mean, deviations = linalg.centre(rows)
        root = linalg.triangularise(deviations)
        self._set(n=len(rows), mean=mean, scatter=root.T @ root, _root=root)

    def __add__(self, other: Self) -> Self:
        n, gap = self.n + other.n, checks.vector("other", other.mean, len(self.mean)) - self.mean
        between = np.sqrt(self.n * other.n / n) * gap[None]
        root = linalg.triangularise(self._root, other._root, between)
        mean = self.mean + gap * (other.n / n)
        return self._assemble(n=n, mean=mean, scatter=root.T @ root, _root=root)

    def mle(self, structure: Structure = "full") -> Gaussian:
        """Return the maximum-likelihood Gaussian, or raise a ValueError if it is singular.

        The covariance is scatter / n, its diagonal, or the mean of its diagonal times I. The
        full one is always singular when n ≤ d.
        """
        d, squares = len(self.mean), self.scatter.diagonal()
        roots = {
            "full": self._root,
            "diagonal": np.diag(np.sqrt(squares)),
            "spherical": np.sqrt(squares.mean()) * np.eye(d),
        }
        if structure not in roots:
            raise ValueError(f"structure must be one of {', '.join(roots)}, got {structure!r}")
        if (structure == "full" and self.n <= d) or linalg.is_singular(roots[structure], self.n):
            raise ValueError(
                f"the {structure} covariance is singular: "
                f"the {self.n} rows of Y do not vary in all {d} dimensions"
            )
        return Gaussian._from_root(self.mean, roots[structure] / np.sqrt(self.n))


def to_precision(variance: ArrayLike) -> Array | float:
    """Return the reciprocal of a variance, or the inverse of a covariance matrix."""
    return _reciprocal("variance", variance)


def to_variance(precision: ArrayLike) -> Array | float:
    """Return the reciprocal of a precision, or the inverse of a precision matrix."""
    return _reciprocal("precision", precision)


def _reciprocal(name: str, value: ArrayLike) -> Array | float:
    if checks.finite(name, value).ndim == 0:
        return 1 / checks.positive(name, value)
    return linalg.inverse_from_root(linalg.checked_root(name, value))
