"""Which of a file's public functions have run. One that never does may be meant as a claim."""

import ast
import inspect
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType, FunctionType, ModuleType

_TOOL = 4  # One of the monitoring slots that Python reserves for no kind of tool.
_waiting: dict[int, tuple[CodeType, set[int]]] = {}  # Code yet to run, and who wants to know.


@dataclass(frozen=True)
class Usage:
    """Functions are known by the identity of their code, since equal code may be loaded twice."""

    functions: Mapping[str, FunctionType] = field(default_factory=dict)
    ran: set[int] = field(default_factory=set)

    @classmethod
    def of_code(cls, module: CodeType) -> "Usage":
        """Start watching before the module runs, so that a helper for its `inputs` counts."""
        return cls()._watching(each for each in module.co_consts if isinstance(each, CodeType))

    @classmethod
    def of_module(cls, module: ModuleType) -> "Usage":
        """It has run already, so whatever its top level names is taken to have run with it."""
        functions = {n: inspect.unwrap(f) for n, f in vars(module).items() if inspect.isfunction(f)}
        codes = {name: f.__code__ for name, f in functions.items() if inspect.isfunction(f)}
        usage = cls()._watching(
            c for n, c in codes.items() if functions[n].__globals__ is vars(module)
        )
        with suppress(OSError, TypeError):
            top = ast.parse(inspect.getsource(module)).body
            nodes = (n for s in top if not isinstance(s, ast.FunctionDef) for n in ast.walk(s))
            named = {node.id for node in nodes if isinstance(node, ast.Name)}
            usage.ran.update(id(code) for name, code in codes.items() if name in named)
        return usage

    def among(self, functions: Mapping[str, FunctionType]) -> "Usage":
        public = {name: f for name, f in functions.items() if not name.startswith("_")}
        return Usage(public, self.ran)

    def idle(self) -> list[str]:
        """The functions that have not run in this process."""
        return [name for name, f in self.functions.items() if id(f.__code__) not in self.ran]

    def _watching(self, codes: Iterable[CodeType]) -> "Usage":
        if sys.monitoring.get_tool(_TOOL) is None:
            sys.monitoring.use_tool_id(_TOOL, "crosscheck")
            sys.monitoring.register_callback(_TOOL, sys.monitoring.events.PY_START, _started)
        for code in codes:
            _waiting[id(code)] = code, self.ran
            sys.monitoring.set_local_events(_TOOL, code, sys.monitoring.events.PY_START)
        return self


def _started(code: CodeType, _: int) -> None:
    if waiting := _waiting.pop(id(code), None):
        waiting[1].add(id(code))
    sys.monitoring.set_local_events(_TOOL, code, 0)
