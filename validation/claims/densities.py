"""`log_evidence`, `posterior_logpdf` and `conditionals`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from validation.claims import identity
from validation.claims.case import Case, numbers
from validation.claims.comparison import NEGLIGIBLE, Broken, Check, Comparison, show_point

if TYPE_CHECKING:
    from validation.model.inference import Inference


class Evidence(Check):
    def exact(self, case: Case) -> Iterator[Comparison]:
        claimed = _evidence(case)
        if (known := identity.log_evidence(case)) is not None:
            yield Comparison("", _label, claimed, np.array([known]), magnitude=abs(known))
        elif "posterior_logpdf" in case.derivation.claims:
            with suppress(Broken):
                joint, logpdf = _joint_and_claim(case)
                best = joint.argmax()
                implied = np.array([joint[best] - logpdf[best]])
                if np.ptp(joint - logpdf) <= case.tolerance:
                    yield Comparison(
                        "",
                        _label,
                        claimed,
                        implied,
                        magnitude=abs(joint[best]),
                        settles=False,
                        rival="posterior_logpdf",
                    )

    def sampled(self, case: Case, inference: "Inference") -> Iterator[Comparison]:
        found = inference.bridge
        reference, error = np.array([[found.log_evidence], [found.standard_error]])
        yield Comparison("", _label, _evidence(case), reference, route="bridge", error=error)


class AtParameters(Check):
    """A claim that takes the parameters as arguments."""

    at_draws = True

    def extras(self, case: Case) -> list[str]:
        return [*case.parameters, *["tau"] * case.has_precision]


class JointDensity(AtParameters):
    def exact(self, case: Case) -> Iterator[Comparison]:
        joint, claimed = _joint_and_claim(case)
        if (known := identity.log_evidence(case)) is not None:
            yield from _normalised(case, known)
            return

        def label(i: int, j: int) -> str:
            here, there = show_point(case.point(i)), show_point(case.point(j))
            return f"log density at {here}, less that at {there}"

        # A constant gap proves only proportionality, and leaves the normaliser to the bridge.
        if (claimed > -np.inf).any() and (
            shape := identity.proportional("", label, claimed, joint, False)
        ):
            yield shape
        if "log_evidence" in case.derivation.claims:
            with suppress(Broken):
                if np.isfinite(rival := _evidence(case).item()):
                    yield from _normalised(case, rival, settles=False, rival="log_evidence")

    def sampled(self, case: Case, inference: "Inference") -> Iterator[Comparison]:
        found = inference.bridge
        error = np.full(len(_joint_and_claim(case)[0]), found.standard_error)
        yield from _normalised(case, found.log_evidence, route="bridge", error=error)


class Conditionals(AtParameters):
    def parts(self, case: Case) -> Iterable[str]:
        return case.conditionals(0)

    def exact(self, case: Case) -> Iterator[Comparison]:
        for index in range(2):
            for key, claimed in case.conditionals(index).items():
                free = case.on_free_scale(claimed)
                if free and (found := identity.slice_through(case, key, free, index, given=True)):
                    yield found
                yield from claimed.symmetry()


def _label(_: int) -> str:
    return "log evidence"


def _evidence(case: Case) -> np.ndarray:
    return numbers(case.answer("log_evidence"), "log_evidence")


def _joint_and_claim(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """Outside the model's support a formula need not hold, so it is not called there."""

    def compute() -> tuple[np.ndarray, np.ndarray]:
        joint = case.density.joint(case.probes)
        claimed = np.where(np.isfinite(joint), 0.0, -np.inf)
        for i in np.flatnonzero(np.isfinite(joint)):
            result = case.call("posterior_logpdf", **case.point(int(i)))
            claimed[i] = numbers(result, "posterior_logpdf").item()
        return np.where(np.isfinite(joint), joint, -np.inf), claimed

    return case.once("posterior_logpdf", compute)


def _normalised(case: Case, log_evidence: float, **details: Any) -> Iterator[Comparison]:
    joint, claimed = _joint_and_claim(case)
    moot = np.maximum(claimed, joint - log_evidence) < NEGLIGIBLE
    if not moot.all():
        yield Comparison(
            "",
            lambda i: f"log density at {show_point(case.point(i))}",
            np.where(moot, 0, claimed),
            np.where(moot, 0, joint - log_evidence),
            magnitude=abs(log_evidence),
            **details,
        )
