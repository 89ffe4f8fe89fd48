"""`joint_predictive`: several new rows, against p(data and those rows) / p(data)."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from validation.claims import densities
from validation.claims.answer import Answer
from validation.claims.base import Claim
from validation.claims.comparison import Comparison, show
from validation.claims.formulas import UNDERFLOW
from validation.claims.predictive import refuse_predictive
from validation.errors import InputError, Unavailable
from validation.inputs import wanted
from validation.model.example import Model
from validation.model.new_row import NewRow
from validation.reference.base import Reference
from validation.reference.estimate import Estimate
from validation.results import Inputs

_ROWS = 2, 3  # With three, a matrix has more than one correlation to get wrong.


class JointPredictive(Claim):
    name = "joint_predictive"
    gives_distributions = True

    def extras(self, model: Model) -> Sequence[str]:
        return ["n_new", *(f"{name}_new" for name in _with_rows(model))]

    def refuse(self, answer: Answer, models: Sequence[Model], vouched: bool) -> None:
        single = [_at_row(model, self._covariates(answer, model, 1), 0) for model in models]
        if NewRow(single[0]).seen.ndim > 1:
            raise InputError(f"{self.name} needs observations that are single numbers")
        refuse_predictive(single, vouched)

    def _covariates(self, answer: Answer, model: Model, count: int) -> Inputs:
        """New rows that are valid because they are old ones, or lie between two."""
        asked = wanted(answer.function, self.name, [*model.values, *self.extras(model)])
        names = [n for n in _with_rows(model) if f"{n}_new" in (*model.inputs, *asked)]
        rng, found = model.rng("new rows"), {}
        for name in names:
            old = np.array(model.inputs[name], ndmin=1)
            given = np.reshape(model.inputs.get(f"{name}_new", old[:1]), (-1, *old.shape[1:]))[:1]
            pool = np.concatenate([given, old])
            one, other = (pool[np.resize(rng.permutation(len(pool)), count)] for _ in range(2))
            shares = rng.uniform(0.2, 0.8, (count, *[1] * (old.ndim - 1))).round(2)
            rows = one + shares * (other - one) if pool.dtype.kind == "f" else one
            found[f"{name}_new"] = np.concatenate([given, rows[1:]])
        return found

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        model, count = reference.model, int(rng.choice(_ROWS))
        covariates = self._covariates(answer, model, count)
        new = NewRow(_at_row(model, covariates, 0))
        raw = answer(n_new=count, **covariates)
        claimed = answer.distribution(raw, f"{new.observed}_new", (count,), new.discrete)
        values = np.vstack([claimed.typical(rng)[:2], rng.choice(new.seen, (1, count))])
        if new.discrete and (values != values.round()).any():
            values = values.round()
        values = values.astype(new.seen.dtype if new.discrete else float)
        before = reference.log_evidence()
        after = Estimate(np.full(len(values), np.nan), np.zeros(len(values)))
        for index, rows in enumerate(values if reference.is_exact else values[:1]):
            with suppress(Unavailable):  # A row may be outside the support.
                longer, jacobian = model, 0.0
                for row, value in enumerate(rows):
                    new = NewRow(_at_row(longer, covariates, row))
                    longer, jacobian = new.added(value), jacobian + new.log_jacobian(value)
                found = reference.of(longer).log_evidence()
                after.value[index], after.error[index] = found.value[0] + jacobian, found.error[0]
        theirs = after.less(before)
        kept = Estimate(np.where(theirs.value > UNDERFLOW, theirs.value, np.nan), theirs.error)
        where = "".join(f", {name} = {show(value)}" for name, value in covariates.items())
        if reference.is_exact:
            yield from densities.symmetries(claimed)
        yield Comparison(
            lambda row, _: f"log predictive density at {claimed.name} = {show(values[row])}{where}",
            claimed.logpdf(values).sum(axis=1, keepdims=True),
            kept[:, None],
        )


def _with_rows(model: Model) -> list[str]:
    """The inputs that may be covariates: those with as many rows as the observations."""
    if not model.data_names:
        raise InputError("a predictive needs an observed input, and this model has none")
    observed = model.data_names[0]
    rows = len(np.array(model.inputs[observed], ndmin=1))
    others = (name for name in model.inputs if name != observed and not name.endswith("_new"))
    return [name for name in others if np.shape(model.inputs[name])[:1] == (rows,)]


def _at_row(model: Model, covariates: Inputs, row: int) -> Model:
    return model.with_inputs(model.inputs | {n: v[row : row + 1] for n, v in covariates.items()})
