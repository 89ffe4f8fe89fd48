"""Parse a formula into terms, and refuse what would not mean what it seems to."""

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import comb, log

from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode, Factor, Term, Token

from validation.datasets import limits
from validation.datasets.aliases import Aliases
from validation.datasets.arithmetic import Arithmetic, as_arithmetic
from validation.errors import InputError

_R_TRUTH = r"(?<=\braw=)(TRUE|FALSE|T|F)\b"


@dataclass(frozen=True, slots=True)
class Regression:
    """A parsed formula: the responses, and the terms that explain them, in the order written."""

    text: str
    responses: tuple[Term, ...]
    terms: tuple[Term, ...]
    aliases: Aliases
    """The terms hold these in place of the columns' names."""

    def columns(self, factors: Iterable[Factor]) -> dict[str, str]:
        """Return the name and the alias of each column that these factors read."""
        return self.aliases.columns(" ".join(factor.expr for factor in factors))


def parse(text: str, aliases: Aliases, available: Sequence[str] = ()) -> Regression:
    """`available` has the aliases that a dot stands for, once the responses are left out."""
    return parse_aliased(text, aliases.hide(text), aliases, available)


def parse_aliased(
    text: str, code: str, aliases: Aliases, available: Sequence[str] = ()
) -> Regression:
    """`code` is `text` with aliases in place of the names."""
    responses = aliases.columns(code.partition("~")[0]).values()
    others = [each for each in available if each not in responses]
    context = {"__formulaic_variables_available__": others}
    try:
        tree = DefaultFormulaParser().get_ast(code, context=context)
        _Syntax(text, aliases, len(others)).require_plain(tree)
        Arithmetic(text, aliases, others if available else None).require_none(tree)
        parsed = Formula.from_spec(code, context=context, ordering="none")
    except (FormulaicError, SyntaxError, RecursionError) as error:
        cause = aliases.show(first_line(error))
        raise InputError(f"Cannot parse the formula {text!r}: {cause}") from None
    left, right = getattr(parsed, "lhs", None), getattr(parsed, "rhs", None)
    if not (isinstance(left, SimpleFormula) and isinstance(right, SimpleFormula)):
        raise InputError(
            f'The formula {text!r} must read "response ~ terms", as in "y ~ x + z". '
            "Put a name with spaces or signs in backticks."
        )
    if not responses:
        raise InputError(f"The response of {text!r} must use a column.")
    if available and not len(right):
        raise InputError(f"{text!r} has no terms. A constant mean is written ~ 1.")
    return Regression(text.strip(), tuple(left), tuple(right), aliases)


def factors_of(terms: Iterable[Term]) -> list[Factor]:
    return [factor for term in terms for factor in term.factors]


def source(factor: Factor) -> str:
    """Write a factor so that it parses back to itself."""
    is_code = factor.eval_method is Factor.EvalMethod.PYTHON
    return f"I({factor.expr})" if is_code and not _is_call(factor.expr) else factor.expr


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def _is_call(code: str) -> bool:
    return isinstance(ast.parse(code, mode="eval").body, ast.Call)


@dataclass(frozen=True, slots=True)
class _Syntax:
    """Checks on a formula's tree, before its operators are expanded into terms."""

    text: str
    aliases: Aliases
    dot: int
    """The number of terms that a dot stands for."""

    def require_plain(self, tree: ASTNode | Token | None) -> None:
        if isinstance(tree, ASTNode) and tree.operator.symbol == "~":
            *left, right = tree.args
            if any(isinstance(side, ASTNode) and side.operator.symbol == "-" for side in left):
                raise InputError(
                    f"In {self.text!r}, the minus sign removes a term from the response, and "
                    "subtracts nothing. Put the arithmetic in I(...)."
                )
            for side in (*left, right):
                self._count(side)

    def _count(self, node: ASTNode | Token) -> int:
        """Return an upper bound on the number of terms."""
        if isinstance(node, Token):
            self._require_no_caret(node)
            self._require_no_r(node)
            return 1
        operands = list(node.args)
        counts = list(map(self._count, operands))
        match node.operator.symbol, counts:
            case ".", _:
                # With no file yet, it is enough that a dot is more than one term.
                terms = max(self.dot, 2)
            case "^" | "**", [1, _]:
                raise self._is_no_power(*operands)
            case "*" | ":", _ if isinstance(operands[0], Token) and operands[0] == operands[1]:
                raise self._is_no_power(operands[0], Token("2"))
            case "^" | "**", [base, _] if str(operands[1]).isdigit():
                power = int(str(operands[1]))
                if power * log(base) > log(limits.PRODUCTS):
                    raise InputError(f"Too many interactions in {self.text!r}. Lower the power.")
                terms = sum(comb(base, order) for order in range(1, power + 1))
            case "*", [left, right]:
                terms = left + right + left * right
            case ":", [left, right]:
                terms = left * right
            case _:
                terms = sum(counts)
        if terms > limits.TERMS:
            raise InputError(
                f"Too many terms in {self.text!r}: {terms:,}, and the limit is "
                f"{limits.COEFFICIENTS:,} coefficients. Use fewer terms."
            )
        return terms

    def _is_no_power(self, base: ASTNode | Token, power: ASTNode | Token) -> InputError:
        x = self.aliases.show(str(base) if isinstance(base, Token) else f"({as_arithmetic(base)})")
        k = self.aliases.show(str(power)) if isinstance(power, Token) else "k"
        return InputError(
            f"In {self.text!r}, {x} is crossed with itself, which is just {x}. Write I({x}**{k}) "
            "for the power" + f", or poly({x}, {k}) for all powers up to it" * k.isdigit() + "."
        )

    def _require_no_r(self, token: Token) -> None:
        if token.kind is not Token.Kind.PYTHON:
            return
        code = self.aliases.show(token.token)
        if call := re.match(r"(as\.)?factor\(", code):
            raise InputError(
                f"In {self.text!r}, {call[0]}...) is R's. Write C({code[call.end() :]}."
            )
        if re.search(_R_TRUTH, code):
            right = re.sub(_R_TRUTH, lambda word: "True" if word[0][0] == "T" else "False", code)
            raise InputError(f"In {self.text!r}, TRUE and FALSE are R's. Write {right}.")

    def _require_no_caret(self, token: Token) -> None:
        """Inside a call, ^ is Python's exclusive or."""
        if token.kind is Token.Kind.PYTHON:
            nodes = ast.walk(ast.parse(token.token, mode="eval"))
            if any(isinstance(node, ast.BitXor) for node in nodes):
                right = self.aliases.show(token.token.replace(" ^ ", "**"))
                raise InputError(f"In {self.text!r}, ^ is not a power. Write {right}.")
