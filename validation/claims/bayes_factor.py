"""`log_bayes_factor`: log p(data | model) - log p(data | null_model)."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from validation.claims.answer import Answer
from validation.claims.base import Claim
from validation.claims.comparison import Comparison
from validation.claims.evidence import one_log, refuse_doubts
from validation.errors import InputError, Unavailable
from validation.model.example import Model
from validation.reference.base import Reference


class LogBayesFactor(Claim):
    name = "log_bayes_factor"

    def extras(self, model: Model) -> Sequence[str]:
        model.null  # noqa: B018  Without one, that is the fault, whatever the arguments are.
        return []

    def refuse(self, answer: Answer, models: Sequence[Model], vouched: bool) -> None:
        """An unknown constant cancels only from a prior that both models declare alike."""
        model, null = answer.model, answer.model.null
        if vouched:
            return
        ours, theirs = model.doubts(), null.doubts()
        alone = [doubt for doubt in (*ours, *theirs) if (doubt in ours) != (doubt in theirs)]
        refuse_doubts([f"{doubt} in only one of the two" for doubt in alone], "a Bayes factor")
        with suppress(Unavailable):
            shapes = null.shapes
            shared = {n: v for n, v in model.probes.items() if v.shape[1:] == shapes.get(n)}
            first, second = (
                model.density.terms(model.probes),
                null.density.terms(null.probes | shared),
            )
            for name in model.unnormalised():
                if first[name].shape != second[name].shape or not np.allclose(
                    first[name], second[name], rtol=1e-10, atol=1e-10
                ):
                    raise InputError(
                        f"{name!r} has another density in `null_model`, so its constant does not "
                        "cancel. If both keep every constant, set `normalised = True` in the file"
                    )

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        yield one_log(
            "log Bayes factor",
            answer,
            lambda: reference.log_evidence().less(
                reference.of(reference.model.null).log_evidence()
            ),
        )
