"""Small edits of a derivation's formulas, of the kinds that people make."""

import ast
import copy
from random import Random

from validation.claims import CLAIMS

OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
OPERATORS |= {ast.Pow: ast.Mult, ast.MatMult: ast.Mult}
KINDS = ("operator", "constant", "dropped term", "transpose", "swapped name")


def formulas(tree):
    """The functions that the claims use, and that the model and the inputs do not."""
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}

    def reached(nodes):
        names, waiting = set(), list(nodes)
        while waiting:
            found = {n.id for n in ast.walk(waiting.pop()) if isinstance(n, ast.Name)}
            waiting += [functions[name] for name in found & set(functions) - names]
            names |= found
        return names

    claims = set(functions) & set(CLAIMS)
    definitions = [functions[n] for n in ("model", "null_model", "applies") if n in functions]
    top = [node for node in tree.body if isinstance(node, ast.Assign)]
    used = claims | reached(functions[name] for name in claims)
    return [f for name, f in functions.items() if name in used - reached(definitions + top)]


def edits(function, random):
    """Yield (kind, node, replacement)."""
    names = {
        n.id
        for n in ast.walk(function)
        if isinstance(getattr(n, "ctx", 0), ast.Store) and isinstance(n, ast.Name)
    }
    names = sorted((names | {a.arg for a in function.args.args}) - {"_"})
    for node in ast.walk(function):
        match node:
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                yield "operator", node, ast.BinOp(left, OPERATORS[type(op)](), right)
                if isinstance(op, ast.Add | ast.Sub):
                    yield "dropped term", node, left
                if isinstance(op, ast.Add):
                    yield "dropped term", node, right
                if isinstance(op, ast.MatMult):
                    yield "transpose", node, ast.BinOp(right, op, left)
            case ast.UnaryOp(ast.USub(), operand):
                yield "operator", node, operand
            case ast.Constant(value) if type(value) in (int, float):
                yield "constant", node, ast.Constant(value + 1)
                yield "constant", node, ast.Constant(value * 1.0001 if value else -1)
            case ast.Attribute(value, "T"):
                yield "transpose", node, value
            case ast.Name(name, ast.Load()) if name in names and len(names) > 1:
                other = random.choice([each for each in names if each != name])
                yield "swapped name", node, ast.Name(other, ast.Load())


def mutants(source, most, seed):
    """Yield (kind, description, source), taking the kinds in turn so that each has its share."""
    tree, random = ast.parse(source), Random(seed)
    found = [edit for function in formulas(tree) for edit in edits(function, random)]
    random.shuffle(found)
    by_kind = [[edit for edit in found if edit[0] == kind] for kind in KINDS]
    in_turn = sorted(
        ((i, edit) for each in by_kind for i, edit in enumerate(each)), key=lambda p: p[0]
    )
    for _, (kind, node, replacement) in in_turn[:most]:
        # The copy takes the replacement for a node that it has copied already.
        changed = copy.deepcopy(tree, {id(node): replacement})
        change = (
            f"line {node.lineno}: `{ast.unparse(node):.50}` to `{ast.unparse(replacement):.50}`"
        )
        yield kind, change, ast.unparse(changed)
