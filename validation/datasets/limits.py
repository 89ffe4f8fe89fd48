"""The largest inputs that the commands accept. They keep a run under about 2 GB."""

from validation.errors import InputError

TEXT_BYTES = 500_000_000  # After unpacking. A Parquet file is held to it too.
WORKBOOK_BYTES = 50_000_000
ROWS = 2_000_000
COEFFICIENTS = 500
TERMS = 2 * COEFFICIENTS  # A bound that is taken before a formula's minus signs remove any.
PRODUCTS = 100_000  # formulaic multiplies out (a + b + c)^2 in full: 9 products for 6 terms.
COLUMNS = 600  # Named in one formula: room for the responses too.
CELLS = 25_000_000  # Rows times the columns that are read, or times one model's coefficients.
ORDER = 30

SAMPLED_ROWS = 200_000
SAMPLED_PARAMETERS = 50
SAMPLED_CELLS = 2_000_000


def require(size: int, limit: int, what: str, advice: str) -> None:
    if size > limit:
        raise InputError(f"Too many {what}: {size:,}, and the limit is {limit:,}. {advice}")


def require_sampled(rows: int, columns: int, parameters: int) -> None:
    """Every step of the sampler visits every row, so its limits are lower."""
    instead = "or rank the models with `crosscheck select`, which samples only with --bridge."
    require(parameters, SAMPLED_PARAMETERS, "parameters to sample", f"Use fewer columns, {instead}")
    advice = f"Use a random sample of the rows, {instead}"
    require(rows, SAMPLED_ROWS, "rows to sample", advice)
    require(rows * columns, SAMPLED_CELLS, "rows times columns to sample", advice)
