"""Blocks in which the log density is linear in the statistics of a Gamma, Dirichlet or Wishart.

A block is made of independent groups, such as a vector's elements or a matrix's rows. A state is
indexed by distribution, group and natural parameter.
"""

import numpy as np
from scipy.special import betaln, gammaln, poch

from validation.errors import Unavailable
from validation.model.parameters import Support
from validation.reference.eliminate.closed import FAR, near_scores, solve

_START = 4.0  # The shape of a first guess: wide, but with no heavy tail.
_BARELY = 1e-6  # A fitted shape this near to where a moment ends is taken to be there.


class Conjugate:
    """log q = natural · statistics + base - log normaliser, in each of the ``groups``."""

    def __init__(self, groups: int, steps: np.ndarray) -> None:
        """``steps`` has a row of scores for each statistic, which together determine them all."""
        self.groups, self._steps = groups, steps
        self.evaluations = groups * len(steps) + 9

    def place(self, state: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Points that are about so many standard deviations out: by point, group and score."""
        raise NotImplementedError

    def statistics(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each group's statistics, and the log of its base measure."""
        raise NotImplementedError

    def log_normaliser(self, state: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def valid(self, state: np.ndarray) -> np.ndarray:
        """A fit from far away may have a wrong sign. Its size still says where to look next."""
        return np.abs(state)

    def design(self, state: np.ndarray) -> np.ndarray:
        scores = np.einsum("gh,sr->gshr", np.eye(self.groups), self._steps)
        scores = scores.reshape(-1, *scores.shape[2:])
        return self.place(state, np.concatenate([0 * scores[:1], scores]))

    def refit(self, state: np.ndarray, heights: np.ndarray) -> np.ndarray:
        scores = np.concatenate([0 * self._steps[:1], self._steps])[:, None]
        statistics, base = self.statistics(self.place(state, scores))
        rises = (heights[:, 1:] - heights[:, :1]).reshape(len(state), self.groups, -1)
        rises -= (base[:, 1:] - base[:, :1]).mT
        changes = (statistics[:, 1:] - statistics[:, :1]).swapaxes(1, 2)
        return self.valid(solve(changes, rises[..., None])[..., 0])

    def witnesses(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shape = self.groups, self._steps.shape[1]
        alternate = (-1.0) ** np.indices(shape).sum(axis=0)
        far = FAR * np.array([alternate, -alternate, alternate**2, -(alternate**2)])
        points = self.place(state, np.concatenate([near_scores(*shape), far]))
        return points, self.logpdf(state, points)

    def logpdf(self, state: np.ndarray, points: np.ndarray) -> np.ndarray:
        return self.group_logpdf(state, points).sum(axis=2)

    def group_logpdf(self, state: np.ndarray, points: np.ndarray) -> np.ndarray:
        statistics, base = self.statistics(points)
        linear = (statistics * state[:, None]).sum(axis=3)
        return linear + base - self.log_normaliser(state)[:, None]

    def element_logpdf(self, state: np.ndarray, points: np.ndarray) -> np.ndarray:
        raise Unavailable("the elements of this block have no closed form")

    def moments(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def covariance(self, state: np.ndarray) -> np.ndarray:
        variance = self.moments(state)[1]
        if variance.shape[1] != self.groups:
            raise Unavailable("the covariance of this block has no closed form")
        return np.where(np.eye(self.groups, dtype=bool), variance[..., None], 0)

    def cubature(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        raise Unavailable("there is no rule to average over this block")

    def moments_of(
        self, state: np.ndarray, points: np.ndarray, images: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """The moments of a function with these ``images``, if it keeps the block in its family."""
        return None


def _gamma_at(shape: np.ndarray, scores: np.ndarray, lowest: float = -28) -> np.ndarray:
    """Values of Gamma(shape, 1) with less than exp(-score²/2) of its mass beyond, by Chernoff's
    bound, but not so near 0 that a sum with them loses them."""
    excess = scores**2 / (2 * shape) + np.abs(scores) / np.sqrt(shape)
    return shape * np.where(scores > 0, 1 + excess, np.exp(np.maximum(-excess, lowest)))


class Gamma(Conjugate):
    """(x - lower)^power ~ Gamma(shape, rate), for each element. The power is -1 for a variance,
    and -2 for a standard deviation."""

    def __init__(self, lower: np.ndarray, powers: np.ndarray) -> None:
        super().__init__(len(lower), np.array([[1.0], [-1.0]]))
        self._lower, self._powers = lower, powers

    def start(self, probes: np.ndarray) -> np.ndarray:
        rate = _START / (probes[0] - self._lower) ** self._powers
        return np.stack([np.full_like(rate, _START), rate], axis=-1)[None]

    def place(self, state: np.ndarray, scores: np.ndarray) -> np.ndarray:
        shape, rate = np.moveaxis(state[:, None], -1, 0)
        x = self._lower + (_gamma_at(shape, scores[..., 0]) / rate) ** (1 / self._powers)
        return np.where(x > self._lower, x, np.nan)

    def statistics(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x = points - self._lower
        statistics = np.stack([self._powers * np.log(x), -(x**self._powers)], axis=-1)
        return statistics, np.log(np.abs(self._powers) / x)

    def log_normaliser(self, state: np.ndarray) -> np.ndarray:
        return gammaln(state[..., 0]) - state[..., 0] * np.log(state[..., 1])

    def element_logpdf(self, state: np.ndarray, points: np.ndarray) -> np.ndarray:
        return np.where(points > self._lower, self.group_logpdf(state, points), -np.inf)

    def moments(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shape, rate = np.moveaxis(state, -1, 0)
        first, second = (
            np.where(shape + order > _BARELY, poch(shape, order) / rate**order, np.inf)
            for order in (1 / self._powers, 2 / self._powers)
        )
        return self._lower + first, np.where(second < np.inf, second - first**2, np.inf)

    def moments_of(
        self, state: np.ndarray, points: np.ndarray, images: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """A multiple of a power, for each element. Columns with NaN images are not asked about."""
        x, y = np.log(points - self._lower), np.log(images)
        slope = (y[-1] - y[-2]) / (x[-1] - x[-2])
        factor = y[0] - slope * x[0]
        asked = ~np.isnan(images).all(axis=0)
        if not (np.abs(y - factor - slope * x)[:, asked] < 1e-12 * (1 + np.abs(y[:, asked]))).all():
            return None
        mean, variance = Gamma(0 * self._lower, self._powers / slope).moments(state)
        return np.exp(factor) * mean, np.exp(2 * factor) * variance


class Dirichlet(Conjugate):
    """Each group is a vector of so many ``categories``, which sums to 1."""

    def __init__(self, groups: int, categories: int) -> None:
        super().__init__(groups, np.eye(categories))

    def shares(self, points: np.ndarray) -> np.ndarray:
        return points.reshape(*points.shape[:-1], self.groups, -1)

    def start(self, probes: np.ndarray) -> np.ndarray:
        shares = self.shares(probes[:1])
        return _START * shares.shape[-1] * (shares + 0.01)

    def place(self, state: np.ndarray, scores: np.ndarray) -> np.ndarray:
        sizes = _gamma_at(state[:, None], scores, lowest=-22)
        return (sizes / sizes.sum(axis=-1, keepdims=True)).reshape(*sizes.shape[:2], -1)

    def statistics(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logs = np.log(self.shares(points))
        return logs, -logs.sum(axis=-1)

    def log_normaliser(self, state: np.ndarray) -> np.ndarray:
        return gammaln(state).sum(axis=-1) - gammaln(state.sum(axis=-1))

    def element_logpdf(self, state: np.ndarray, points: np.ndarray) -> np.ndarray:
        a, b = (v.reshape(len(v), 1, -1) for v in (state, state.sum(-1, keepdims=True) - state))
        logs = (a - 1) * np.log(points) + (b - 1) * np.log1p(-points) - betaln(a, b)
        return np.where((points > 0) & (points < 1), logs, -np.inf)

    def moments(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        total = state.sum(axis=-1, keepdims=True)
        mean, variance = state / total, state * (total - state) / (total**2 * (total + 1))
        return mean.reshape(len(state), -1), variance.reshape(len(state), -1)

    def covariance(self, state: np.ndarray) -> np.ndarray:
        total = state.sum(axis=-1, keepdims=True)
        mean = (state / total)[..., None]
        within = (mean * np.eye(state.shape[-1]) - mean * mean.mT) / (total[..., None] + 1)
        every = np.einsum("gh,sgij->sgihj", np.eye(self.groups), within)
        return every.reshape(len(state), state[0].size, -1)


class Beta(Dirichlet):
    """Each element splits its support in two shares."""

    def __init__(self, support: Support) -> None:
        super().__init__(len(support.lower), 2)
        self._support, self._width = support, support.upper - support.lower

    def shares(self, points: np.ndarray) -> np.ndarray:
        parts = np.stack([points - self._support.lower, self._support.upper - points], axis=-1)
        return parts / self._width[:, None]

    def place(self, state: np.ndarray, scores: np.ndarray) -> np.ndarray:
        x = self._support.lower + self._width * super().place(state, scores)[..., ::2]
        return np.where((self.shares(x) > 0).all(axis=-1), x, np.nan)

    def statistics(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        statistics, base = super().statistics(points)
        return statistics, base - np.log(self._width)

    def element_logpdf(self, state: np.ndarray, points: np.ndarray) -> np.ndarray:
        inside = (self.shares(points) > 0).all(axis=-1)
        return np.where(inside, self.group_logpdf(state, points), -np.inf)

    def moments(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, variance = super().moments(state)
        return self._support.lower + self._width * mean[:, ::2], self._width**2 * variance[:, ::2]

    covariance = Conjugate.covariance  # Its columns are one share of each group.


class Wishart(Conjugate):
    """Each group is a matrix that, or whose ``inverse``, is W ~ Wishart(nu, Λ⁻¹). The natural
    parameters are nu/2, then the lower triangle of Λ."""

    def __init__(self, groups: int, d: int, inverse: bool) -> None:
        self._d, self._inverse, self._lower = d, inverse, np.tril_indices(d)
        self._diagonal = self._lower[0] == self._lower[1]
        super().__init__(groups, np.vstack([np.eye(len(self._diagonal)), -1.0 * self._diagonal]))

    def _symmetric(self, entries: np.ndarray) -> np.ndarray:
        matrices = np.zeros((*entries.shape[:-1], self._d, self._d))
        matrices[..., *self._lower] = matrices[..., *self._lower[::-1]] = entries
        return matrices

    def _invert(self, matrices: np.ndarray) -> np.ndarray:
        inverse = solve(matrices, np.broadcast_to(np.eye(self._d), matrices.shape))
        return (inverse + inverse.mT) / 2

    def _wisharts(self, points: np.ndarray) -> np.ndarray:
        matrices = points.reshape(*points.shape[:-1], self.groups, self._d, self._d)
        return self._invert(matrices) if self._inverse else matrices

    def _points(self, wisharts: np.ndarray) -> np.ndarray:
        matrices = self._invert(wisharts) if self._inverse else (wisharts + wisharts.mT) / 2
        return matrices.reshape(*matrices.shape[:2], -1)

    def _state(self, half_nu: np.ndarray, Lambda: np.ndarray) -> np.ndarray:
        return np.concatenate([half_nu[..., None], Lambda[..., *self._lower]], axis=-1)

    def _spectrum(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.linalg.eigh(np.nan_to_num(self._symmetric(state[..., 1:])))

    def start(self, probes: np.ndarray) -> np.ndarray:
        half_nu = np.full((1, self.groups), _START + self._d)
        return self._state(
            half_nu, 2 * (_START + self._d) * self._invert(self._wisharts(probes[:1]))
        )

    def valid(self, state: np.ndarray) -> np.ndarray:
        values, vectors = self._spectrum(state)
        mended = self._state(
            (self._d - 1) / 2 + np.abs(state[..., 0] - (self._d - 1) / 2),
            vectors * np.abs(values)[..., None, :] @ vectors.mT,
        )
        proper = (values > 0).all(axis=-1) & (2 * state[..., 0] > self._d - 1)
        return np.where(proper[..., None], state, mended)

    def place(self, state: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """By Bartlett's decomposition. Far points stop where a factorisation still has digits."""
        values, vectors = self._spectrum(state[:, None])
        diagonal = np.sqrt(2 * _gamma_at(state[:, None, :, :1], scores, lowest=-8))
        factor = np.tril(
            self._symmetric(np.where(self._diagonal, diagonal, scores.clip(-2, 2) / 2))
        )
        root = vectors / np.sqrt(values)[..., None, :] @ factor
        return self._points(root @ root.mT)

    def statistics(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        W = self._wisharts(points)
        log_det = np.linalg.slogdet(W).logabsdet
        entries = -W[..., *self._lower] * np.where(self._diagonal, 0.5, 1)
        base = (self._d + 1) / 2 * (log_det if self._inverse else -log_det)
        return np.concatenate([log_det[..., None], entries], axis=-1), base

    def log_normaliser(self, state: np.ndarray) -> np.ndarray:
        d, half_nu = self._d, state[..., 0]
        log_gamma = gammaln(half_nu[..., None] - np.arange(d) / 2).sum(axis=-1)
        log_det = np.linalg.slogdet(self._symmetric(state[..., 1:]) / 2).logabsdet
        return log_gamma + d * (d - 1) / 4 * np.log(np.pi) - half_nu * log_det

    def moments(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nu, S = 2 * state[..., :1, None], self._symmetric(state[..., 1:])
        S = S if self._inverse else self._invert(S)
        diagonals = np.einsum("...ii,...jj->...ij", S, S)
        if self._inverse:
            m = nu - self._d
            mean = np.where(m > 1 + _BARELY, S / (m - 1), np.inf)
            variance = ((m + 1) * S**2 + (m - 1) * diagonals) / (m * (m - 1) ** 2 * (m - 3))
            variance = np.where(m > 3 + _BARELY, variance, np.inf)
        else:
            mean, variance = nu * S, nu * (S**2 + diagonals)
        return mean.reshape(len(state), -1), variance.reshape(len(state), -1)

    def moments_of(
        self, state: np.ndarray, points: np.ndarray, images: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """The inverse."""
        other = Wishart(self.groups, self._d, not self._inverse)
        ours, theirs = self._wisharts(points), other._wisharts(images)
        gaps = np.abs(ours - theirs).max(axis=(-2, -1)) / np.abs(ours).max(axis=(-2, -1))
        return other.moments(state) if (gaps < 1e-14 * np.linalg.cond(ours)).all() else None

    def cubature(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Exact for what is linear in W⁻¹, as the covariance of a normal block given W is."""
        values, vectors = self._spectrum(state[:, None])
        excess = 2 * state[:, None, :, :1] - self._d - 1
        root = vectors * np.sqrt(values / np.where(excess > _BARELY, excess, np.nan))[..., None, :]
        change = self._symmetric(np.cos(np.arange(len(self._diagonal)))) / (2 * self._d)
        inner = np.eye(self._d) + np.array([0, 1, -1])[:, None, None, None] * change
        return self._points(self._invert(root @ inner @ root.mT)), np.array(
            [[1, 0, 0], [0, 0.5, 0.5]]
        )
