"""`predictive` and `predictive_logpdf`, against p(data and one more row) / p(data)."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from validation.claims import identity, quantiles
from validation.claims.case import Case, numbers
from validation.claims.comparison import NEGLIGIBLE, Check, Comparison, show
from validation.claims.distributions import Distribution, distribution
from validation.claims.marginals import against
from validation.errors import InputError
from validation.estimators.thresholds import SMALLEST_SUPPORT

if TYPE_CHECKING:
    from validation.model.inference import Inference, Sample


class PredictiveDensity(Check):
    def extras(self, case: Case) -> list[str]:
        return list(
            dict.fromkeys([f"{_observed(case)}_new", "Y_new" if _row(case).ndim else "y_new"])
        )

    def logpdf(self, case: Case, rows: np.ndarray) -> np.ndarray:
        names = self.extras(case)
        results = (case.call(self.name, **dict.fromkeys(names, row[None])) for row in rows)
        return np.array([numbers(result, self.name).item() for result in results])

    def own_rows(self, case: Case, rng: np.random.Generator) -> list[np.ndarray]:
        return []

    def exact(self, case: Case) -> Iterator[Comparison]:
        rows = self._rows(case)
        if known := _known(case):
            yield from self._compare(case, rows, known.logpdf(rows)[:, 0])
        elif (before := identity.log_evidence(case)) is not None:
            after = np.array([_evidence_with(case, row) for row in rows], float)
            yield from self._compare(case, rows, after - before, magnitude=abs(before))
        elif np.isnan(claimed := self.logpdf(case, rows)).any():
            yield Comparison("", lambda i: _label(case, rows[i]), claimed, np.zeros(len(rows)))

    def sampled(self, case: Case, inference: "Inference") -> Iterator[Comparison]:
        rows = self._rows(case)[[0, -1]]  # Each costs a pass over all the points.
        extended = _extended(case, rows[0]).density
        if extended.shapes != case.density.shapes:  # The new row brings parameters of its own.
            from validation.model.inference import infer

            seed = int(inference.mcmc.estimator.x[0, 0].view(np.uint64))
            before, after = inference.bridge, infer(extended, seed, inference.chains // 4).bridge
            reference = np.array([after.log_evidence - before.log_evidence])
            error = np.hypot([after.standard_error], before.standard_error)
            yield from self._compare(case, rows[:1], reference, route="bridge", error=error)
            return
        for sample in (inference.mcmc, inference.weighted):
            logs = _log_ratios(case, rows, sample)
            # Points that were rounded onto a boundary have no ratio. They must not matter.
            lost = np.isnan(logs) | (logs == np.inf)
            peak = np.median(np.where(np.isfinite(logs), logs, 0), axis=1)
            mean, error, support = sample.estimator.average(
                np.exp(np.where(lost, -np.inf, logs) - peak[:, None])
            )
            trusted = (
                (support >= SMALLEST_SUPPORT)
                & (error < 0.1 * mean)
                & (lost @ sample.estimator.weights < 1e-6)
            )
            if trusted.any():
                reference = np.where(trusted, np.log(mean) + peak, np.nan)
                yield from self._compare(
                    case, rows, reference, route=sample.route, error=error / mean
                )

    def _rows(self, case: Case) -> np.ndarray:
        """New observations to ask about: from the model, and from the claim if it can draw."""

        def pick(rng: np.random.Generator) -> np.ndarray:
            known = _known(case)
            drawn = known.draw(3, rng) if known else np.empty(0)
            if not len(drawn):
                drawn = _simulated(case, case.probes, rng)[:2]
            rows = np.array([*drawn, *self.own_rows(case, rng)])
            whole = (
                ((rows == rows.round()) & (abs(rows) < 2**53)).reshape(len(rows), -1).all(axis=1)
            )
            if _is_discrete(case):
                return rows[whole].astype(_row(case).dtype)
            return rows.astype(float)

        return case.choose(f"rows for {self.name}", pick)

    def _compare(
        self, case: Case, rows: np.ndarray, reference: np.ndarray, **details: Any
    ) -> Iterator[Comparison]:
        """A formula need not hold outside the support. A distribution with mass there has too
        little inside, where it is compared."""
        if (usable := np.isfinite(reference) & (reference > NEGLIGIBLE)).any():
            claimed = np.zeros(len(rows))
            claimed[usable] = self.logpdf(case, rows[usable])
            if isinstance(error := details.get("error"), np.ndarray):
                details["error"] = np.where(usable, error, np.nan)
            yield Comparison(
                "",
                lambda i: _label(case, rows[i]),
                claimed,
                np.where(usable, reference, 0),
                **details,
            )


class PredictiveDistribution(PredictiveDensity):
    def extras(self, case: Case) -> list[str]:
        return []

    def claimed(self, case: Case) -> Distribution:
        name, answer = f"{_observed(case)}_new", case.answer(self.name)
        return case.once(name, lambda: distribution(answer, name, _row(case).shape))

    def logpdf(self, case: Case, rows: np.ndarray) -> np.ndarray:
        return self.claimed(case).logpdf(rows)[:, 0]

    def own_rows(self, case: Case, rng: np.random.Generator) -> list[np.ndarray]:
        return list(self.claimed(case).draw(1, rng))

    def exact(self, case: Case) -> Iterator[Comparison]:
        claimed = self.claimed(case)
        if claimed.whole:
            yield from super().exact(case)
        elif found := against(case, "", claimed, _known(case)):
            yield found
        yield from claimed.symmetry()

    def sampled(self, case: Case, inference: "Inference") -> Iterator[Comparison]:
        if self.claimed(case).whole:
            yield from super().sampled(case, inference)
            return
        rng = np.random.default_rng(inference.mcmc.estimator.x[0, 0].view(np.uint64))
        values = {
            s.route: _simulated(case, s.points, rng) for s in (inference.mcmc, inference.weighted)
        }
        yield from quantiles.compare("", self.claimed(case), values, inference)


def _observed(case: Case) -> str:
    names = [n for n in case.derivation.data_names(case.inputs) if f"{n}_new" not in case.inputs]
    if len(names) != 1:
        raise InputError(
            "a predictive needs exactly one observed input, which has no `_new` value in `inputs`; "
            f"this model has {len(names)}"
        )
    return names[0]


def _row(case: Case) -> np.ndarray:
    """The last observation."""
    return np.array(case.inputs[_observed(case)], ndmin=1)[-1, ...]


def _label(case: Case, row: np.ndarray) -> str:
    return f"log predictive density at {_observed(case)}_new = {show(row)}"


def _is_discrete(case: Case) -> bool:
    if family := case.derivation.family:
        return family.discrete
    return "int" in case.density.graphs.model.observed_RVs[0].dtype


def _known(case: Case) -> Distribution | None:
    family, closed = case.derivation.family, case.closed_form
    if not family or not closed:
        return None
    raw = case.once("known predictive", lambda: family.predictive(closed[0], case.inputs))
    return distribution(raw, f"{_observed(case)}_new", _row(case).shape)


def _extended(case: Case, row: np.ndarray) -> Case:
    """The case with one more row of data."""
    inputs = dict(case.inputs)
    for name in case.derivation.data_names(case.inputs):
        old, new = np.array(inputs[name], ndmin=1), inputs.get(f"{name}_new", row)
        if np.size(new) != old[0].size:
            raise InputError(f"{name}_new must be one row of {name}, and has shape {np.shape(new)}")
        inputs[name] = np.concatenate([old, np.reshape(new, (1, *old.shape[1:]))])
    return case.once(("with", row.tobytes()), lambda: replace(case, inputs=inputs, choices={}))


def _evidence_with(case: Case, row: np.ndarray) -> float | None:
    extended = _extended(case, row)
    fits = extended.density.shapes == case.density.shapes
    if fits and np.isfinite(extended.density.joint(case.probes)).all():  # Then they will do again.
        extended = extended.at(case.probes)
    return identity.log_evidence(extended)


def _log_ratios(case: Case, rows: np.ndarray, sample: "Sample") -> np.ndarray:
    """log p(new row | data, parameters), for each row and point."""

    def ratios(
        case: Case, points: dict[str, np.ndarray], joint: np.ndarray | None = None
    ) -> np.ndarray:
        after = np.array([_extended(case, row).density.joint(points) for row in rows])
        return after - (case.density.joint(points) if joint is None else joint)

    data = case.derivation.data_names(case.inputs)
    if np.size(case.inputs[data[0]]) > 200:  # If the rows are independent, one will do for all.
        short = replace(case, inputs=case.inputs | {name: case.inputs[name][-1:] for name in data})
        some = {name: values[-8:] for name, values in sample.points.items()}
        with suppress(ValueError, IndexError):
            if np.allclose(ratios(short, some), ratios(case, some), rtol=0, atol=1e-6):
                return ratios(short, sample.points)
    return ratios(case, sample.points, sample.joint)


def _simulated(case: Case, points: dict[str, np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """New observations that the model draws at these points, or else ones it has already seen."""
    extended, seen = _extended(case, _row(case)), np.array(case.inputs[_observed(case)], ndmin=1)
    if extended.density.shapes != case.density.shapes:
        points = extended.probes
    if case.derivation.model(case.inputs).observes_directly:
        with suppress(NotImplementedError, ValueError):  # A custom density may have no way to draw.
            return extended.density.simulate(points, int(rng.integers(2**32)))[:, -1]
    return seen[rng.integers(len(seen), size=len(next(iter(points.values()))))]
