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

_STARTING_FILE = '''"""A derivation. Check it with `crosscheck verify`.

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
    family: Annotated[str, typer.Argument(help="One of those that `crosscheck families` lists.")],
    file: Annotated[Path | None, typer.Argument(help="[default: FAMILY.py]")] = None,
) -> None:
    """Write a starting file for a derivation. It never overwrites one."""
    with working():
        from validation.derivation.loader import find_family

        text, path = _starting_file(find_family(family)), file or Path(f"{family}.py")
        try:
            with path.open("x", encoding="utf-8") as stream:
                stream.write(text)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                path.unlink(missing_ok=True)  # Half a file would be in the way of the next try.
            raise InputError(f"cannot create {path}: {error.strerror}") from None
    print(f"Wrote {path}. Fill it in, then check it with `crosscheck verify`.")


def _starting_file(family: "Family") -> str:
    sizes = {"n": True, "k": "X" in family.data, "d": "Y" in family.data}
    return _STARTING_FILE.format(
        name=family.name,
        definition=indent(family.definition, "    "),
        sizes=", ".join(size for size, present in sizes.items() if present),
        inputs=", ".join([*sorted(family.data, key=lambda name: name != "X"), *family.fixed]),
        keys=", ".join(f'"{name}": ...' for name in family.parameters),
        new="".join(f"{name}_new, " for name in family.data[1:]),
    )
