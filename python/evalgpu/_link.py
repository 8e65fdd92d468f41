"""The pipes to a child process of the command, whose end is the Go package internal/bridge."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

EXECUTABLE = os.environ.get("EVALGPU_COMMAND") or str(
    Path(__file__).parent / "bin" / ("evalgpu.exe" if os.name == "nt" else "evalgpu")
)


class Error(RuntimeError):
    """A failure that bad input did not cause. If there was a result all the same, result has it."""

    result: Any = None


def error_of(message: dict[str, Any]) -> Exception | None:
    if "error" not in message:
        return None
    return (ValueError if message["bad_input"] else Error)(message["error"])


def _show(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=not text.endswith("\r"))  # a bar's erasure waits for its successor, or it would flicker


class Link:
    """Sends and receives messages: a line of JSON, and then float64 arrays."""

    def __init__(self, rename: Callable[[str], str] = str) -> None:
        """Texts for the user pass through rename."""
        self._rename = rename
        self.owner = os.getpid()
        self._crash = tempfile.TemporaryFile()  # noqa: SIM115 (close closes it)
        self._process = subprocess.Popen(
            [EXECUTABLE, "__python"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._crash,
            # Ctrl-C is for Python to pass on, or an idle model's process would die of it.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._in, self._out = cast(IO[bytes], self._process.stdin), cast(Any, self._process.stdout)

    def send(self, message: dict[str, object] | None, array: Array | None = None) -> None:
        with contextlib.suppress(OSError):  # if the child has ended, receive says why
            if message is not None:
                self._in.write(json.dumps(message).encode() + b"\n")
            if array is not None:
                self._in.write(array.reshape(-1).data)
            self._in.flush()

    def receive(self) -> tuple[dict[str, Any], list[Array]]:
        """Returns the next message that is not text for standard error, which it prints."""
        while (line := self._out.readline()).endswith(b"\n"):
            message = json.loads(line)
            arrays = [np.empty(length) for length in message["lengths"]]
            if any(self._out.readinto(array.data) != array.nbytes for array in arrays):
                break
            message.update({key: self._rename(message[key]) for key in ("text", "error", "stderr") if key in message})
            if "stderr" not in message:
                return message, arrays
            _show(message["stderr"])
        status = self._process.wait()
        self._crash.seek(0)
        raise Error(f"{EXECUTABLE} ended with status {status}\n{self._crash.read(4096).decode(errors='replace')}".strip())

    def close(self, *, gently: bool = False) -> None:
        """Ends the child. Gently, it may first save a checkpoint or cancel its jobs, unless Python is interrupted again."""
        if os.getpid() != self.owner:  # a fork's copy
            return
        try:
            if gently:
                with contextlib.suppress(OSError):
                    self._in.close()
                if os.name == "posix":  # where a fork of this process may hold the pipe open
                    self._process.terminate()
                self._drain()
        finally:
            self._process.kill()
            self._process.wait()
            for file in self._in, self._out, self._crash:
                with contextlib.suppress(OSError):
                    file.close()

    def _drain(self) -> None:
        """Prints the last notices. An interrupt may have cut a message short, so it looks only for theirs."""
        for line in self._out:
            if (start := line.rfind(b'{"lengths":[],"stderr":')) >= 0:
                _show(json.loads(line[start:])["stderr"])
