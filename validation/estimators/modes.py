"""The posterior mass in modes that the chains never visited.

A start is of interest if a valley lies between it and the draws. The best of those climb, and the
mass around each summit is measured by importance sampling. Height alone would not do: the neck of
a funnel is far higher than the bulk, and holds next to nothing.
"""

import numpy as np
from scipy.special import gammaln, logsumexp

from validation.estimators.adaptive import fixed_stream
from validation.estimators.bridge import Bridge, LogDensity
from validation.estimators.differences import hessian, slopes

_ALONG = np.array([0.06, 0.25, 0.5, 0.8])  # Where a line from a start to a draw is looked at.
_VALLEY = 0.5  # Nats.
_ANCHORS, _WALKERS, _SUMMITS = 64, 16, 4
_STEPS, _STEPS_BETWEEN_CHECKS = 40, 4
_LENGTHS = 4.0 ** np.arange(-6, 2)  # Of a step, relative to Newton's.
_POINTS = 256  # Around each summit.
_FREEDOM = 8  # Of the t distributions that they come from.
_NEGLIGIBLE = -25.0  # A log share of the mass, by Laplace's rule, that its error cannot undo.


@np.errstate(all="ignore")
def missed_mass(
    logp: LogDensity, starts: np.ndarray, draws: np.ndarray, found: Bridge, budget: int
) -> float:
    """The mass that ``found`` left out, relative to its own, from about ``budget`` evaluations."""
    rng, dimension = fixed_stream(), draws.shape[1]
    landscape = _Landscape(logp, draws)
    x = starts[np.isfinite(starts).all(axis=1)][: budget // (2 + 2 * len(_ALONG))]
    heights = landscape.logp(x)
    apart = np.flatnonzero(landscape.beyond_a_valley(x, heights))
    walkers = int(np.clip(budget / (_STEPS * 2 * dimension), 2, _WALKERS))
    # The highest starts often share one mode, so half of the walkers are chosen by lot.
    apart = apart[np.argsort(-heights[apart])]
    chosen = np.r_[apart[: walkers // 2], rng.permutation(apart[walkers // 2 :])][:walkers]
    steps = min(_STEPS, budget // (4 * walkers * dimension))
    x, heights = landscape.climb(x[chosen], heights[chosen], steps)
    summits = landscape.summits(x, heights, found.log_evidence, dimension**2 * _SUMMITS < budget)
    if not summits:
        return 0.0
    shape = (len(summits), min(_POINTS, budget // (4 * len(summits))))
    t = rng.normal(size=(*shape, dimension)) / np.sqrt(
        rng.chisquare(_FREEDOM, (*shape, 1)) / _FREEDOM
    )
    x = np.vstack([top + each @ root.T for (top, root), each in zip(summits, t, strict=True)])
    logq = logsumexp([_log_t(x, *summit) for summit in summits], axis=0) - np.log(len(summits))
    heights = landscape.logp(x) - found.log_evidence
    # The bridge has counted whatever its draws or its points could reach.
    reach = max(found.at_draws.max() - found.log_evidence, np.log(found.log_ratios.size))
    unseen = ~(heights - found.proposal.logpdf(x.T) <= reach)
    return float(np.exp(heights - logq)[unseen].sum() / len(x))


class _Landscape:
    """A log density, in units of the draws' own spread."""

    def __init__(self, logp: LogDensity, draws: np.ndarray) -> None:
        self._logp = logp
        covariance = np.atleast_2d(np.cov(draws.T))
        self._axes = np.linalg.cholesky(covariance + 1e-9 * np.diag(covariance.diagonal()))
        self._whiten = np.linalg.inv(self._axes).T
        self._anchors = draws[:: max(1, len(draws) // _ANCHORS)]
        self._anchor_heights = self.logp(self._anchors)

    def logp(self, x: np.ndarray) -> np.ndarray:
        heights = self._logp(x.reshape(-1, x.shape[-1])).reshape(x.shape[:-1])
        return np.where(heights < np.inf, heights, -np.inf)

    def beyond_a_valley(self, x: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """Whether the straight line from each point to a draw near it goes down and up again."""
        anchors = self._anchors @ self._whiten
        nearest = ((anchors**2).sum(axis=1) - 2 * x @ self._whiten @ anchors.T).argmin(axis=1)
        line = x[:, None] + _ALONG[:, None] * (self._anchors[nearest] - x)[:, None]
        path = np.c_[heights, self.logp(line), self._anchor_heights[nearest]]
        rims = np.maximum.accumulate(path, 1), np.maximum.accumulate(path[:, ::-1], 1)[:, ::-1]
        return (np.minimum(*rims) - path > _VALLEY).any(axis=1) & np.isfinite(heights)

    def climb(
        self, x: np.ndarray, heights: np.ndarray, steps: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """BFGS for all the walkers at once. One that has joined the draws' mode is dropped."""
        identity = np.eye(x.shape[1])
        inverse = np.tile(identity, (len(x), 1, 1))
        move, before = np.zeros_like(x), np.zeros_like(x)
        for step in range(1, steps + 1):
            if not len(x):
                break
            gradient, curvature = slopes(self.logp, x, heights, self._axes)
            change = before - gradient
            bend = (move * change).sum(axis=1)[:, None, None]
            left = identity - move[:, :, None] * change[:, None] / bend
            updated = left @ inverse @ left.mT + move[:, :, None] * move[:, None] / bend
            inverse = np.where(bend > 1e-12, updated, inverse)
            lost = ~move.any(axis=1) | ~np.isfinite(inverse).all(axis=(1, 2))
            inverse[lost] = identity / (np.abs(curvature[lost, None]) + 1e-6)
            moves = np.r_[0, _LENGTHS][:, None] * (inverse @ gradient[..., None]).mT
            tried = self.logp(x[:, None] + moves @ self._axes.T)
            move, before = moves[np.arange(len(x)), tried.argmax(axis=1)], gradient
            gain, heights = tried.max(axis=1) - heights, tried.max(axis=1)
            x = x + move @ self._axes.T
            if (settled := (gain < 1e-3).all()) or step % _STEPS_BETWEEN_CHECKS == 0:
                apart = self.beyond_a_valley(x, heights)
                x, heights, inverse, move, before = (
                    each[apart] for each in (x, heights, inverse, move, before)
                )
            if settled:
                break
        return x, heights

    def summits(
        self, x: np.ndarray, heights: np.ndarray, log_evidence: float, whole_hessian: bool
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """The distinct points that may hold most mass, each with a root of its covariance."""
        if not len(x):
            return []
        curvatures = _positive(slopes(self.logp, x, heights, self._axes)[1])
        log_volume = np.linalg.slogdet(self._axes * np.sqrt(2 * np.pi))[1]
        masses = heights + log_volume - np.log(curvatures).sum(axis=1) / 2 - log_evidence
        found: list[tuple[np.ndarray, np.ndarray]] = []
        for i in np.argsort(-masses):
            if len(found) == _SUMMITS or masses[i] < _NEGLIGIBLE - x.shape[1]:
                break
            if any(np.linalg.norm(np.linalg.solve(root, x[i] - top)) < 1 for top, root in found):
                continue
            values, vectors = curvatures[i], np.eye(x.shape[1])
            if whole_hessian:
                values, vectors = np.linalg.eigh(hessian(self.logp, x[i], self._axes))
            found.append((x[i], self._axes @ vectors / np.sqrt(_positive(values))))
        return found


def _positive(curvatures: np.ndarray) -> np.ndarray:
    """Where none could be measured, the draws' own stands in."""
    return np.where(curvatures == 0, 1, np.abs(curvatures)).clip(1e-8, 1e12)


def _log_t(x: np.ndarray, centre: np.ndarray, root: np.ndarray) -> np.ndarray:
    squares, half = (np.linalg.solve(root, (x - centre).T) ** 2).sum(axis=0), len(centre) / 2
    constant = (
        gammaln(_FREEDOM / 2 + half) - gammaln(_FREEDOM / 2) - half * np.log(_FREEDOM * np.pi)
    )
    return (
        constant - np.linalg.slogdet(root)[1] - (_FREEDOM / 2 + half) * np.log1p(squares / _FREEDOM)
    )
