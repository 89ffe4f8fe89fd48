"""How numbers are written, in every report and lesson."""

from math import ceil, exp, floor, isfinite, log, log10

from validation.results import Measured, Row

ROUTE_NAMES = {"exact": "exact", "mcmc": "MCMC", "bridge": "bridge"}

_USUAL_DIGITS = 6
_MOST_DIGITS = 15  # A double holds no more.
_FINEST_ERROR = 1e-12  # A smaller standard error, beside the value or beside 1, is only rounding.


def decimals(estimate: Measured) -> int:
    """The places up to the first digit of the standard error. Any further ones are noise."""
    value, error = estimate
    if not (isfinite(value) and isfinite(error)):
        return _USUAL_DIGITS
    error = max(error, _FINEST_ERROR * max(abs(value), 1))
    return max(0, -floor(log10(float(f"{error:.0e}"))))


def with_error(estimate: Measured) -> str:
    """
    >>> with_error(Measured(-12.345678, 0.00031)), with_error(Measured(1234.5, 27))
    ('-12.3457 ± 0.0003', '1234 ± 27')
    """
    places = decimals(estimate)
    error = max(estimate.standard_error, 10.0**-places)
    return f"{estimate.value:.{places}f} ± {error:.{places}f}"


def like(estimate: Measured | None, exact: float) -> str:
    """An exact value, to the places of the estimate that stands beside it."""
    return f"{exact:.{decimals(estimate) if estimate else 4}f}"


def cells(row: Row) -> dict[str, str]:
    """A row's numbers, with enough digits to show where they part."""
    digits = _USUAL_DIGITS
    if row.exact and isfinite(gap := abs(row.claimed - row.exact)) and gap:
        digits = min(_MOST_DIGITS, max(digits, ceil(log10(abs(row.exact) / gap)) + 2))
    values = {"claimed": row.claimed, "exact": row.exact, "mcmc": row.mcmc, "bridge": row.bridge}
    return {
        name: with_error(value) if isinstance(value, Measured) else f"{value:.{digits}g}"
        for name, value in values.items()
        if value is not None
    }


def format_factor(log_factor: float) -> str:
    """Write exp(`log_factor`), even where a float could not hold it."""
    if abs(log_factor) < log(1e6):
        return f"{exp(log_factor):.6g}"
    exponent = floor(log_factor / log(10) + log(10 / 9.995, 10))
    return f"{exp(log_factor - exponent * log(10)):.2f}e{exponent}"
