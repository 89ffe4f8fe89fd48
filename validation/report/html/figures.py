"""The figures of a page, each with its caption and alt text, within a budget of bytes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from validation import plots
from validation.plots import scenes
from validation.plots.scene import Scene
from validation.plots.style import PANEL_HEIGHT, NothingToPlot, panel
from validation.plots.svg import data_uri
from validation.report.blocks import BothWaysFigures, FailureFigure, Figures, OccamFigure
from validation.report.numbers import like, with_error
from validation.results import ClaimResult, DerivationResult, Marginal
from validation.supervision import quietly

if TYPE_CHECKING:
    from validation.datasets.selection import Selection


@dataclass(frozen=True)
class Picture:
    """An image for each panel. With none, the caption says why the figure is missing."""

    kind: str
    caption: str
    alt: str = ""
    uris: tuple[str, ...] = ()


@dataclass
class Gallery:
    room: int  # Bytes. The figure that fills it is the last.
    left_out: int = 0

    def pictures(self, block: Figures) -> list[Picture]:
        with quietly():
            match block:
                case FailureFigure(derivation, claim):
                    drawn = [self._failure(derivation, claim)]
                case OccamFigure(selection):
                    drawn = [self._occam(selection)]
                case BothWaysFigures(result=result, most_parameters=most):
                    drawn = list(self._side_by_side(scenes.scene(result), most))
        return list(filter(None, drawn))

    def _failure(self, result: DerivationResult, claim: ClaimResult) -> Picture | None:
        return self._draw(
            "counterexample",
            "The claim against the reference, at the counterexample.",
            f"Plot of the claimed {claim.name} and of the reference, from which it departs.",
            partial(plots.counterexample, result, claim.name),
        )

    def _occam(self, result: "Selection") -> Picture | None:
        best, shown = result.ranked[0], min(len(result.models), plots.evidence.MOST_MODELS)
        return self._draw(
            "occam",
            "Each model starts from its best fit (circle), and pays for the prior that the data "
            "ruled out (bar). What is left is its evidence (diamond), and higher is better."
            + " The prior weights are not drawn." * result.is_weighted
            + f" These are the {shown} most probable." * (shown < len(result.models)),
            f"Best fit, Occam factor and evidence of {shown} models. The most probable is "
            f"{best.formula}, with log evidence {best.log_evidence:.2f}.",
            partial(plots.occam, result),
            height=plots.evidence.occam_height(result),
        )

    def _side_by_side(self, scene: Scene, most: int) -> Iterator[Picture | None]:
        """``most`` limits the parameters; with only a few, the trace is left out as well."""
        if self.room <= 0:
            self.left_out += 1
            return
        found = _worth_drawing(scene)
        chosen = {each.label for each in sorted(found, key=_index)[:most]}
        for each in (each for each in found if each.label in chosen):
            yield self._marginal(scene, each)
        if len(found) > most:
            yield Picture("note", f"{most} of {len(found)} parameters are drawn.")
        yield self._draw(
            "predictive",
            "The median and central 95% of a new observation with the same covariates as each "
            "point. About 19 points in 20 should lie within the band.",
            "The data as points, with the predictive median and 95% band.",
            partial(plots.predictive_band, scene),
        )
        with suppress(NothingToPlot):
            evidence = scene.evidence()
            numbers = f"The bridge gives {with_error(evidence.bridge)}" + "".join(
                f", the {name} value is {like(evidence.bridge, value)}"
                for name, value in (("exact", evidence.exact), ("claimed", evidence.claimed))
                if value is not None
            )
            yield self._draw(
                "bridge",
                f"The log evidence, from {evidence.log_ratios.size:,} evaluations of the model and "
                f"no algebra. {numbers}.",
                f"The running estimate of the log evidence narrows as points are added. {numbers}.",
                partial(plots.bridge_convergence, scene),
            )
        if found and most > 3:
            yield self._draw(
                "trace",
                "The chains behind the draws. They should wander over the same range.",
                f"Trace of {found[0].label}, with a line for each chain.",
                partial(plots.trace, scene, found[0].label),
            )

    def _marginal(self, scene: Scene, found: Marginal) -> Picture | None:
        drawings = [partial(plots.density, scene, found.label)]
        caption = f"The posterior of {found.label}."
        medians = ", ".join(
            f"{name} {np.median(values):.4g}"
            for name in ("draws", "exact", "claimed")
            if (values := getattr(found, name)) is not None
        )
        if found.draws is not None and _is_analytic(found):
            drawings.append(partial(plots.ecdf_difference, scene, found.label))
            caption += (
                " In the second panel, 19 runs in 20 of a right formula stay within the band."
            )
        return self._draw("posterior", caption, f"{caption} Medians: {medians}.", *drawings)

    def _draw(
        self,
        kind: str,
        caption: str,
        alt: str,
        *drawings: Callable[..., Any],
        height: float = PANEL_HEIGHT,
    ) -> Picture | None:
        if self.room <= 0:
            self.left_out += 1
            return None
        try:
            uris = tuple(data_uri(draw(ax=panel(height)).figure) for draw in drawings)
        except NothingToPlot:
            return None
        except Exception as error:  # The verdict took long to reach, and outranks a figure.
            return Picture("fault", f"The {kind} figure failed: {type(error).__name__}: {error}")
        self.room -= sum(map(len, uris))
        return Picture(kind, caption, alt, uris)


def _is_analytic(found: Marginal) -> bool:
    return found.exact is not None or found.claimed is not None


def _worth_drawing(scene: Scene) -> list[Marginal]:
    """Leave out tau, which repeats sigma2, and elements with no curve where others have one."""
    found = [
        each
        for label, each in scene.marginals.items()
        if label != "tau" or each.claimed is not None or "sigma2" not in scene.marginals
    ]
    with_curves = {each.label.partition("[")[0] for each in found if _is_analytic(each)}
    return [e for e in found if _is_analytic(e) or e.label.partition("[")[0] not in with_curves]


def _index(found: Marginal) -> bool:
    """Sorts scalars first, so that a long vector does not crowd them out."""
    return "[" in found.label
