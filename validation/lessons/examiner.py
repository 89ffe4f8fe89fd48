"""Mark one answer. As a program, it reads the code and writes the feedback, each as JSON."""

import ast
import faulthandler
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from importlib import import_module
from traceback import walk_stack
from types import FrameType, ModuleType
from typing import NoReturn

import validation
from validation.errors import InputError, describe, explain
from validation.lessons import feedback
from validation.lessons.feedback import Feedback
from validation.results import Result

_SOURCE = "your answer"
_CALL_SECONDS = 4  # A formula takes milliseconds, so this spares one on the busiest machine.
_STUCK_SECONDS = 15  # No library holds Python's lock for so long, even while it is imported.
_WATCH_SECONDS = 0.2
# Loaded before the answer comes, which then neither waits for them nor is blamed for the wait.
_LIBRARIES = ("validation.api", "validation.reference.inference", "mcmc_models")


def check(code: str) -> Result:
    """Verify a derivation that is given as text. One with blanks left is an `InputError`."""
    try:
        tree = ast.parse(code, _SOURCE)
        program = compile(tree, _SOURCE, "exec")
    except (SyntaxError, ValueError) as error:
        raise InputError(f"That is not valid Python: {error}") from None
    assigned = (node.value for node in ast.walk(tree) if isinstance(node, ast.Assign))
    if any(isinstance(value, ast.Constant) and value.value is ... for value in assigned):
        raise InputError("Replace each ... with a formula.")
    module = ModuleType(_SOURCE)
    try:
        exec(program, vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"Running it raised {describe(error, program)}") from None
    return validation.verify(module, seed=0, examples=40, sampled=4)


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What the answer prints must not mix with the reply.

    def reply(given: Feedback) -> NoReturn:
        replies.write(json.dumps(asdict(given)))
        replies.flush()
        os._exit(0)  # Whatever the answer is doing, or has left running.

    for library in _LIBRARIES:
        import_module(library)
    if not (request := sys.stdin.read()):  # The lesson has ended.
        return
    threading.Thread(target=_watch, args=[reply], daemon=True).start()
    try:
        reply(feedback.on_result(check(json.loads(request))))
    except Exception as error:
        reply(feedback.on_fault(explain(error)))


def _watch(reply: Callable[[Feedback], NoReturn]) -> None:
    """Reply in place of a call that does not return, whatever exceptions it catches.

    A loop inside compiled code stops this thread too. Then `faulthandler`'s timer is not put back,
    and ends the process.
    """
    watched, since = None, time.monotonic()
    while True:
        faulthandler.dump_traceback_later(_STUCK_SECONDS, exit=True)
        time.sleep(_WATCH_SECONDS)
        frames = _frames_of_the_answer()
        if not frames or frames[-1] is not watched:
            watched, since = frames[-1] if frames else None, time.monotonic()
        elif time.monotonic() - since > _CALL_SECONDS:
            reply(
                feedback.on_fault(
                    f"Your code was still running after {_CALL_SECONDS} seconds, near line "
                    f"{frames[-1].f_lineno}. Is there a loop that never ends?"
                )
            )


def _frames_of_the_answer() -> list[FrameType]:
    """From the innermost call to the outermost."""
    stack = walk_stack(sys._current_frames()[threading.main_thread().ident or 0])
    return [frame for frame, _ in stack if frame.f_code.co_filename == _SOURCE]


if __name__ == "__main__":
    main()
