"""The commands as functions, made from the command's description of itself."""

import difflib
import functools
import inspect
import os
import re
import sys
import textwrap
from pathlib import Path
from typing import Any

from . import _torch
from ._arguments import Arguments
from ._link import Array, Error, Link, error_of
from ._model import Model
from ._result import Figure, Result
from ._target import name_of, values_of

_PROGRESS = "show a bar for long work (default in a notebook or a terminal)"

# What Python takes beyond the command line, by keyword, or else by what the command calls the value.
_ALSO = {
    "target": "or a callable from an array [points, dimension] to a value for each point",
    "on": "or an array or a data frame of points",
    "data": "or an array, a data frame, or a pair (points, labels)",
    "plot": "True draws it for result.figure alone",
    "slurm": "a list gives the arguments for sbatch",
    "below": "result.verdict is proved, refuted or unknown",
    "network": "a path, a Model, a result or a torch.nn.Module",
    "duration": "in seconds, as a timedelta, or as text such as '5m'",
}


class Command:
    """One of evalgpu's commands. Its flags are keyword arguments, and None leaves one out."""

    def __init__(self, description: dict[str, Any]) -> None:
        self.__name__: str = description["name"]
        self._flags: dict[str, Any] = dict(sorted(description["flags"].items(), key=lambda item: item[1]["order"]))
        helps = {keyword: _help(keyword, flag) for keyword, flag in self._flags.items()} | {"progress": _PROGRESS}
        self.__doc__ = description["help"] + ".\n\n" + "\n".join(
            textwrap.fill(f"{keyword}: {text}", 100, subsequent_indent="    ") for keyword, text in helps.items()
        )
        name = self._takes = "_".join(re.findall("[a-z]+", description["takes"].lower()))
        self.__signature__ = inspect.Signature(
            ([inspect.Parameter(name, inspect.Parameter.VAR_POSITIONAL)] if name else [])
            + [inspect.Parameter(keyword, inspect.Parameter.KEYWORD_ONLY, default=None) for keyword in helps]
        )

    def __repr__(self) -> str:
        return f"<evalgpu.{self.__name__}>"

    def __call__(self, *args: Any, progress: bool | None = None, **keywords: Any) -> Result:
        for unknown in keywords.keys() - self._flags.keys():
            by_lower_case = {keyword.lower(): keyword for keyword in self._flags}
            near = [by_lower_case[match] for match in difflib.get_close_matches(unknown.lower(), by_lower_case, 1)]
            raise TypeError(f"{self.__name__}() has no keyword {unknown!r}" + (f"; did you mean {near[0]!r}?" if near else ""))
        self._check_arguments(args, keywords)
        given = {keyword: value for keyword, value in keywords.items() if value is not None}
        function = given.pop("target") if self._is_function(given.get("target"), args) else None
        if _torch.is_module(given.get("target")):
            given["target"] = _as_network(given["target"])
        has_folder = "out" in given and self._flags["out"]["takes"] == "folder"
        arguments = Arguments(Path(given["out"]).absolute() if has_folder else None)
        plot = given.pop("plot", self._draws_freely())
        if plot:
            given["plot"] = plot = arguments.scratch.path / "figure.png" if plot is True else Path(plot)
        for_sbatch: list[str] = []
        if isinstance(given.get("slurm"), list | tuple):
            for_sbatch, given["slurm"] = ["--", *given["slurm"]], True
        words = [self.__name__, *(arguments.positional(arg, self._takes) for arg in args)]
        for keyword, value in given.items():
            words += arguments.flag(keyword, self._flags[keyword], value)
        if arguments.labels and "labels" in self._flags and "labels" not in given:
            words.append(f"--labels={arguments.labels}")

        reply, arrays = _run(words + for_sbatch, function, progress, arguments)
        model = Model._made(arguments.scratch.path / "network.safetensors", arguments.sets) if reply.get("model") else None
        if re.search(r"\binputs?\b|dimension|coordinate", reply.get("error", "")):
            reply["error"] += "".join(given_model._advice() for given_model in arguments.models)
        error = error_of(reply)
        if error and not (isinstance(error, Error) and reply.get("json")):
            raise error
        result = Result(reply, arrays, model, Figure(plot, arguments.scratch.path) if plot and plot.exists() else None)
        if isinstance(error, Error):
            error.result = result
            raise error
        return result

    def _check_arguments(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        """Names the way out of the usual slips, which the command would answer in terms of files."""
        is_formula = args and isinstance(args[0], str) and not Path(args[0]).suffix[1:].isalpha() and not os.path.exists(args[0])
        if args and "target" in self._flags and (not self._takes or is_formula and "target" not in keywords):
            what = "only keywords" if not self._takes else f"a network first, and there is no file {args[0]!r}"
            raise ValueError(f"{self.__name__}() takes {what}; give a formula or a function as target=")
        if self._takes == "table" and len(args) == 2:
            raise ValueError(f"{self.__name__}() takes one table; give a pair, as in {self.__name__}((points, labels))")

    def _is_function(self, target: object, args: tuple[Any, ...]) -> bool:
        """A network is a target by its weights only where it is measured against another, which can be proved."""
        is_network = isinstance(target, Model) or _torch.is_module(target)
        return callable(target) and not (is_network and self.__name__ == "eval" and args)

    def _draws_freely(self) -> bool:
        """An experiment's figure takes no new measurement."""
        return "plot" in self._flags and self._flags.get("out", {}).get("takes") == "folder" and self.__name__ != "eval"


def _help(keyword: str, flag: dict[str, Any]) -> str:
    return "; ".join(filter(None, [flag["help"], _ALSO.get(keyword) or _ALSO.get(flag["takes"])]))


def _as_network(target: Any) -> Model:
    try:
        return Model(target)
    except ValueError as error:
        advice = "to measure against its values alone, give a function, as in target=lambda x: module(torch.as_tensor(x).float())"
        raise ValueError(f"{error}; {advice}") from None


def _run(words: list[str], function: Any, progress: bool | None, arguments: Arguments) -> tuple[dict[str, Any], list[Array]]:
    """Runs the command, and meanwhile answers its requests for the function's values in this thread."""
    name = "" if function is None else name_of(function)
    if _torch.is_module(function):
        function = _torch.as_function(function)
    if progress is None:
        progress = "ipykernel" in sys.modules or sys.stderr is not None and sys.stderr.isatty()
    link = Link(arguments.rename)
    try:
        link.send({"args": words, "function": name, "folder": str(arguments.scratch.path), "labels": arguments.labels, "progress": progress})
        while True:
            message, arrays = link.receive()
            if "dimension" not in message:
                return message, arrays
            link.send(None, values_of(function, name, arrays[0].reshape(-1, message["dimension"])))
    finally:
        link.close(gently=True)


@functools.cache
def describe() -> dict[str, Any]:
    link = Link()
    try:
        link.send({})
        return link.receive()[0]
    finally:
        link.close()


@functools.cache
def commands() -> dict[str, Command]:
    return {description["name"]: Command(description) for description in describe()["commands"]}
