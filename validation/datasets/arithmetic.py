"""Refuse arithmetic outside a call, where its signs act on sets of terms and not on numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from formulaic.parser.types import ASTNode, Factor, Token

from validation.datasets.aliases import Aliases
from validation.errors import InputError

type Node = ASTNode | Token

_POWERS = ("^", "**")
_IN_PYTHON = {"^": "**", "**": "**", ":": " * "}


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """Checks on a formula's tree, which must be known to expand to few enough terms."""

    text: str
    aliases: Aliases
    dot: Sequence[str] | None
    """The aliases that a dot stands for. With no header yet it is None, and only numbers are
    refused, since two spellings may turn out to be one column."""

    def require_none(self, tree: Node | None) -> None:
        if isinstance(tree, ASTNode) and tree.operator.symbol == "~":
            *left, right = tree.args
            for side in left:
                self._require_sum(side, has_intercept=False)
            self._require_sum(right, has_intercept=True)

    def _require_sum(self, side: Node, *, has_intercept: bool) -> None:
        present: set[Any] = set()
        previous, dotted = "", False
        for sign, node in _summands(side):
            if has_intercept and _is_number(node) and str(node) == "1":
                continue
            code = as_arithmetic(node)
            # A lone number, or a term that is taken away, belongs with the term before it.
            meant = f"{previous} {sign} {code}" if sign == "-" or _is_number(node) else code
            meant = meant.removeprefix(" + ").strip()
            terms = self._terms(node, meant)
            if sign == "+":
                present.update(terms)
            else:
                self._require_present(terms, present, dotted, meant)
                present.difference_update(terms)
            previous, dotted = code, dotted or _has_dot(node)

    def _terms(self, node: Node, meant: str) -> Any:
        if isinstance(node, Token):
            if _is_number(node):
                raise self._fault(f"{node} is not used as a number", meant)
            return node.to_terms()
        symbol, operands = node.operator.symbol, list(node.args)
        if symbol in ("|", "~"):  # These are refused later, for what they are.
            return []
        if symbol in _POWERS:
            terms = [self._terms(operands[0], meant), operands[1].to_terms()]
        else:
            terms = list(map(partial(self._terms, meant=meant), operands))
        if symbol == "-":
            present = set(terms[0]) if len(terms) == 2 else set()
            self._require_present(terms[-1], present, _has_dot(operands[0]), meant)
        context = {
            "__formulaic_variables_available__": self.dot or ["_first_", "_second_"],
            "__formulaic_variables_used_lhs__": [],
        }
        result = node.operator.to_terms(*terms, context=context)
        if symbol in _POWERS and self.dot is not None and set(result) == set(terms[0]):
            raise self._fault(f"{symbol} crosses terms, and here it changes nothing", meant)
        return result

    def _require_present(self, terms: Any, present: set[Any], dotted: bool, meant: str) -> None:
        for term in terms if self.dot is not None else ():
            # A dot has already left out the response and saved row numbers.
            is_column = [f.eval_method for f in term.factors] == [Factor.EvalMethod.LOOKUP]
            if term not in present and not (dotted and is_column):
                raise self._fault(f"the minus sign removes {term}, which is not there", meant)

    def _fault(self, fault: str, meant: str) -> InputError:
        advice = f"{fault}. Arithmetic goes in I(...): write I({meant})."
        return InputError(f"In {self.text!r}, {self.aliases.show(advice)}")


def _summands(node: Node) -> Iterator[tuple[str, Node]]:
    """Yield the parts of a sum from left to right, each with its sign."""
    later: list[tuple[str, Node]] = []
    while isinstance(node, ASTNode) and node.operator.symbol in ("+", "-") and _arity(node) == 2:
        sign, (node, right) = node.operator.symbol, node.args
        later.append((sign, right))
    yield "+", node
    for sign, right in reversed(later):
        yield sign, right


def _arity(node: ASTNode) -> int:
    return len(list(node.args))


def _is_number(node: Node) -> bool:
    return isinstance(node, Token) and node.kind is Token.Kind.VALUE


def _has_dot(node: Node) -> bool:
    return isinstance(node, ASTNode) and (not _arity(node) or any(map(_has_dot, node.args)))


def as_arithmetic(node: Node) -> str:
    """Write a part of a formula as the arithmetic that it looks like."""
    if isinstance(node, Token):
        return str(node)
    symbol, parts = node.operator.symbol, []
    for place, operand in enumerate(node.args):
        # Of two equal operators, the left one binds first.
        binds = isinstance(operand, Token) or (
            operand.operator.precedence - place >= node.operator.precedence
        )
        parts.append(as_arithmetic(operand) if binds else f"({as_arithmetic(operand)})")
    if len(parts) < 2:
        return symbol + "".join(parts)
    return _IN_PYTHON.get(symbol, f" {symbol} ").join(parts)
