"""Everything that a claim computes on one example, as numbers. No judge takes part."""

from collections.abc import Mapping

import numpy as np

from validation.claims import CLAIMS
from validation.distributions import distribution
from validation.model.density import count, varied
from validation.model.new_row import NewRow
from validation.search.trial import Question

NEW_ROWS = 3


def outputs(trial, name, function):
    """Yield flat arrays. A distribution gives its log density at the original's typical values,
    so that an array of probabilities, a list and SciPy's are all read alike."""
    model, answer = trial.model, trial.answer(Question(name, None, function))
    original = trial.answer(Question(name))
    for (key, found), (_, right) in zip(parts(answer), parts(original), strict=True):
        if CLAIMS[name].gives_distributions:
            kind = (model.shapes[key], model.is_discrete(key)) if key else ()
            values = distribution(right, name, *kind).typical(np.random.default_rng(0))
            found = distribution(found, name, *(kind or [values.shape[1:]])).logpdf(values)
        yield np.ravel(found)


def parts(answer):
    """Yield (key, value). The key is None unless the claim returns a dict."""
    for result in results(answer):
        yield from result.items() if isinstance(result, Mapping) else [(None, result)]


def results(answer):
    model, claim = answer.model, CLAIMS[answer.name]
    if answer.name == "posterior_log_kernel":
        return [differences(at_each(answer, model.probes))]
    if answer.name == "log_kernels":
        return [{key: kernel(answer, key) for key in answer.at(model.probes, 0)}]
    if not (extras := claim.extras(model)):
        return [answer()]
    if claim.at_points:
        return at_each(answer, model.probes)
    if "n_new" in extras:
        rows = {name: new_rows(model.inputs, name) for name in extras if name != "n_new"}
        return [answer(n_new=NEW_ROWS, **rows)]
    return [answer(**dict.fromkeys(extras, row[None])) for row in NewRow(model).seen[:NEW_ROWS]]


def at_each(answer, points):
    return [answer.at(points, index) for index in range(count(points))]


def differences(heights):
    """A kernel says nothing by its level."""
    return np.ravel(heights) - np.ravel(heights)[0]


def kernel(answer, key):
    probes, parameter = answer.model.probes, answer.model.arguments[key]
    points = varied(probes, {parameter: probes[parameter]})
    return differences([result[key] for result in at_each(answer, points)])


def new_rows(inputs, name):
    """The example's own new row, if it has one, and then its old rows."""
    old = inputs[name.removesuffix("_new")]
    pool = np.concatenate([inputs.get(name, old), old])
    return pool[np.arange(NEW_ROWS) % len(pool)]
