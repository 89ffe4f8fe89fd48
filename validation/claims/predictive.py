"""`predictive` and `predictive_logpdf`, against p(data and one more row) / p(data)."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from validation.claims import densities, quantiles, slices
from validation.claims.answer import Answer, numbers
from validation.claims.base import Claim
from validation.claims.comparison import Comparison, show
from validation.claims.evidence import refuse_doubts
from validation.claims.formulas import UNDERFLOW
from validation.distributions import TAIL, Distribution, distribution, element
from validation.errors import InputError, Unavailable
from validation.model.density import Points
from validation.model.example import Model
from validation.model.new_row import NewRow, per_row
from validation.reference.base import Reference
from validation.reference.closed_form import ClosedForm
from validation.reference.estimate import Estimate
from validation.reference.extension import refuse_unless_extended
from validation.results import Curve

BAND_LEVELS = np.array([0.025, 0.5, 0.975])

_MOST_BAND_ROWS = 200


class PredictiveDensity(Claim):
    name = "predictive_logpdf"
    other_names = ("log_predictive",)

    def extras(self, model: Model) -> Sequence[str]:
        new = NewRow(model)
        usual = "Y_new" if new.seen.ndim > 1 else "y_new"
        return list(dict.fromkeys([f"{new.observed}_new", usual]))

    def refuse(self, answer: Answer, models: Sequence[Model], vouched: bool) -> None:
        refuse_predictive(models, vouched)

    def logpdf(self, answer: Answer, rows: np.ndarray) -> np.ndarray:
        names = self.extras(answer.model)
        results = (answer(**dict.fromkeys(names, row[None])) for row in rows)
        return np.array([numbers(result, self.name) for result in results]).reshape(-1, 1)

    def suggested(self, answer: Answer, rng: np.random.Generator) -> list[np.ndarray]:
        """More rows to ask the model about."""
        return []

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        yield self._beside(answer, reference, rng, by_element=False)

    def _beside(
        self, answer: Answer, reference: Reference, rng: np.random.Generator, by_element: bool
    ) -> Comparison:
        """A formula need not hold outside the support. A distribution with mass there has too
        little inside, where it is compared."""
        new = NewRow(reference.model)
        first, *others = reference.new_rows(rng)
        far = first + rng.integers(2, 7) * (first - others[0])
        rows = np.array([first, far, *others, *self.suggested(answer, rng)])
        remote = np.arange(len(rows)) == 1
        usable = (rows == rows.round()) & (abs(rows) < 2**53) if new.discrete else np.isfinite(rows)
        usable = usable.reshape(len(rows), -1).all(axis=1)
        rows, remote = rows[usable], remote[usable, None]
        if not len(rows := rows.astype(new.seen.dtype if new.discrete else float)):
            raise Unavailable("no new row could be drawn")
        theirs = reference.log_predictive(rows, by_element)
        inside = theirs.value > np.where(remote, np.log(TAIL), UNDERFLOW)
        ours = np.zeros(inside.shape)
        ours[inside.any(axis=1)] = self.logpdf(answer, rows[inside.any(axis=1)])

        def label(row: int, column: int) -> str:
            name, value = f"{new.observed}_new", rows[row]
            if by_element:
                name, value = element(name, value.shape, column), value.flat[column]
            return f"log predictive density at {name} = {show(value)}"

        kept = Estimate(np.where(inside, theirs.value, np.nan), theirs.error)
        return Comparison(label, ours, kept, remote=remote)

    def picture(
        self, part: str, answer: Answer, exact: Reference, sampled: Sequence[Reference]
    ) -> Curve | None:
        """Move the first element of a new observation, with any others at their medians."""
        if not isinstance(exact, ClosedForm):
            return None
        known, new = exact.predictive, NewRow(exact.model)
        margins = quantiles.quantiles(known, np.array([0.02, 0.5, 0.98])).values()
        if not len(spans := np.array(list(margins)[: new.seen[0].size])):
            return None
        x = np.linspace(spans[0, 0], spans[0, 2], slices.POINTS)
        x = np.unique(x.round()).astype(int) if new.discrete else x
        rows = np.tile(spans[:, 1], (len(x), 1)).astype(x.dtype)
        rows[:, 0] = x
        rows = rows.reshape(len(x), *known.shape)
        ours = slices.traced(lambda row: self.logpdf(answer, row[None])[0, 0], rows)
        heights = np.exp([ours, known.logpdf(rows)[:, 0]])
        label = element(known.name, known.shape, 0)
        return slices.clearest([Curve(label, "predictive density", x, *heights)])


class Predictive(PredictiveDensity):
    name = "predictive"
    other_names = ("posterior_predictive",)
    gives_distributions = True

    def extras(self, model: Model) -> Sequence[str]:
        return []

    def claimed(self, answer: Answer) -> Distribution:
        new = NewRow(answer.model)
        return answer.distribution(
            answer(), f"{new.observed}_new", new.seen.shape[1:], new.discrete
        )

    def logpdf(self, answer: Answer, rows: np.ndarray) -> np.ndarray:
        claimed = self.claimed(answer)
        return claimed.logpdf(rows) if len(rows) else np.empty((0, 1))

    def suggested(self, answer: Answer, rng: np.random.Generator) -> list[np.ndarray]:
        return list(self.claimed(answer).typical(rng)[:1])

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        claimed = self.claimed(answer)

        def simulated(points: Points) -> np.ndarray:
            if (rows := NewRow(reference.model).simulated(points, rng)) is None:
                raise Unavailable("the model cannot draw a new row")
            return rows

        if reference.is_exact:
            yield from densities.symmetries(claimed)
        if reference.is_exact or claimed.pieces == 1:
            yield self._beside(answer, reference, rng, by_element=claimed.pieces > 1)
        else:
            yield from quantiles.beside_sample(claimed, simulated, reference)

    def overlay(self, answer: Answer, exact: Reference) -> dict[str, Any]:
        return {"band": band(answer.model, lambda model: answer.on(model)())}


def refuse_predictive(models: Sequence[Model], vouched: bool) -> None:
    if (model := models[0]).outline:
        return
    if not vouched:
        refuse_doubts(model.doubts(likelihood_only=True), "a predictive")
    for name in set(per_row(models)) & set(model.density.data) - set(model.data_names):
        raise InputError(f"{name} has a value for each row, so a predictive needs {name}_new")
    refuse_unless_extended(models)


def band_rows(model: Model) -> np.ndarray:
    rows = len(np.array(model.inputs[model.data_names[0]], ndmin=1))
    return np.unique(np.linspace(0, rows - 1, _MOST_BAND_ROWS).round().astype(int))


def band(model: Model, predictive: Callable[[Model], Any]) -> np.ndarray | None:
    """Quantiles of the first column of a new observation that has each row's covariates."""
    observed, *covariates = model.data_names
    shape, rows, columns = np.array(model.inputs[observed], ndmin=1).shape[1:], band_rows(model), []
    for row in rows if covariates else rows[:1]:
        new = {f"{z}_new": np.array(model.inputs[z], ndmin=1)[row : row + 1] for z in covariates}
        raw = predictive(model.with_inputs(model.inputs | new))
        found = distribution(raw, "new", shape, NewRow(model).discrete)
        columns.append(next(iter(quantiles.quantiles(found, BAND_LEVELS).values()), None))
    if any(column is None for column in columns):
        return None
    return np.broadcast_to(np.array(columns).T, (len(BAND_LEVELS), len(rows)))
