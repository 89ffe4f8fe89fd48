"""End a command in the same orderly way for Ctrl-C and for SIGTERM."""

import signal
import sys
import threading
from time import monotonic
from types import FrameType

_GRACE_SECONDS = 2.0  # `timeout` sends its signal twice, and so does an impatient hand.
_RETRY_SECONDS = 0.05  # Long enough for a callback to have returned.


class Interruption:
    """Raises KeyboardInterrupt once, so that the cleaning up is not itself interrupted."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self._ending_since: float | None = None

    def install(self) -> None:
        for each in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(each) is not signal.SIG_IGN:  # As a shell's background jobs do.
                signal.signal(each, self._handle)
        sys.unraisablehook = self._raise_again

    def start_cleaning_up(self) -> None:
        self._ending_since = self._ending_since or monotonic()

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self._ending_since is None:
            self.signal = number
            self.start_cleaning_up()
            # When loky kills its workers, its thread trips over any call that it has just queued.
            threading.excepthook = lambda failure: None
            raise KeyboardInterrupt
        if monotonic() - self._ending_since > _GRACE_SECONDS:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    def _raise_again(self, lost: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that is raised in a finaliser, or in a callback from C."""
        if lost.exc_type is not KeyboardInterrupt or self.signal is None:
            sys.__unraisablehook__(lost)
            return
        self._ending_since = None
        threading.Timer(_RETRY_SECONDS, signal.raise_signal, [self.signal]).start()
