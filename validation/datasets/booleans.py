"""Make True and False count as 1 and 0 in a formula's arithmetic, as they do in R.

In NumPy, True + True is True, -True is an error or False, and exp(True) has three digits.
"""

import ast
from collections.abc import Iterable
from typing import Any

import numpy as np
from formulaic.parser.types import Factor, Term
from pandas.api.types import is_bool_dtype

# A product of booleans is right as it is, and may go on to serve as a condition.
_ARITHMETIC = (ast.Add, ast.Sub, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.MatMult)
_ALSO_ARITHMETIC = ("diff", "dot", "sub", "radd", "rsub", "poly", "bs")
_LOGICAL = ("logical_", "bitwise_", "invert")


def _number_(value: Any) -> Any:
    return value.astype(float) if is_bool_dtype(getattr(value, "dtype", None)) else value


FUNCTIONS = {_number_.__name__: _number_}
"""What the rewritten terms need in their context."""


def counted(term: Term) -> Term:
    """Return the term with a conversion around whatever its arithmetic might find boolean."""
    return Term(map(_counted, term.factors))


def restored(names: Iterable[str], terms: Iterable[Term]) -> tuple[str, ...]:
    """Take the conversions out of the names of the columns that `counted` terms gave."""
    written = {_counted(factor).expr: factor.expr for term in terms for factor in term.factors}
    for code in sorted(written, key=len, reverse=True):
        names = [name.replace(code, written[code]) for name in names]
    return tuple(names)


def _counted(factor: Factor) -> Factor:
    if factor.eval_method is not Factor.EvalMethod.PYTHON:
        return factor
    tree = ast.parse(factor.expr, mode="eval")
    nodes = list(ast.walk(tree))
    # No column is boolean, so one can only come of a comparison, a method or NumPy.
    if not any(isinstance(node, ast.Compare | ast.Attribute) for node in nodes):
        return factor
    for node in nodes:
        match node:
            case ast.BinOp(op=operator) if isinstance(operator, _ARITHMETIC):
                node.left, node.right = _convert(node.left), _convert(node.right)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                node.operand = _convert(node.operand)
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if _computes(name):
                node.args = list(map(_convert, node.args))
                if isinstance(node.func, ast.Attribute):
                    node.func.value = _convert(node.func.value)
    return Factor(ast.unparse(tree), eval_method=factor.eval_method, token=factor.token)


def _computes(function: str) -> bool:
    is_ufunc = isinstance(vars(np).get(function), np.ufunc)
    return function in _ALSO_ARITHMETIC or (is_ufunc and not function.startswith(_LOGICAL))


def _convert(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.Name | ast.Constant):
        return node
    return ast.Call(ast.Name(_number_.__name__, ast.Load()), [node], [])
