"""Keep a model's Python from acting on the values of its symbolic arguments.

One graph serves every example. PyTensor refuses ``if a > 1``, but it answers ``a == 1`` with False
and ``a.eval()`` with one example's value, and either would give a graph that is wrong on others.
"""

import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from numbers import Number
from typing import Any
from unittest.mock import patch

import numpy as np
import pytensor.tensor as pt
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph import Variable
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.type import RandomType

from validation.errors import InputError

ADVICE = (
    "Its arguments are symbolic: write y.shape[0] for len(y), pt.switch for if, "
    "and PyTensor's functions for NumPy's, and do not call eval()"
)
UNSEEN = f"model depends on its arguments in a way that PyTensor cannot see. {ADVICE}"

_LIBRARIES = {"pytensor", "pymc", "numpy", "xarray", *sys.stdlib_module_names}


@contextmanager
def no_peeking(arguments: Collection[Variable]) -> Iterator[None]:
    """In the author's code, ``==`` and ``!=`` on what is computed from the arguments become
    symbolic, as NumPy's are elementwise. Taking a value, a truth value or a hash is refused."""
    given = {id(argument) for argument in arguments}

    def is_data(variable: Variable) -> bool:
        sources = list(ancestors([variable]))
        random = any(isinstance(source.type, RandomType) for source in sources)
        return not random and any(id(source) in given for source in sources)

    def comparing(symbolic: Any) -> Any:
        def compare(self: Variable, other: Any) -> Any:
            comparable = isinstance(other, Number | np.ndarray | Variable)
            if comparable and _called_by_author() and is_data(self):
                return symbolic(self, other)
            return NotImplemented

        return compare

    def refusing(original: Any) -> Any:
        def method(self: Variable, *args: Any, **kwargs: Any) -> Any:
            if _called_by_author() and is_data(self):
                raise InputError(f"on line {sys._getframe(1).f_lineno}, the {UNSEEN}")
            return original(self, *args, **kwargs)

        return method

    replacements = [
        (pt.TensorVariable, "__eq__", comparing(pt.eq)),
        (pt.TensorVariable, "__ne__", comparing(pt.neq)),
        (pt.TensorVariable, "__bool__", refusing(pt.TensorVariable.__bool__)),
        (pt.TensorVariable, "__hash__", refusing(pt.TensorVariable.__hash__)),
        (Variable, "eval", refusing(Variable.eval)),
        (SharedVariable, "get_value", refusing(SharedVariable.get_value)),
    ]
    with ExitStack() as stack:
        for owner, name, replacement in replacements:
            stack.enter_context(patch.object(owner, name, replacement))
        yield


def _called_by_author() -> bool:
    """Whether the caller's caller is outside the libraries, which compare variables by identity."""
    return sys._getframe(2).f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES
