"""The models that --max-order makes of a formula."""

from collections.abc import Iterator

from formulaic.parser.types import Factor, Term

from validation.datasets.terms import Regression, parse_aliased, source


def orders(model: Regression, x: Factor, max_order: int) -> Iterator[Regression]:
    """Yield models with no `x`, and then with a polynomial of each order in every term of `x`.

    Order 1 is the model as written. `poly` is centred, which changes nothing if each term of `x`
    has its constant beside it: the intercept for x, and g for x:g. Otherwise the polynomial must
    stay zero at x = 0, and is written x + x:poly(x, k - 1), which rounds less than powers do.
    """
    rests = {term: [f for f in term.factors if f != x] for term in model.terms if x in term.factors}
    centred = all((Term(rest) if rest else "1") in model.terms for rest in rests.values())
    left = " + ".join(":".join(map(source, term.factors)) for term in model.responses)
    for order in range(max_order + 1):
        powers = _powers(source(x), order, centred)
        terms = [
            ":".join(power if factor == x else source(factor) for factor in term.factors)
            for term in model.terms
            if term != "1"
            for power in (powers if term in rests else [""])
        ]
        terms = (terms or ["1"]) if "1" in model.terms else ["0", *terms]
        if terms != ["0"]:
            code = f"{left} ~ {' + '.join(terms)}"
            yield parse_aliased(model.aliases.show(code), code, model.aliases)


def _powers(x: str, order: int, centred: bool) -> list[str]:
    if centred:
        return [f"poly({x}, {order})"] if order else []
    return [x, f"{x}:poly({x}, {order - 1})"][:order]
