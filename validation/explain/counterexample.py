"""Turn a failure into the smallest example of it, shown beside every route."""

from contextlib import suppress
from dataclasses import replace

from validation.claims import CLAIMS
from validation.errors import Broken, Unavailable, Undefined
from validation.judge.chance import scores
from validation.judge.finding import Failure
from validation.reference.base import Reference
from validation.results import Counterexample, Exhibit, Inputs, Row
from validation.search.examples import Example, shrink
from validation.search.preflight import check_model
from validation.search.sampled_trial import SampledTrial
from validation.search.trial import Question, Trial

_MOST_CALLS = 400
_MOST_WORK = 3e9  # Operations of the exact route: some seconds.
_SAMPLING = 7  # A sampled example counts as so many calls.
_MOST_PRINTED = 1000


def minimise(trial: Trial, claim: str, example: Example, failure: Failure) -> tuple[Trial, Failure]:
    calls, work = 0, 0.0

    def judged(inputs: Inputs, confirm: bool) -> tuple[Trial, Failure | None]:
        nonlocal calls, work
        other = replace(trial, inputs=inputs, earlier={})
        found = other.judge(Question(claim), confirm).failure
        calls += _SAMPLING if isinstance(other, SampledTrial) else 1
        work += other.exact.work
        return other, found if found and found.reason == failure.reason else None

    if failure.reason == "hung":  # Each try would wait as long again.
        return trial, failure
    smallest = shrink(
        trial.derivation,
        example,
        fails=lambda inputs: bool(judged(inputs, confirm=False)[1]),
        spent=lambda: calls > _MOST_CALLS or work > _MOST_WORK,
    )
    shrunk, found = judged(smallest, confirm=True)
    if found is None:  # Shrinking does not wait for reruns, and was misled by chance.
        shrunk, found = trial, failure
    if trial.derivation.own_model:
        check_model(shrunk.model)
    return shrunk, found


def present(trial: Trial, claim: str, failure: Failure) -> tuple[Counterexample, Exhibit | None]:
    """The counterexample, and its draws if it was sampled."""
    question, kind = Question(claim, failure.part), CLAIMS[claim]
    answer = trial.answer(question)
    printed = answer.printed.getvalue()[:_MOST_PRINTED]
    found = Counterexample(trial.inputs, (), failure.route, failure.digits_lost, printed)
    if failure.row is None:
        return found, None
    rows, exhibit, picture = [failure.row], None, None
    sampled: list[Reference] = []
    if trial.options.samples and failure.reason != "precision":
        drawn = SampledTrial(trial.derivation, trial.inputs, trial.options, for_show=True)
        drawn = trial if isinstance(trial, SampledTrial) else drawn
        with suppress(Unavailable, Broken):
            exhibit, sampled = (
                drawn.inference.exhibit(trial.inputs),
                drawn.references(drawn.inference),
            )
            rows = _beside_sampled(drawn, question, failure.row)
    with suppress(Broken, Unavailable, Undefined, ValueError, NotImplementedError):
        if table := kind.table(failure.part, answer, trial.exact, sampled):
            rows = [rows[0], *table]
        if failure.reason != "precision":
            picture = kind.picture(failure.part, answer, trial.exact, sampled)
    return replace(found, rows=tuple(rows), picture=picture), exhibit


def _beside_sampled(trial: SampledTrial, question: Question, first: Row) -> list[Row]:
    """The deciding row with the sampled values, or else followed by a row that has them."""
    rows = {first.quantity: first}
    for new in (score.row for score in scores(trial.examine(question))):
        old = rows.setdefault(new.quantity, new)
        rows[new.quantity] = replace(
            old, mcmc=old.mcmc or new.mcmc, bridge=old.bridge or new.bridge
        )
    first, *others = rows.values()
    return [first] if first.mcmc or first.bridge else [first, *others[:1]]
