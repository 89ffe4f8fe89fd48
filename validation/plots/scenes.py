"""From each kind of result to a scene."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from validation.claims.predictive import band_rows
from validation.claims.quantiles import PLOT_LEVELS, quantiles
from validation.datasets.bands import Band, exact_quantiles, sampled_quantiles
from validation.derivation.builtin import closedform_derivation
from validation.derivation.definition import Derivation
from validation.derivation.loader import find_family
from validation.distributions import element
from validation.model.example import Model
from validation.plots.rows import band_over_rows
from validation.plots.scene import Evidence, Scene
from validation.plots.style import NothingToPlot
from validation.reference.closed_form import ClosedForm
from validation.results import DerivationResult, Exhibit, Marginal, Overlay, Result
from validation.supervision import quietly

if TYPE_CHECKING:
    from validation.datasets.comparison import Comparison

type Plottable = Result | DerivationResult | Exhibit | Comparison | Scene


def beside(sampled: Exhibit, family: str) -> Scene:
    """Pair what `validation.sample` returned with that family's closed form, for any plot."""
    return Verified(sampled, closedform_derivation(find_family(family)), Overlay())


def scene(result: Plottable) -> Scene:
    if isinstance(result, Scene):
        return result
    if isinstance(result, Exhibit):
        return Drawn(result)
    if not isinstance(result, Result | DerivationResult):
        return Compared(result)
    found = only(result)
    if found.exhibit is None:
        raise NothingToPlot(f"no example of {found.source} was sampled")
    return Verified(found.exhibit, found.derivation, found.overlay)


def only(result: Result | DerivationResult) -> DerivationResult:
    if isinstance(result, DerivationResult):
        return result
    if len(result.derivations) > 1:
        raise NothingToPlot("the result has several derivations: pass one of its `derivations`")
    return result.derivations[0]


@dataclass(frozen=True)
class Drawn(Scene):
    """Draws, with nothing analytic beside them."""

    exhibit: Exhibit

    @cached_property
    def marginals(self) -> Mapping[str, Marginal]:
        found = {}
        for name, draws in self.exhibit.draws.items():
            exact, claimed = self._analytic(name)
            for index, values in enumerate(np.moveaxis(draws.reshape(*draws.shape[:2], -1), 2, 0)):
                label = element(name, draws.shape[2:], index)
                if np.isfinite(values).all() and np.ptp(values):
                    found[label] = Marginal(label, values, exact.get(label), claimed.get(label))
        return found

    def evidence(self) -> Evidence:
        return Evidence(self.exhibit.log_evidence, self.exhibit.log_ratios, *self._log_evidences())

    def _analytic(self, name: str) -> tuple[Mapping[str, np.ndarray], Mapping[str, np.ndarray]]:
        return {}, {}

    def _log_evidences(self) -> tuple[float | None, float | None]:
        return None, None


@dataclass(frozen=True)
class Verified(Drawn):
    """Draws beside a derivation's claims, and beside `closedform` if it knows the family."""

    derivation: Derivation
    overlay: Overlay

    @cached_property
    def _model(self) -> Model:
        return self.derivation.model(self.exhibit.inputs)

    @cached_property
    def _closed(self) -> ClosedForm | None:
        family = self.derivation.family
        return ClosedForm(self._model, family) if family else None

    def _analytic(self, name: str) -> tuple[Mapping[str, np.ndarray], Mapping[str, np.ndarray]]:
        with quietly():
            exact = quantiles(self._closed.marginal(name)) if self._closed else {}
        return exact, self.overlay.quantiles

    def _log_evidences(self) -> tuple[float | None, float | None]:
        closed, overlay = self._closed, self.overlay
        exact = closed.log_evidence().value.item() if closed else overlay.exact_log_evidence
        return exact, overlay.log_evidence

    def band(self, x: Any = None) -> Band:
        """Each row's predictive is that of a new observation with the same covariates."""
        model, closed = self._model, self._closed
        if not model.data_names:
            raise NothingToPlot("the model takes no observations from its inputs")
        return band_over_rows(
            {name: model.inputs[name] for name in model.data_names},
            band_rows(model),
            exact=exact_quantiles(model, closed.family, closed.posterior) if closed else None,
            sampled=sampled_quantiles(model, self.exhibit.draws),
            claimed=self.overlay.band,
            x=x,
        )


@dataclass(frozen=True)
class Compared(Scene):
    """What `crosscheck compare` found on a user's data."""

    result: "Comparison"

    @cached_property
    def marginals(self) -> Mapping[str, Marginal]:
        return {
            each.name: Marginal(
                each.name, each.draws, each.marginal and each.marginal.ppf(PLOT_LEVELS)
            )
            for each in self.result.parameters
            if each.marginal or each.draws is not None
        }

    def evidence(self) -> Evidence:
        bridge, standardised = self.result.bridge, self.result.checks.exhibit
        if bridge is None or standardised is None:
            raise NothingToPlot("the draws could not be trusted")
        ratios = standardised.log_ratios + (bridge.value - standardised.log_evidence.value)
        return Evidence(bridge, ratios, self.result.log_evidence)

    def band(self, x: Any = None) -> Band:
        """A curve along one covariate describes the data only if there is no other."""
        result, family = self.result, find_family(self.result.family)
        if result.band and len(result.predictive_at) == 1 and x is None:
            return result.band
        derivation, inputs = closedform_derivation(family), family.conform(dict(result.inputs))
        rows, data = band_rows(derivation.model(inputs)), {z: inputs[z] for z in family.data}
        model = derivation.model(inputs | {name: data[name][rows] for name in data})
        return band_over_rows(
            data,
            rows,
            exact=exact_quantiles(model, family, family.update(inputs)[0]),
            sampled=sampled_quantiles(model, result.draws, result.seed),
            x=x,
            response=result.responses[0],
            by_prediction="X" in data,
        )
