"""How numbers are written, in every report and lesson."""

from math import ceil, exp, floor, isfinite, log, log10

from validation.results import Measured, Row

_USUAL_DIGITS = 6
_MOST_DIGITS = 15  # A double holds no more.
_FINEST_ERROR = 1e-12  # A standard error below this share of the value is only rounding.
_MOST_ZEROS = 7  # With more before or after the point, an exponent is easier to read.


def with_error(estimate: Measured) -> str:
    """Stop at the first digit of the standard error, since any further ones are noise.

    >>> for pair in [(-12.345678, 0.00031), (1234.5, 27), (1.2346e-20, 2e-23), (3, 0)]:
    ...     print(with_error(Measured(*pair)))
    -12.3457 ± 0.0003
    1230 ± 30
    1.235e-20 ± 2e-23
    3
    """
    if (error := _shown_error(estimate)) is None:
        return f"{estimate.value:.{_USUAL_DIGITS}g}"
    return f"{_rounded_to(error, estimate.value)} ± {_rounded_to(error, error)}"


def like(estimate: Measured | None, exact: float) -> str:
    """An exact value, to the places of the estimate that stands beside it."""
    error = _shown_error(estimate) if estimate else None
    return f"{exact:.4f}" if error is None else _rounded_to(error, exact)


def _shown_error(estimate: Measured) -> float | None:
    value, error = estimate
    if not (isfinite(value) and isfinite(error) and error > 0):
        return None
    return float(f"{max(error, _FINEST_ERROR * abs(value)):.0e}")


def _rounded_to(error: float, value: float) -> str:
    places = -floor(log10(error))
    value = round(float(value), places)
    if abs(places) <= _MOST_ZEROS or not isfinite(value) or (places > 0 and abs(value) >= 1):
        return f"{value:z.{max(places, 0)}f}"
    return f"{value:.{max(floor(log10(abs(value))) + places, 0)}e}" if value else "0"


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
