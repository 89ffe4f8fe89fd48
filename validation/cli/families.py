"""`crosscheck families` and `crosscheck new`."""

import errno
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from validation.cli.common import working
from validation.errors import InputError

if TYPE_CHECKING:
    from validation.catalogue import Family

_OWN_MODEL = "own_model"

_FAMILY_FILE = '''"""A derivation. Check it with `crosscheck verify`.

{definition}

Fill in the claims that you want to make, and delete the others. A claim asks by name for the
values that it needs, and may also ask for {sizes}.
"""

import numpy as np
from scipy import stats

family = "{name}"


def posterior({inputs}):
    """Return SciPy distributions for any of the parameters, as {{{keys}}}."""
    raise NotImplementedError("write the posterior, or delete this function")


def log_evidence({inputs}):
    """Return the log probability of the data, with every constant kept."""
    raise NotImplementedError("write the log evidence, or delete this function")


def predictive({new}{inputs}):
    """Return the SciPy distribution of one new observation."""
    raise NotImplementedError("write the predictive, or delete this function")
'''

_OWN_MODEL_FILE = '''"""A derivation about your own model. Check it with `crosscheck verify`.

Replace the model and its inputs with yours. Fill in the claims that you want to make, and delete
the others. A claim asks by name for the values that it needs, and may also ask for n.
"""

import numpy as np
import pymc as pm
from scipy import stats

from validation.strategies import datasets, positives, reals

# Each column of one row, with the observation first, and then the fixed values.
inputs = datasets({"y": reals()}, rows=(1, 40), m=reals(), v=positives(), sigma2=positives())

# Parameters to integrate out. They are then not arguments of the claims.
collapsed = []


def model(y, m, v, sigma2):
    """The arguments are symbolic: write y.shape[0], not len(y). Parameters may be discrete."""
    mu = pm.Normal("mu", m, v**0.5)
    pm.Normal("y", mu, sigma2**0.5, observed=y)


def conditionals(mu, y, m, v, sigma2):
    """Return any of the parameters' distributions given all the others, as {"mu": ...}."""
    raise NotImplementedError("write the conditionals, or delete this function")


def posterior(y, m, v, sigma2):
    """Return SciPy distributions for any of the parameters, as {"mu": ...}."""
    raise NotImplementedError("write the posterior, or delete this function")


def log_evidence(y, m, v, sigma2):
    """Return the log probability of the data, with every constant kept."""
    raise NotImplementedError("write the log evidence, or delete this function")
'''


def families() -> None:
    """List the built-in models, with their argument names."""
    from validation.catalogue import FAMILIES

    for family in FAMILIES.values():
        names = {
            "data": family.data,
            "fixed": family.fixed,
            "parameters": family.parameters,
            "for predictives": [f"{name}_new" for name in family.data],
        }
        print(family.name)
        print(indent(family.definition, "    "))
        print("   ", "; ".join(f"{kind}: {', '.join(each)}" for kind, each in names.items()), "\n")


def new(
    family: Annotated[
        str,
        typer.Argument(
            help=f"One of those that `crosscheck families` lists, or `{_OWN_MODEL}` for PyMC code."
        ),
    ],
    file: Annotated[Path | None, typer.Argument(help="[default: FAMILY.py]")] = None,
) -> None:
    """Write a starting file for a derivation. It never overwrites one."""
    with working():
        text, path = _starting_file(family), file or Path(f"{family}.py")
        try:
            with path.open("x", encoding="utf-8") as stream:
                stream.write(text)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                path.unlink(missing_ok=True)  # Half a file would be in the way of the next try.
            raise InputError(f"cannot create {path}: {error.strerror}") from None
    print(f"Wrote {path}. Fill it in, then check it with `crosscheck verify`.")


def _starting_file(name: str) -> str:
    if name == _OWN_MODEL:
        return _OWN_MODEL_FILE
    from validation.derivation.loader import find_family

    try:
        return _family_file(find_family(name))
    except InputError as error:
        raise InputError(f"{error}. `crosscheck new {_OWN_MODEL}` is for any other model") from None


def _family_file(family: "Family") -> str:
    sizes = {"n": True, "k": "X" in family.data, "d": "Y" in family.data}
    return _FAMILY_FILE.format(
        name=family.name,
        definition=indent(family.definition, "    "),
        sizes=", ".join(size for size, present in sizes.items() if present),
        inputs=", ".join([*sorted(family.data, key=lambda name: name != "X"), *family.fixed]),
        keys=", ".join(f'"{name}": ...' for name in family.parameters),
        new="".join(f"{name}_new, " for name in family.data[1:]),
    )
