"""The commands as functions, made from the command's description of itself."""

import difflib
import functools
import inspect
import re
import sys
import textwrap
from pathlib import Path
from typing import Any

from . import _torch
from ._arguments import Arguments
from ._files import label_columns
from ._link import Array, Error, Link, error_of
from ._model import Model
from ._result import Figure, Result
from ._target import name_of, values_of

_PROGRESS = "show a bar for long work (default in a notebook or a terminal)"


class _UnknownKeyword(ValueError, TypeError):
    """Python's usual error for this, and the one that all bad input gives."""


class Command:
    """One of evalgpu's commands. Its flags are keyword arguments, and None leaves one out."""

    def __init__(self, description: dict[str, Any]) -> None:
        self.__name__: str = description["name"]
        self._flags: dict[str, Any] = dict(sorted(description["flags"].items(), key=lambda item: item[1]["order"]))
        helps = {keyword: flag["help"] for keyword, flag in self._flags.items()} | {"progress": _PROGRESS}
        self.__doc__ = description["help"] + ".\n\n" + "\n".join(
            textwrap.fill(f"{keyword}: {text}", 100, subsequent_indent="    ") for keyword, text in helps.items()
        )
        name = "_".join(re.findall("[a-z]+", description["takes"].lower()))
        self.__signature__ = inspect.Signature(
            ([inspect.Parameter(name, inspect.Parameter.VAR_POSITIONAL)] if name else [])
            + [inspect.Parameter(keyword, inspect.Parameter.KEYWORD_ONLY, default=None) for keyword in helps]
        )

    def __repr__(self) -> str:
        return f"<evalgpu.{self.__name__}>"

    def __call__(self, *args: Any, progress: bool | None = None, **keywords: Any) -> Result:
        for unknown in keywords.keys() - self._flags.keys():
            near = difflib.get_close_matches(unknown, self._flags, 1)
            raise _UnknownKeyword(f"{self.__name__}() has no keyword {unknown!r}" + (f"; did you mean {near[0]!r}?" if near else ""))
        given = {keyword: value for keyword, value in keywords.items() if value is not None}
        function = given.pop("target") if self._is_function(given.get("target"), args) else None
        if "labels" in self._flags and label_columns(given.get("data")):
            given.setdefault("labels", label_columns(given["data"]))
        if any(label_columns(arg) > 1 for arg in args):
            raise ValueError(f"{self.__name__}() takes one label for each point")
        has_folder = "out" in given and self._flags["out"]["takes"] == "folder"
        arguments = Arguments(Path(given["out"]).absolute() if has_folder else None)
        plot = given.pop("plot", self._draws_freely())
        if plot:
            given["plot"] = plot = arguments.scratch.path / "figure.png" if plot is True else Path(plot)
        for_sbatch: list[str] = []
        if isinstance(given.get("slurm"), list | tuple):
            for_sbatch, given["slurm"] = ["--", *given["slurm"]], True
        words = [self.__name__, *map(arguments.positional, args)]
        for keyword, value in given.items():
            words += arguments.flag(keyword, self._flags[keyword], value)

        made = arguments.scratch.path / "network.safetensors"
        reply, arrays = _run(words + for_sbatch, function, made, progress, arguments)
        model = Model.__new__(Model)._adopt(made, arguments) if reply.get("model") else None
        error = error_of(reply)
        if error and not (isinstance(error, Error) and reply.get("json")):
            raise error
        result = Result(reply, arrays, model, Figure(plot) if plot and plot.exists() else None)
        if isinstance(error, Error):
            error.result = result
            raise error
        return result

    def _is_function(self, target: object, args: tuple[Any, ...]) -> bool:
        """A network is a target by its weights only where it is measured against another, which can be proved."""
        is_network = isinstance(target, Model) or _torch.is_module(target)
        return callable(target) and not (is_network and self.__name__ == "eval" and args)

    def _draws_freely(self) -> bool:
        """An experiment's figure takes no new measurement."""
        return "plot" in self._flags and self._flags.get("out", {}).get("takes") == "folder" and self.__name__ != "eval"


def _run(words: list[str], function: Any, made: Path, progress: bool | None, arguments: Arguments) -> tuple[dict[str, Any], list[Array]]:
    """Runs the command, and meanwhile answers its requests for the function's values in this thread."""
    name = "" if function is None else name_of(function)
    if _torch.is_module(function):
        function = _torch.as_function(function)
    if progress is None:
        progress = "ipykernel" in sys.modules or sys.stderr is not None and sys.stderr.isatty()
    link = Link(arguments.rename)
    try:
        link.send({"args": words, "function": name, "model": str(made), "progress": progress})
        while True:
            message, arrays = link.receive()
            if "dimension" not in message:
                return message, arrays
            link.send(None, values_of(function, name, arrays[0].reshape(-1, message["dimension"])))
    finally:
        link.close(gently=True)


@functools.cache
def commands() -> dict[str, Command]:
    link = Link()
    try:
        link.send({})
        message, _ = link.receive()
    finally:
        link.close()
    return {description["name"]: Command(description) for description in message["commands"]}
