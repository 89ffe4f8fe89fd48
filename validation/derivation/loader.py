"""Read a derivation from a file or a module, and refuse one that could pass vacuously."""

import inspect
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any
from uuid import UUID, uuid4

from hypothesis.strategies import SearchStrategy

from validation.catalogue import FAMILIES, Family
from validation.claims import CLAIMS
from validation.derivation.builtin import PREFIX, closedform_derivation
from validation.derivation.definition import Derivation
from validation.derivation.usage import Usage
from validation.errors import InputError, describe
from validation.inputs import arguments, unknown, with_sizes
from validation.results import Inputs

type Source = str | Path | ModuleType

_DEFINITIONS = ("model", "null_model", "applies")


def load(source: Source) -> Derivation:
    if isinstance(source, ModuleType):
        name = getattr(source, "__file__", None) or source.__name__
        return _read(name, vars(source), Usage.of_module(source))
    if str(source).startswith(PREFIX):
        return closedform_derivation(find_family(str(source).removeprefix(PREFIX)))
    found = _read(str(source), *_run(Path(source)))
    return replace(found, reload=partial(_load_once, Path(source).absolute(), str(source), uuid4()))


@lru_cache(maxsize=32)
def _load_once(path: Path, source: str, loading: UUID) -> Derivation:
    """Load in a worker process, which may outlive a run and may have another working folder."""
    return replace(load(path), source=source)


def find_family(name: object) -> Family:
    if not isinstance(name, str) or name not in FAMILIES:
        raise InputError(
            f"there is {unknown('family', name, FAMILIES).replace('the unknown', 'no')}"
        )
    return FAMILIES[name]


def _run(path: Path) -> tuple[dict[str, Any], Usage]:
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
    usage = Usage.of_code(code)
    try:
        with redirect_stdout(sys.stderr):
            exec(code, vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"running the file raised {describe(error, code)}") from None
    return vars(module), usage


def _read(source: str, names: Mapping[str, Any], usage: Usage) -> Derivation:
    claims = {name: names[name] for name in CLAIMS if name in names}
    _refuse_misspelt(names, claims)
    if not claims:
        raise InputError(f"the file makes no claim. Define one or more of: {', '.join(CLAIMS)}")
    if ("family" in names) == ("model" in names):
        raise InputError("the file must define either `family` or `model`, and not both")
    for name in {*claims, *_DEFINITIONS} & set(names):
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
    collapsed = names.get("collapsed", [])
    if not isinstance(collapsed, list | tuple) or not all(isinstance(n, str) for n in collapsed):
        raise InputError(
            "`collapsed` must be a list of parameters' names, such as ['mu']. If it is a helper, "
            "call it _collapsed"
        )
    known = [inspect.unwrap(names[name]) for name in (*claims, *_DEFINITIONS) if name in names]
    return Derivation(
        source,
        claims,
        inputs,
        family,
        own_model=names.get("model"),
        null_model=names.get("null_model"),
        collapsed=tuple(collapsed),
        stress_inputs=stress,
        applies=names.get("applies"),
        pinned=tuple(pinned),
        normalised=names.get("normalised") is True,
        usage=usage.among({n: f for n, f in _functions(names).items() if f not in known}),
    )


def _functions(names: Mapping[str, Any]) -> dict[str, FunctionType]:
    """Those that the file defines itself, beneath any decorators."""
    plain = {name: inspect.unwrap(value) for name, value in names.items() if callable(value)}
    return {
        n: f for n, f in plain.items() if isinstance(f, FunctionType) and f.__globals__ is names
    }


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
    functions = _functions(names)
    spellings = {other: c.name for c in CLAIMS.values() for other in (c.name, *c.other_names)}
    used = {name for f in functions.values() for name in _names_in(f.__code__) - {f.__name__}}
    for name in functions:
        if (
            name in (*CLAIMS, *_DEFINITIONS)
            or name.startswith("_")
            or names[name] in claims.values()
        ):
            continue
        likeness, claim = max(
            (SequenceMatcher(None, name.lower(), spelling).ratio(), claim)
            for spelling, claim in spellings.items()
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
