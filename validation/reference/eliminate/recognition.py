"""Guess which closed forms a density has, and keep a guess only if it holds at fresh points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from validation.model.parameters import Parameter, Support
from validation.reference.eliminate.closed import GROSS, Closed, Form
from validation.reference.eliminate.conjugate import Beta, Dirichlet, Gamma, Wishart
from validation.reference.eliminate.gaussian import Gaussian
from validation.reference.eliminate.integrand import COARSEST, Integrand, evaluate
from validation.reference.estimate import Estimate

_LARGEST_GAUSSIAN = 400  # Its design has 80,000 points.
_ALONG = np.linspace(0, 1, 5)
_FACTORS = 2.0 ** np.arange(-2, 3)
_POWERS = (-1, 1, -2, 2)
_LOOSE = 1e-5  # A guess needs no more. The fit's own error is what gets reported.


@dataclass(frozen=True, eq=False)
class Recogniser:
    """``probes`` and ``remote`` are flat points: the first in the bulk, the second anywhere."""

    f: Integrand
    probes: np.ndarray
    remote: np.ndarray
    support: Support

    def gaussians(self, blocks: Sequence[Parameter]) -> Iterator[tuple[Form, np.ndarray]]:
        """As many blocks as are quadratic together; then those without bounds; then the largest."""
        joined: list[Parameter] = []
        for block in sorted(blocks, key=lambda b: (self._is_bounded(b), -len(b.columns))):
            columns = _columns([*joined, block])
            small = len(columns) <= _LARGEST_GAUSSIAN
            if block.kind in ("elements", "subspace") and small and self._is_quadratic(columns):
                joined.append(block)
        unbounded = sum(not self._is_bounded(block) for block in joined)
        for count in dict.fromkeys([len(joined), unbounded, min(1, len(joined))]):
            if count:
                bases = (
                    np.eye(len(b.columns)) if b.basis is None else b.basis for b in joined[:count]
                )
                yield Gaussian(block_diag(*bases)), _columns(joined[:count])

    def conjugates(self, blocks: Sequence[Parameter]) -> Iterator[tuple[Form, np.ndarray]]:
        """All the Gammas at once, and all the Betas; then each block alone, the largest first."""
        blocks = sorted(blocks, key=lambda block: -len(block.columns))
        powers = {block: power for block in blocks if (power := self._power(block))}
        gammas = [block for block in powers if block.kind == "elements"]
        betas = [block for block in blocks if self._is_beta(block)]
        for group in (*(g for g in (gammas, betas) if len(g) > 1), *([b] for b in blocks)):
            first, columns = group[0], _columns(group)
            if first in gammas:
                each = np.concatenate([np.full(len(b.columns), float(powers[b])) for b in group])
                yield Gamma(self.support.lower[columns], each), columns
            elif first in betas:
                yield Beta(self.support[columns]), columns
            elif first.kind == "simplex":
                yield Dirichlet(len(columns) // first.shape[-1], first.shape[-1]), columns
            elif first.kind == "covariance" and powers.get(first) in (1, -1):
                d = first.shape[-1]
                yield Wishart(len(columns) // d**2, d, inverse=powers[first] < 0), columns

    def confirmed(self, form: Form, columns: np.ndarray) -> Closed | None:
        stage, base = Closed(form, columns, form.start(self.probes[:, columns])), self.probes[:1]
        state, mass = stage.fit(self.f, base)
        if not np.isfinite(mass.value[0]) or mass.error[0] > COARSEST:
            return None
        # Mass above the form, however far out, is a sign of another mode. Less is only a wall.
        remote = np.unique(self.remote[:, columns], axis=0)[None]
        inside = remote[:, :0]
        if isinstance(form, Gaussian):
            inside, mean = form.enclosure(state), state[:, :1]
            remote = np.hstack([remote, *(mean + (inside - mean) * far for far in (30, 1e4))])
        points = np.hstack([inside, remote])
        seen, expected = evaluate(self.f, base, columns, points), form.logpdf(state, points)
        excess = seen.value - mass.value - expected
        allowed = GROSS + 10 * seen.error + _LOOSE * np.abs(expected)
        if (excess > allowed).any() or (excess < -allowed)[:, : inside.shape[1]].any():
            return None
        return replace(stage, start=state)

    def _is_bounded(self, block: Parameter) -> bool:
        return bool(self.support.bounded[block.columns].any())

    def _at(self, columns: np.ndarray, values: np.ndarray) -> Estimate:
        return evaluate(self.f, self.probes[:1], columns, values[None])[0]

    def _is_quadratic(self, columns: np.ndarray) -> bool:
        start, ends = self.probes[0, columns], self.probes[1:, columns]
        lines = start + (ends - start)[:, None] * _ALONG[:, None]
        found = self._at(columns, lines.reshape(-1, len(columns)))
        each = [found[i : i + len(_ALONG)] for i in range(0, len(found.value), len(_ALONG))]
        finite = [line for line in each if np.isfinite(line.value).all()]
        curved = any(not _fits(line, _ALONG, exact=True) for line in finite)
        return curved and all(_fits(line, _ALONG, _ALONG**2) for line in finite)

    def _power(self, block: Parameter) -> int | None:
        """The power of a positive block that is Gamma or Wishart, judging by its scale."""
        if block.kind == "covariance":
            columns, lower = block.columns, 0.0
        elif block.kind == "elements" and self._has_bounds(block, upper=False):
            columns, lower = block.columns, self.support.lower[block.columns]
        else:
            return None
        found = self._at(columns, lower + (self.probes[0, columns] - lower) * _FACTORS[:, None])
        return next((p for p in _POWERS if _fits(found, np.log(_FACTORS), _FACTORS**p)), None)

    def _is_beta(self, block: Parameter) -> bool:
        if block.kind != "elements" or not self._has_bounds(block, upper=True):
            return False
        support = self.support[columns := block.columns[:1]]
        values = support.from_line(
            support.to_line(self.probes[0, columns]) + np.log(_FACTORS)[:, None]
        )
        shares = np.log([values - support.lower, support.upper - values])[..., 0]
        return _fits(self._at(columns, values), *shares)

    def _has_bounds(self, block: Parameter, upper: bool) -> bool:
        support = self.support[block.columns]
        return bool((np.isfinite(support.lower) & (np.isfinite(support.upper) == upper)).all())


def _columns(blocks: Sequence[Parameter]) -> np.ndarray:
    return np.concatenate([block.columns for block in blocks])


def _fits(found: Estimate, *statistics: np.ndarray, exact: bool = False) -> bool:
    """Whether the values are linear in the statistics: loosely, or to within their rounding."""
    design = np.column_stack([np.ones(len(found.value)), *statistics])
    if not (np.isfinite(found.value).all() and np.isfinite(design).all()):
        return False
    values = found.value - found.value[0]
    residuals = values - design @ np.linalg.lstsq(design, values)[0]
    slack = 0 if exact else _LOOSE * np.ptp(values)
    return bool(np.abs(residuals).max() <= slack + 1e-13 + 30 * found.error.max())
