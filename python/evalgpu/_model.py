"""A network as a Python object."""

import collections
import glob
import os
import shutil
import threading
import weakref
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from . import _torch
from ._files import Scratch, as_floats
from ._link import Array, Link, error_of


class _Server:
    """A child process that keeps a network compiled, so that a call costs one round trip."""

    def __init__(self) -> None:
        self.link = Link()
        self.close = weakref.finalize(self, self.link.close)

    def exchange(self, request: dict[str, object], points: Array | None = None) -> tuple[dict[str, Any], list[Array]]:
        try:
            self.link.send(request, points)
            message, arrays = self.link.receive()
        except BaseException:  # an interrupt leaves the pipes in the middle of a message
            self.close()
            raise
        if error := error_of(message):
            raise error
        return message, arrays


def _close(server: weakref.ref[_Server]) -> None:
    if alive := server():
        alive.close()


# Only the models that were started last keep their processes.
_servers: collections.deque[_Server] = collections.deque(maxlen=16)


def _parts(path: Path) -> list[Path]:
    """Returns a network's file, and the weights that a large ONNX model keeps beside it."""
    return [path, *path.parent.glob(glob.escape(path.name) + "?data")]


def _copy(path: Path, folder: Path) -> Path:
    try:
        for part in _parts(path):
            shutil.copyfile(part, folder / part.name)
    except OSError as error:
        raise ValueError(f"cannot read the network: {error}") from None
    return folder / path.name


class Model:
    """A ReLU network, from a .safetensors or .onnx file or from a piecewise linear torch.nn.Module.

    It keeps a copy, so later changes to the source do not reach it. inputs is a module's number of
    inputs, where that cannot be told from its layers. Every function takes a Model for a network.
    """

    def __init__(self, source: Any, *, inputs: int | None = None) -> None:
        scratch = Scratch()
        if _torch.is_module(source):
            self._adopt(scratch.path / "module.onnx", scratch)
            _torch.export(source, inputs, self._path)
        else:
            self._adopt(_copy(Path(source), scratch.path), scratch)
        try:
            self._ask()
        except ValueError as error:
            if _torch.is_module(source):
                raise ValueError(_torch.name_layer(source, str(error).replace(f"{self._path}: ", ""))) from None
            raise ValueError(str(error).replace(str(self._path), str(source))) from None

    def _adopt(self, path: Path, *owners: object) -> "Model":
        """Takes a private file as it is. The owners keep it, and the points that it refers to, in being."""
        self._path, self._owners = path, owners
        self._lock = threading.Lock()
        self._server: weakref.ref[_Server] | None = None
        self._size: dict[str, Any] = {}
        return self

    def _ask(self, request: dict[str, object] | None = None, points: Array | None = None) -> list[Array]:
        """Starts the model's process, unless it has one, and gives it the request."""
        with self._lock:
            server = self._server() if self._server else None
            if server is None or not server.close.alive or server.link.owner != os.getpid():
                server = _Server()
                self._size, _ = server.exchange({"model": str(self._path)})
                self._server = weakref.ref(server)
                weakref.finalize(self, _close, self._server)
                _servers.append(server)
            return server.exchange(request, points)[1] if request else []

    def _about(self) -> dict[str, Any]:
        if not self._size:
            self._ask()
        return self._size

    @property
    def inputs(self) -> int:
        return int(self._about()["network"]["inputs"])

    @property
    def outputs(self) -> int:
        return int(self._about()["outputs"])

    def __call__(self, points: ArrayLike) -> Array:
        """Returns the outputs at points of shape [..., inputs]: shape [...] for one output, and [..., outputs] for more.

        With one input, a vector is a list of points. evalgpu.predict does the same with a choice of
        device and precision, and counts the points outside the network's set.
        """
        x = as_floats(points, "points")
        if self.inputs == 1 and x.ndim < 2:
            x = x[..., None]
        if x.shape[-1:] != (self.inputs,):
            raise ValueError(f"the points must have the shape [points, {self.inputs}], and not {list(x.shape)}")
        (y,) = self._ask({"points": x.size // self.inputs}, x)
        return y.reshape(x.shape[:-1] if self.outputs == 1 else (*x.shape[:-1], self.outputs))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .safetensors or .onnx file, with the network's problem and guarantee."""
        from ._commands import commands

        commands()["convert"](self, Path(path))

    def to_torch(self) -> Any:
        """Returns a torch.nn.Sequential of Linear and ReLU layers in float64, with the same weights to the bit."""
        return _torch.sequential(self.inputs, self._ask({"weights": True}))

    def __repr__(self) -> str:
        sizes = {**self._about()["network"], "outputs": self.outputs}
        return "<evalgpu.Model " + ", ".join(f"{name}={sizes[name]}" for name in ("inputs", "outputs", "width", "depth", "nonzeros")) + ">"

    def __getstate__(self) -> tuple[str, dict[str, bytes]]:
        return self._path.name, {file.name: file.read_bytes() for file in _parts(self._path)}

    def __setstate__(self, state: tuple[str, dict[str, bytes]]) -> None:
        scratch = Scratch()
        for name, content in state[1].items():
            (scratch.path / name).write_bytes(content)
        self._adopt(scratch.path / state[0], scratch)
