"""Read a derivation from a file or a module, and refuse one that could pass vacuously."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from difflib import SequenceMatcher
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from hypothesis.strategies import SearchStrategy

from validation.catalogue import FAMILIES, Family
from validation.derivation.builtin import PREFIX, closedform_derivation
from validation.derivation.definition import CLAIM_NAMES, Derivation
from validation.errors import InputError, describe
from validation.inputs import arguments, unknown, with_sizes
from validation.results import Inputs

type Source = str | Path | ModuleType

# What people call a claim when they have not looked its name up.
_OTHER_NAMES = {
    "evidence": "log_evidence",
    "marginal_likelihood": "log_evidence",
    "log_marginal_likelihood": "log_evidence",
    "log_marginal": "log_evidence",
    "log_posterior": "posterior_logpdf",
    "log_predictive": "predictive_logpdf",
    "posterior_predictive": "predictive",
    "posterior_sd": "posterior_variance",
    "full_conditionals": "conditionals",
}


def load(source: Source) -> Derivation:
    if isinstance(source, ModuleType):
        return _read(getattr(source, "__file__", None) or source.__name__, vars(source))
    if str(source).startswith(PREFIX):
        return closedform_derivation(find_family(str(source).removeprefix(PREFIX)))
    return _read(str(source), _run(Path(source)))


@lru_cache(maxsize=32)
def load_once(source: str, folder: str, version: int) -> Derivation:
    """Load in a worker process, which may outlive a run and may have another working folder."""
    return load(source if source.startswith(PREFIX) else Path(folder, source))


def find_family(name: object) -> Family:
    if not isinstance(name, str) or name not in FAMILIES:
        raise InputError(
            f"there is {unknown('family', name, FAMILIES).replace('the unknown', 'no')}"
        )
    return FAMILIES[name]


def _run(path: Path) -> dict[str, Any]:
    """Run the file as Python would, with its folder importable, but not as ``__main__``."""
    try:
        code = compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}") from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"the file is not valid Python: {error}") from None
    module = ModuleType(f"_derivation_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # Dataclasses look their module up.
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        with redirect_stdout(sys.stderr):
            exec(code, vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"running the file raised {describe(error, code)}") from None
    return vars(module)


def _read(source: str, names: Mapping[str, Any]) -> Derivation:
    claims = {name: names[name] for name in CLAIM_NAMES if name in names}
    _refuse_misspelt(names, claims)
    if not claims:
        raise InputError(
            f"the file makes no claim. Define one or more of: {', '.join(CLAIM_NAMES)}"
        )
    if ("family" in names) == ("model" in names):
        raise InputError("the file must define either `family` or `model`, and not both")
    for name in {*claims, "model", "applies"} & set(names):
        if not callable(names[name]):
            raise InputError(f"`{name}` must be a function, not {type(names[name]).__name__}")
    family = find_family(names["family"]) if "family" in names else None
    inputs = names.get("inputs", family and family.inputs)
    stress = names.get("stress_inputs")
    if not isinstance(inputs, SearchStrategy) or not isinstance(stress, SearchStrategy | None):
        raise InputError(
            "`inputs` must be a Hypothesis strategy, which a file with a `model` needs"
        )
    if family and isinstance(names.get("fixed"), Mapping):
        inputs = inputs.map(partial(_fix, family, names["fixed"]))
    if not isinstance(pinned := names.get("pinned", []), list | tuple):
        raise InputError("`pinned` must be a list of examples")
    if "posterior_hyperparameters" in claims and (not family or not family.is_conjugate):
        raise InputError("posterior_hyperparameters needs a built-in conjugate family")
    return Derivation(
        source,
        claims,
        inputs,
        family,
        names.get("model"),
        stress,
        names.get("applies"),
        tuple(pinned),
        normalised=names.get("normalised") is True,
    )


def _fix(family: Family, fixed: Mapping[str, Any], example: Inputs) -> Inputs:
    """Hold some of a family's fixed values at numbers, or at functions of the example."""
    changed, values = dict(example), with_sizes(example, family.data[0])
    for name, value in fixed.items():
        if name not in family.fixed:
            raise InputError(f"`fixed` has {unknown('name', name, family.fixed)}")
        changed[name] = value(**arguments(value, name, values)) if callable(value) else value
    return changed


def _refuse_misspelt(names: Mapping[str, Any], claims: Mapping[str, Any]) -> None:
    """A function that looks like a missing claim would go unchecked, unless it is a helper."""
    functions = {
        name: value
        for name, value in names.items()
        if isinstance(value, FunctionType) and value.__globals__ is names
    }
    used = {name for f in functions.values() for name in _names_in(f.__code__) - {f.__name__}}
    for name, function in functions.items():
        if name in CLAIM_NAMES or name.startswith("_") or function in claims.values():
            continue
        likeness, claim = max(
            (SequenceMatcher(None, name.lower(), spelling).ratio(), claim)
            for spelling, claim in ({c: c for c in CLAIM_NAMES} | _OTHER_NAMES).items()
            if name not in used or spelling == claim
        )
        if (likeness >= 0.8 and name not in used) or (likeness >= 0.92 and claim not in claims):
            raise InputError(
                f"{name!r} is not a claim, so it would not be checked. Did you mean {claim!r}? "
                f"If it is a helper, call it _{name}"
            )


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)
