"""Have an answer marked in a process of its own, so that no answer can stall or alter a lesson."""

import atexit
import json
import subprocess
import sys
from threading import Lock

from validation.lessons import feedback
from validation.lessons.feedback import Feedback

# For a whole marking. It leaves a slow machine the time to compile a model; an endless loop is
# stopped much sooner, by the examiner itself.
_PATIENCE_SECONDS = 180


class Examiners:
    """Each examiner marks one answer. The next can load its libraries while the student types."""

    def __init__(self) -> None:
        self._waiting: subprocess.Popen[bytes] | None = None
        self._lock = Lock()  # Each open tab is a thread of one server.
        atexit.register(self._dismiss)

    def prepare(self) -> None:
        with self._lock:
            self._waiting = self._waiting or _start()

    def mark(self, code: str) -> Feedback:
        with self._lock:
            waiting, self._waiting = self._waiting, None
        with waiting if waiting and waiting.poll() is None else _start() as examiner:
            try:
                reply = examiner.communicate(json.dumps(code).encode(), _PATIENCE_SECONDS)[0]
            except subprocess.TimeoutExpired:
                return feedback.on_fault(f"Marking was stopped after {_PATIENCE_SECONDS} seconds.")
            finally:
                examiner.kill()
        if not reply:
            return feedback.on_fault("Your code never finished, or it made Python stop.")
        return Feedback(**json.loads(reply))

    def _dismiss(self) -> None:
        if self._waiting:
            self._waiting.kill()
            self._waiting.communicate()


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "validation.lessons.examiner"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
