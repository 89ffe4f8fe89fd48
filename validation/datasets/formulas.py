"""Turn formulas into design matrices, all on the same rows. A formula is evaluated as code."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula, ModelSpec
from formulaic.parser.types import Factor, Term
from formulaic.utils.stateful_transforms import stateful_transform
from numpy.typing import NDArray

from validation.datasets import booleans, limits, polynomials
from validation.datasets.aliases import Aliases, alias, mentioned
from validation.datasets.files import DataFile, find_header
from validation.datasets.table import Table, read_table
from validation.datasets.terms import Regression, factors_of, first_line, parse
from validation.errors import InputError


@stateful_transform
def _mean(values: pd.Series, _state: Any = None) -> float:
    """The mean of the data, which a prediction at other rows must keep."""
    return float(_state.setdefault("mean", np.mean(values)))


_NUMPY = ("sqrt", "abs", "log1p", "expm1", "sin", "cos", "tan", "tanh")
_FUNCTIONS = {name: getattr(np, name) for name in _NUMPY}
_FUNCTIONS["exp10"] = lambda x: 10.0**x  # formulaic's own is x**10.
_FUNCTIONS |= {"mean": _mean, **booleans.FUNCTIONS}

_MARKED = re.compile(r"C\((\w+)[,)]")
_MAY_TAKE_TEXT = re.compile(r"""["']|[=!]=|_\.|\b(C|hashed)\(""")


@dataclass(frozen=True, slots=True)
class Design:
    """A formula evaluated on a table."""

    formula: str
    names: tuple[str, ...]
    responses: tuple[str, ...]
    X: NDArray[np.float64]
    y: NDArray[np.float64]
    spec: ModelSpec
    aliases: dict[str, str]
    """What `spec` calls each covariate."""
    covariates: pd.DataFrame
    numeric: tuple[str, ...]
    """The covariates that are not used as categories."""

    @property
    def typical(self) -> int:
        """The position of the row nearest to the middle of X."""
        spread = self.X.std(axis=0)
        varies = self.X.min(axis=0) < self.X.max(axis=0)
        deviations = (self.X - self.X.mean(axis=0))[:, varies] / spread[varies]
        return int((deviations**2).sum(axis=1).argmin())

    def at(self, rows: pd.DataFrame) -> NDArray[np.float64]:
        """Return X at other values of the covariates."""
        with np.errstate(all="ignore"):
            matrix = self.spec.get_model_matrix(
                rows.rename(columns=self.aliases), context=_FUNCTIONS
            )
        return np.asarray(matrix, dtype=float)


def read_regressions(
    file: DataFile, formulas: Sequence[str], max_order: int | None = None
) -> tuple[Table, list[Regression]]:
    """Read every column that the formulas use, and refuse models that cannot be compared.

    With `max_order`, each formula's first term becomes a polynomial of every order up to that.
    """
    if not formulas:
        raise InputError('Give a model, such as --formula "y ~ x".')
    for text in formulas:
        limits.require(len(mentioned([text])), limits.COLUMNS, "columns in a formula", "Use fewer.")
        parse(text, Aliases.provisional(text))
    header = find_header(file, mentioned(formulas))
    aliases = Aliases.of(header, formulas)
    available = list(map(alias, header.variables))
    models = [parse(text, aliases, available) for text in formulas]
    for model in models:
        _require_size(model, 0, len(model.terms))
        if model.responses != models[0].responses:
            raise InputError(
                f"{models[0].text!r} and {model.text!r} have different responses, so their "
                "evidences cannot be compared. Use the same left-hand side in every formula."
            )
    responses = factors_of(models[0].responses)
    factors = factors_of(term for model in models for term in model.terms)
    bare = [f for f in factors if f.eval_method is Factor.EvalMethod.LOOKUP]
    calls = [f for f in responses + factors if f.eval_method is Factor.EvalMethod.PYTHON]
    arithmetic = [f for f in calls if not _MAY_TAKE_TEXT.search(f.expr)]
    columns = models[0].columns
    table = read_table(
        header,
        list(columns(responses + factors)),
        numbers=columns([f for f in responses if f not in calls] + arithmetic),
        labels=_marked_categorical(aliases, factors),
        undeclared=columns(bare),
    )
    if max_order is None:
        _require_distinct(models, table)
    else:
        swept = [each for model in models for each in _sweep(model, table, max_order)]
        firsts = {_identity(model, table): model for model in reversed(swept)}
        models = [model for model in swept if firsts[_identity(model, table)] is model]
    for model in models:
        width = sum(_least_width(model, term, table) for term in model.terms)
        _require_size(model, len(table.frame), width)
    return table, models


def build_design(model: Regression, table: Table, *, multivariate: bool = False) -> Design:
    Y, left = _evaluate(model, model.responses, table)
    X, spec = _evaluate(model, model.terms, table)
    if Y.shape[1] != 1 and not multivariate:
        raise InputError(
            f"The response of {model.text!r} must be one column of numbers. Put a name with "
            "spaces or signs in backticks, and arithmetic in I(...)."
        )
    _require_size(model, *X.shape)
    factors = factors_of(model.terms)
    aliases = model.columns(factors)
    covariates = table.frame[list(aliases)]
    labels = model.columns(f for f in factors if f.expr.startswith("C("))
    return Design(
        formula=model.text,
        names=_names(model, model.terms, spec),
        responses=_names(model, model.responses, left),
        X=X,
        y=Y if multivariate else Y[:, 0],
        spec=spec,
        aliases=aliases,
        covariates=covariates,
        numeric=tuple(name for name in covariates.select_dtypes(float) if name not in labels),
    )


