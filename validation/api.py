"""`verify`, as Python, pytest and the command all call it."""

from collections.abc import Sequence
from types import ModuleType

from validation.catalogue import FAMILIES
from validation.derivation.builtin import PREFIX
from validation.derivation.loader import Source, load
from validation.errors import InputError, explain
from validation.parallel import spreading
from validation.results import DerivationResult, Result
from validation.runner import Progress, Spread, in_turn, run
from validation.search.options import Options


class Report(Result):
    """A result that shows itself, in a terminal or a notebook."""

    def __repr__(self) -> str:
        from validation.report.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from validation.report.terminal import as_html

        return as_html(self)


def verify(
    *sources: Source,
    seed: int | None = None,
    examples: int = 100,
    sampled: int | None = None,
    profile: str = "default",
    claims: str | Sequence[str] = (),
    workers: int = 1,
    scheduler: str | None = None,
    progress: Progress = lambda _: None,
) -> Report:
    """Check each derivation, given as a path or a module. With none, check `closedform`.

    A fault in a derivation comes back as the verdict "error", and is not raised. Without a
    ``seed``, the last run's counterexamples are tried first, and then the examples of seed 0.
    """
    names = (claims,) if isinstance(claims, str) else tuple(claims)
    options = Options(seed or 0, examples, sampled, profile, names, replay=seed is None)
    sources = sources or tuple(PREFIX + name for name in FAMILIES)
    modules = [source for source in sources if isinstance(source, ModuleType)]
    if modules and (workers > 1 or scheduler):
        raise InputError("other processes need each derivation as a path, and not as a module")
    with spreading(workers, scheduler) as spread:
        if spread is in_turn or scheduler or len(sources) < workers:
            results = [_verify(source, options, progress, spread) for source in sources]
        else:  # A file to a worker, so that each model is compiled in one process only.
            progress(f"Checking {len(sources)} derivations in {workers} processes")
            results = list(spread(_verify, ((source, options) for source in sources)))
    return Report(tuple(results), options.seed)


def _verify(
    source: Source, options: Options, progress: Progress = lambda _: None, spread: Spread = in_turn
) -> DerivationResult:
    try:
        return run(load(source), options, progress, spread)
    except Exception as error:
        name = getattr(source, "__file__", None) or getattr(source, "__name__", source)
        return DerivationResult(str(name), "error", error=explain(error))
