"""A claimed distribution of discrete elements against a reference, value by value."""

import numpy as np

from validation.claims.comparison import Comparison, show_given
from validation.claims.densities import at_each_site, some_sites
from validation.distributions import Distribution, element
from validation.errors import Unavailable
from validation.model.density import Points
from validation.reference.base import Reference, Term
from validation.reference.estimate import Estimate

# Probabilities are compared as shares of themselves, down to this. Below it a right formula may
# have rounded 1 - p to 0, so the tolerance stays at about 1e-14.
_SMALL = 1e-6
_WHOLE_RANGE = 64  # A support with no more values is compared at every one of them.
_MOST_REMOTE = 12


def applies(claimed: Distribution, reference: Reference) -> bool:
    by_element = claimed.pieces == np.prod(claimed.shape)
    return claimed.discrete and by_element and reference.model.is_discrete(claimed.name)


def beside_marginals(claimed: Distribution, reference: Reference) -> Comparison:
    sites = np.arange(claimed.pieces)
    values, fresh = _values(claimed, sites, reference)
    points = {claimed.name: values.reshape(-1, *claimed.shape)}
    found = reference.log_density(Term((claimed.name,), pieces=claimed.pieces), points)
    ours = np.exp(claimed.logpdf(points[claimed.name]))
    return _comparison(claimed, sites, values, ours, found, fresh, "")


def beside_sites(
    claimed: Distribution, term: Term, given: Points, reference: Reference, rng: np.random.Generator
) -> Comparison:
    """Each element given the others, whose values are in ``given``. Both sides are normalised over
    the values that are tried, which are usually all that have any mass."""
    sites, name = some_sites(claimed.pieces, rng), claimed.name
    values, fresh = _values(claimed, sites, reference)
    found = at_each_site(values[..., None], sites, term, given, reference, fresh)
    every = given[name].reshape(1, -1).repeat(len(values), axis=0)
    every[:, sites] = values
    ours = np.exp(claimed.logpdf(every.reshape(-1, *claimed.shape))[:, sites])
    known = fresh & ~np.isnan(found.value)
    heights = np.where(known, found.value, -np.inf)
    if not np.isfinite(totals := np.logaddexp.reduce(heights, axis=0)).all():
        raise Unavailable("the model has no density at any value that was tried")
    error = found.error + (np.exp(heights - totals) * found.error).sum(axis=0)
    covered = np.where(known, ours, 0).sum(axis=0)
    where = show_given({key: given[key] for key in (*term.given, *[name] * (claimed.pieces > 1))})
    if not np.allclose(covered, 1, rtol=0, atol=1e-10):
        ours, where = ours / np.where(covered > 0, covered, 1), f" among the values tried{where}"
    theirs = Estimate(found.value - totals, error)
    return _comparison(claimed, sites, values, ours, theirs, fresh, where)


def _values(
    claimed: Distribution, sites: np.ndarray, reference: Reference
) -> tuple[np.ndarray, np.ndarray]:
    """A column of values for each site: the claim's, and those at which the model may have mass.
    The mask says which are more than padding."""
    name, layout = claimed.name, reference.model.layout
    seen = np.concatenate([reference.typical(name), reference.remote(name)[:_MOST_REMOTE]])
    columns = []
    for site in sites.tolist():
        own = seen.reshape(len(seen), -1)[:, site].astype(float)
        found = [claimed.atoms(site), own]
        if name in layout.parameters:
            support = layout.support[layout.parameters[name].columns[site]]
            low, high = float(support.lower), float(support.upper)
            found += [
                np.arange(low, high + 1) if high - low < _WHOLE_RANGE else np.array([low, high])
            ]
        every = np.unique(np.concatenate(found))
        columns.append(every[np.abs(every) < 2**53].astype(int))
    lengths = np.array([len(each) for each in columns])
    values = np.transpose([np.resize(each, lengths.max()) for each in columns])
    return values, np.arange(lengths.max())[:, None] < lengths


def _comparison(
    claimed: Distribution,
    sites: np.ndarray,
    values: np.ndarray,
    ours: np.ndarray,
    logs: Estimate,
    fresh: np.ndarray,
    where: str,
) -> Comparison:
    theirs = np.where(fresh, np.exp(logs.value), np.nan)
    # What the claim gives the values that the reference cannot reach must be settled some way.
    unseen = np.where(fresh & np.isnan(theirs), ours, 0).sum(axis=0)
    return Comparison(
        lambda row, column: (
            f"P({element(claimed.name, claimed.shape, sites[column])} = {values[row, column]})"
            + where
        ),
        ours,
        Estimate(theirs, np.nan_to_num(theirs * logs.error)),
        unit="relative",
        scale=np.nan_to_num(theirs) + _SMALL,
        remote=np.isnan(theirs),
        settles=bool((unseen < _SMALL).all()),
    )
