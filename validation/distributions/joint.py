"""Multivariate distributions."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import combinations, islice
from typing import Any

import numpy as np
from scipy import stats

from validation.distributions.base import (
    TAIL,
    TYPICAL,
    Distribution,
    Margin,
    Shape,
    element,
    fit_shape,
    is_scipys,
    scipy_kinds,
)
from validation.distributions.elementwise import Elementwise
from validation.supervision import supervised

_MOST_PAIRS = 6
# The multivariate kinds whose margins are known, with their symmetric matrices.
_KINDS = {
    "multivariate_normal": ("cov",),
    "multivariate_t": ("shape",),
    "matrix_normal": ("rowcov", "colcov"),
    "matrix_t": ("row_spread", "col_spread"),
    "invwishart": ("scale",),
    "wishart": ("scale",),
    "dirichlet": (),
}


class Joint(Distribution):
    """A multivariate distribution, correlations included."""

    pieces = 1

    def __init__(self, raw: Any, name: str, shape: Shape | None) -> None:
        kinds = scipy_kinds(raw)
        self.raw, self.name = raw, name
        self.normalised = is_scipys(raw) and is_scipys(getattr(raw, "cov_object", raw))
        self.discrete = not hasattr(raw, "logpdf")
        self._kind = next((k for k in _KINDS if f"{k}_frozen" in kinds), None)
        self._matrices = {
            field: np.asarray(getattr(raw, field)) for field in _KINDS.get(self._kind or "", ())
        }
        match self._kind:
            case "multivariate_normal" | "multivariate_t":
                self._own: Shape = (raw.dim,)
            case "wishart" | "invwishart":
                self._own = (raw.dim, raw.dim)
            case "matrix_normal" | "matrix_t":
                self._own = tuple(raw.dims)
            case _:
                mean = raw.mean() if hasattr(raw, "mean") else raw.rvs(random_state=0)
                self._own = np.shape(mean)
        self.shape = self._own if shape is None else shape
        if _squeezed(self._own) != _squeezed(self.shape):  # SciPy drops axes of length 1 freely.
            fit_shape(name, self._own, self.shape)

    def logpdf(self, values: np.ndarray) -> np.ndarray:
        if self._kind in ("multivariate_normal", "multivariate_t"):
            rows = values.reshape(len(values), -1)
            known = np.isfinite(rows).all(axis=1, keepdims=True)
            found = self.call("logpdf", np.where(known, rows, 0))
            return np.where(known, np.reshape(found, (-1, 1)), np.nan)
        density = getattr(self.raw, "logpdf", None) or self.raw.logpmf
        result = np.full((len(values), 1), -np.inf)
        with supervised(f"the density of {self.name}"):
            for i, value in enumerate(values):
                # These are SciPy's way to say "outside the support".
                with suppress(ValueError, np.linalg.LinAlgError):
                    result[i] = np.ravel(density(value.reshape(self._own)))
        return result

    def matrices(self) -> dict[str, np.ndarray]:
        return self._matrices

    def typical(self, rng: np.random.Generator) -> np.ndarray:
        """SciPy draws a normal through its eigenvectors, which jump about where two are alike."""
        if self._elliptical and self.normalised:
            _, mean, rows, columns = self._elliptical
            with suppress(np.linalg.LinAlgError):
                left, right = np.linalg.cholesky(rows), np.linalg.cholesky(columns)
                values = mean + left @ rng.normal(size=(TYPICAL, *mean.shape)) @ right.T
                return values.reshape(-1, *self.shape)
        return super().typical(rng)

    def extremes(self, jointly: bool) -> np.ndarray:
        """The most probable value at which an element, or the gap between two, is extreme."""
        if self._elliptical:
            (family, shapes), mean, rows, columns = self._elliptical
            spread, axes = np.kron(rows, columns), np.eye(mean.size)[:64]
            directions = np.vstack([axes, np.diff(axes, axis=0)])
            moves = directions @ spread
            moves *= family.isf(TAIL, *shapes) / np.sqrt((moves * directions).sum(axis=1))[:, None]
            return (mean.ravel() + np.vstack([moves, -moves])).reshape(-1, *self.shape)
        if self._kind == "dirichlet" and (each := self.elements()):
            alpha, ends = self.raw.alpha, each.extremes(jointly=False)[..., None]
            others = alpha * (1 - np.eye(len(alpha)))
            values = ends * np.eye(len(alpha)) + (1 - ends) * others / others.sum(1, keepdims=True)
            return values.reshape(-1, *self.shape)
        return super().extremes(jointly)

    @cached_property
    def _elliptical(self) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray] | None:
        """If a'Xc is location plus scale times a standard variable: that, the mean, and the row
        and column matrices whose quadratic forms in a and c multiply to the squared scale."""
        raw, one = self.raw, np.ones((1, 1))
        match self._kind:
            case "multivariate_normal":
                return _standard(None), raw.mean[:, None], raw.cov, one
            case "multivariate_t":
                return _standard(raw.df), raw.loc[:, None], raw.shape, one
            case "matrix_normal":
                return _standard(None), raw.mean, raw.rowcov, raw.colcov
            case "matrix_t":
                return _standard(raw.df), raw.mean, raw.row_spread, raw.col_spread / raw.df
        return None

    def elements(self) -> Distribution | None:
        if self._elliptical:
            (family, shapes), mean, rows, columns = self._elliptical
            scale = np.sqrt(np.outer(rows.diagonal(), columns.diagonal()))
            raw = family(*shapes, mean.reshape(self.shape), scale.reshape(self.shape))
        elif self._kind == "dirichlet":
            raw = stats.beta(self.raw.alpha, self.raw.alpha.sum() - self.raw.alpha)
        elif self._kind in ("wishart", "invwishart") and self._own == (1, 1):
            raw = self._quadratic_form(np.ones(1))
        else:
            return None
        return Elementwise(raw, self.name, self.shape)

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        if each := self.elements():
            return each.moments()
        found = (np.nan if m is None else m for m in (self.raw.mean(), self.raw.var()))
        mean, variance = (np.broadcast_to(moment, self.shape) for moment in found)
        return mean, variance

    def margins(self, levels: np.ndarray) -> Iterator[Margin]:
        """The elements, and for pairs of them the combination that their correlation narrows."""
        if self._elliptical:
            (family, shapes), mean, rows, columns = self._elliptical
            standard = family.ppf(levels, *shapes)
            pairs = [(a, c) for a in _directions(rows) for c in np.eye(len(columns))]
            pairs += [(np.eye(len(rows))[0], c) for c in _directions(columns)[len(columns) :]]
            for a, c in pairs:
                scale = np.sqrt((a @ rows @ a) * (c @ columns @ c))
                yield self._linear(np.outer(a, c), a @ mean @ c + scale * standard, levels)
        elif self._kind in ("wishart", "invwishart"):
            for a in _directions(self.raw.scale):
                yield self._linear(np.outer(a, a), self._quadratic_form(a).ppf(levels), levels)
        elif each := self.elements():
            yield from each.margins(levels)

    def worst_margins(
        self, values: np.ndarray, weights: np.ndarray, levels: np.ndarray
    ) -> Iterator[Margin]:
        """Once whitened by the claim, a right sample is centred and round. These are the
        directions of its offset, and of its longest and shortest axes."""
        if self._elliptical and np.prod(self._own) > 1:
            (family, shapes), mean, rows, columns = self._elliptical
            left, right = (np.linalg.inv(np.linalg.cholesky(m)) for m in (rows, columns))
            white = left @ (values.reshape(-1, *mean.shape) - mean) @ right.T
            white /= np.sqrt(1 + (white**2).mean(axis=(1, 2), keepdims=True))  # Tames heavy tails.
            white = np.nan_to_num(white)
            offset = np.linalg.svd(np.tensordot(weights, white, 1))
            down, across = (_extreme_axes(w @ w.mT, weights) for w in (white, white.mT))
            for a, c in [(offset.U[:, 0], offset.Vh[0]), *zip(down, across, strict=True)]:
                a, c = _rounded(a @ left), _rounded(c @ right)
                scale = np.sqrt((a @ rows @ a) * (c @ columns @ c))
                quantiles = a @ mean @ c + scale * family.ppf(levels, *shapes)
                yield self._linear(np.outer(a, c), quantiles, levels)
        elif self._kind in ("wishart", "invwishart") and self._own != (1, 1):
            left = np.linalg.inv(np.linalg.cholesky(self.raw.scale))
            white = left @ values @ left.T
            white = np.nan_to_num(white / np.trace(white, axis1=1, axis2=2)[:, None, None])
            for a in (_rounded(axis @ left) for axis in _extreme_axes(white, weights)):
                yield self._linear(np.outer(a, a), self._quadratic_form(a).ppf(levels), levels)

    def _quadratic_form(self, a: np.ndarray) -> Any:
        """The distribution of a'Xa."""
        size = a @ self.raw.scale @ a
        if self._kind == "wishart":
            return stats.gamma(self.raw.df / 2, scale=2 * size)
        return stats.invgamma((self.raw.df - len(a) + 1) / 2, scale=size / 2)

    def _linear(self, weights: np.ndarray, quantiles: np.ndarray, levels: np.ndarray) -> Margin:
        flat, used = weights.ravel(), np.flatnonzero(weights).tolist()
        terms = (f"{flat[i]:+.4g} {element(self.name, self.shape, i)}" for i in used)
        label = " ".join(terms).removeprefix("+1 ")
        return Margin(
            label, lambda x: x.reshape(len(x), -1)[:, used] @ flat[used], quantiles, levels
        )


def _standard(df: float | None) -> tuple[Any, tuple[float, ...]]:
    return (stats.norm, ()) if df is None or df == np.inf else (stats.t, (df,))


def _extreme_axes(squares: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.linalg.eigh(np.tensordot(weights, squares, 1)).eigenvectors.T[[0, -1]]


def _rounded(direction: np.ndarray) -> np.ndarray:
    """To the digits that its label shows."""
    return (direction / direction[np.abs(direction).argmax()]).round(4)


def _directions(matrix: np.ndarray) -> list[np.ndarray]:
    axes, sd = np.eye(len(matrix)), np.sqrt(matrix.diagonal())
    pairs = sorted(combinations(range(len(matrix)), 2), key=lambda pair: pair[1] - pair[0])
    return [
        *axes,
        *(
            axes[i] - float(f"{np.copysign(sd[i] / sd[j], matrix[j, i]):.4g}") * axes[j]
            for i, j in islice(pairs, max(_MOST_PAIRS, len(matrix) - 1))
        ),
    ]


def _squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length != 1)
