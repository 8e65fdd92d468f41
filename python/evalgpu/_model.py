"""A network as a Python object."""

import collections
import glob
import os
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _torch
from ._files import Scratch, as_floats, is_frame, write
from ._link import Array, Link, error_of


class _Server:
    """A child process that keeps a network compiled, so that a call costs one round trip."""

    def __init__(self, write_network: Callable[[Scratch], Path]) -> None:
        scratch = Scratch()
        path = str(write_network(scratch))
        self.link = Link(lambda text: text.replace(path, "<model>"))
        self.close = weakref.finalize(self, self.link.close)
        self.size, _ = self.exchange({"model": path})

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


def _read(path: Path) -> dict[str, bytes]:
    """Returns a network's file, and then the weights that a large ONNX model keeps beside it, by name."""
    try:
        return {part.name: part.read_bytes() for part in (path, *path.parent.glob(glob.escape(path.name) + "?data"))}
    except OSError as error:
        raise ValueError(f"cannot read the network: {error}") from None


class Model:
    """A ReLU network, from a .safetensors or .onnx file, a result that has one, or a piecewise linear torch.nn.Module.

    It keeps a copy, so later changes to the source do not reach it. inputs is a module's number of
    inputs, where that cannot be told from its layers. Every function takes a Model for a network.
    """

    _size: dict[str, Any]
    _server: weakref.ref[_Server] | None
    _guessed_inputs = False
    # The arrays that the network remembers as its set last as long as it does.
    _sets: tuple[Scratch, ...] = ()

    def __init__(self, source: Any, *, inputs: int | None = None) -> None:
        from ._result import Result

        if isinstance(source, Result):
            source = source._network()
        if isinstance(source, Model):
            self.__setstate__(source._files)
            self._guessed_inputs, self._sets = source._guessed_inputs, source._sets
        elif _torch.is_module(source):
            self.__setstate__({"module.onnx": _torch.export(source, inputs)})
            self._guessed_inputs = inputs is None
            try:
                self._ask()
            except ValueError as error:
                raise ValueError(_torch.name_layer(source, str(error).removeprefix("<model>: "))) from None
            _torch.refuse_difference(source, self, self.inputs)
        elif isinstance(source, str | os.PathLike):
            self.__setstate__(_read(Path(source)))
            try:
                self._ask()
            except ValueError as error:
                raise ValueError(str(error).replace("<model>", str(source))) from None
        else:
            raise ValueError(
                f"a network is a path, a Model, a result or a torch.nn.Module, and not a {type(source).__name__}; "
                "of a module's class or state_dict, make the module first"
            )

    def _write(self, scratch: Scratch) -> Path:
        """The files exist only while they are read, so a worker process that is killed leaves none."""
        for name, content in self._files.items():
            (scratch.path / name).write_bytes(content)
        return scratch.path / next(iter(self._files))

    def _advice(self) -> str:
        """Is for a message about the dimension."""
        if not self._guessed_inputs:
            return ""
        return f"; the module was taken to have {self.inputs} inputs, and evalgpu.Model(module, inputs=...) states their number"

    def _ask(self, request: dict[str, object] | None = None, points: Array | None = None) -> list[Array]:
        """Starts the model's process, unless it has one, and gives it the request."""
        with self._lock:
            server = self._server() if self._server else None
            if server is None or not server.close.alive or server.link.owner != os.getpid():
                server = _Server(self._write)
                self._size = server.size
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

        With one input, a vector is a list of points. A data frame is read by the names of its columns. evalgpu.predict
        does the same with a choice of device and precision, and counts the points outside the network's set.
        """
        if is_frame(points):
            outputs = self._command("predict", points).outputs
            return np.asarray(outputs[:, 0] if outputs.shape[1] == 1 else outputs)
        x = as_floats(points, "points")
        if self.inputs == 1 and x.ndim < 2:
            x = x[..., None]
        if x.shape[-1:] != (self.inputs,):
            raise ValueError(f"the points must have the shape [points, {self.inputs}], and not {list(x.shape)}{self._advice()}")
        (y,) = self._ask({"points": x.size // self.inputs}, x)
        return y.reshape(x.shape[:-1] if self.outputs == 1 else (*x.shape[:-1], self.outputs))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .safetensors or .onnx file, with the network's problem and guarantee. A model that came as ONNX stays as it came."""
        (name, content), *parts = self._files.items()
        if not parts and Path(name).suffix.lower() == Path(path).suffix.lower() == ".onnx":
            write(Path(path), content)
        else:
            self._command("convert", Path(path))

    def _command(self, name: str, argument: object) -> Any:
        from ._commands import commands

        return commands()[name](self, argument, progress=False)

    def to_torch(self) -> Any:
        """Returns a torch.nn.Sequential of Linear and ReLU layers in float64, with the same weights to the bit."""
        return _torch.sequential(self.inputs, self._ask({"weights": True}))

    def __repr__(self) -> str:
        sizes = {**self._about()["network"], "outputs": self.outputs}
        return "<evalgpu.Model " + ", ".join(f"{name}={sizes[name]}" for name in ("inputs", "outputs", "width", "depth", "nonzeros")) + ">"

    def __getstate__(self) -> dict[str, bytes]:
        return self._files

    def __setstate__(self, files: dict[str, bytes]) -> None:
        self._files = files
        self._lock = threading.Lock()
        self._server = None
        self._size = {}

    @classmethod
    def _made(cls, path: Path, sets: tuple[Scratch, ...]) -> "Model":
        """Takes a file that the command wrote, which needs no check."""
        model = cls.__new__(cls)
        model.__setstate__(_read(path))
        model._sets = sets
        return model