def _names(model: Regression, terms: Sequence[Term], spec: ModelSpec) -> tuple[str, ...]:
    return tuple(map(model.aliases.label, booleans.restored(spec.column_names, terms)))


def _evaluate(
    model: Regression, terms: Sequence[Term], table: Table
) -> tuple[NDArray[np.float64], ModelSpec]:
    aliases = model.columns(factors_of(terms))
    frame = table.frame[list(aliases)].rename(columns=aliases)
    try:
        with np.errstate(all="ignore"):
            matrix = Formula(list(map(booleans.counted, terms))).get_model_matrix(
                frame, context=_FUNCTIONS, output="numpy", na_action="ignore"
            )
        values = np.asarray(matrix, dtype=float)
    except Exception as error:  # The formula is the user's code, and may raise anything.
        message = f"Cannot evaluate {model.text!r}: {model.aliases.show(first_line(error))}"
        for name in model.aliases.columns(str(error)):
            if table.frame[name].dtype == "category":
                message += f" Column {name!r} holds text."
        raise InputError(message) from None
    # Squares are summed later, so values near the square root of the largest float overflow.
    if not (usable := (values > -1e150) & (values < 1e150)).all():
        row, column = np.argwhere(~usable)[0]
        raise InputError(
            f"{table.source}, row {table.frame.index[row]}: "
            f"{_names(model, terms, matrix.model_spec)[column]} is "
            f"{values[row, column]:g} in {model.text!r}. Correct the row or change the term."
        )
    return values, matrix.model_spec


def _sweep(model: Regression, table: Table, max_order: int) -> list[Regression]:
    limits.require(max_order, limits.ORDER, "orders", "Lower --max-order, or use a spline.")
    first = next((term for term in model.terms if term != "1"), None)
    not_a_number = InputError(
        f"--max-order makes a polynomial of the first term of {model.text!r}, which must be "
        'one numeric column, as in "y ~ x".'
    )
    if first is None or len(first.factors) != 1:
        raise not_a_number
    (x,) = first.factors
    if x.expr.startswith("C(") or _category(model, x, table):
        raise not_a_number
    values, _ = _evaluate(model, [first], table)
    if values.shape[1] != 1:
        raise not_a_number
    if (distinct := len(pd.unique(values[:, 0]))) <= max_order:
        raise InputError(
            f"{model.aliases.label(x.expr)!r} has {distinct} distinct values, so --max-order can "
            f"be at most {distinct - 1}."
        )
    return list(polynomials.orders(model, x, max_order))


def _require_distinct(models: Iterable[Regression], table: Table) -> None:
    firsts: dict[object, Regression] = {}
    for model in models:
        if (first := firsts.setdefault(_identity(model, table), model)) is not model:
            raise InputError(
                f"{first.text!r} and {model.text!r} are the same model, which would be counted "
                "twice. Give it once."
            )


def _identity(model: Regression, table: Table) -> frozenset[tuple[str, ...]]:
    """The terms, without regard to their order or to a call that changes nothing."""

    def plain(factor: Factor) -> str:
        if name := _category(model, factor, table):
            return f"C({name})"
        return re.sub(r"^I\((.*)\)$|^poly\((.*), 1\)$", r"\1\2", factor.expr)

    return frozenset(tuple(sorted(map(plain, term.factors))) for term in model.terms)


def _category(model: Regression, factor: Factor, table: Table) -> str | None:
    """Name the column whose values are this factor's categories, if there is one."""
    if marked := _marked_categorical(model.aliases, [factor]):
        return marked[0]
    names = model.columns([factor]) if factor.eval_method is Factor.EvalMethod.LOOKUP else ()
    return next((name for name in names if table.frame[name].dtype == "category"), None)


def _marked_categorical(aliases: Aliases, factors: Iterable[Factor]) -> list[str]:
    marked = (_MARKED.match(factor.expr) for factor in factors)
    return list(aliases.columns(" ".join(match[1] for match in marked if match)))


def _least_width(model: Regression, term: Term, table: Table) -> int:
    """Count a term's columns before they are built: one category per row would fill memory."""

    def width(factor: Factor) -> int:
        if name := _category(model, factor, table):
            return max(1, table.frame[name].nunique() - 1)
        degree = re.fullmatch(r"poly\(.*, (\d+)\)", factor.expr)
        return int(degree[1]) if degree else 1

    return prod(map(width, term.factors))


def _require_size(model: Regression, rows: int, width: int) -> None:
    advice = "Use fewer terms, or categories with fewer levels."
    limits.require(width, limits.COEFFICIENTS, f"coefficients in {model.text!r}", advice)
    advice = "Use fewer terms, or a random sample of the rows."
    what = f"rows times coefficients in {model.text!r}"
    limits.require(width * rows, limits.CELLS, what, advice)
