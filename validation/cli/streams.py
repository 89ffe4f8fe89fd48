"""Standard output and error that never raise, and that remember what they lost.

A closed pipe or a full disk would otherwise raise in whatever happens to be printing. Typer and
Rich then exit with 1, and in a user's claim the exception would count as the formula's fault.
"""

import os
import sys
from collections.abc import Buffer
from io import BufferedWriter, FileIO, TextIOWrapper
from typing import Literal


class Outlet(FileIO):
    error: OSError | None = None

    def write(self, data: Buffer) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.error = self.error or error
            return memoryview(data).nbytes


def guard(name: Literal["stdout", "stderr"]) -> Outlet:
    """Replace one of the streams in `sys`. A terminal keeps its own, which Windows needs."""
    descriptor = 1 if name == "stdout" else 2
    stream = getattr(sys, name)
    if stream is None:  # The caller closed it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    outlet = Outlet(descriptor, "w", closefd=False)
    if stream is None or not stream.isatty():
        encoding = getattr(stream, "encoding", None)
        stream = TextIOWrapper(BufferedWriter(outlet), encoding, line_buffering=True)
        setattr(sys, name, stream)
    stream.reconfigure(errors="replace")  # Not every console has Greek letters.
    return outlet
