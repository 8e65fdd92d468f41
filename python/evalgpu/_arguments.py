"""Python's values as the words of a command line."""

import datetime
import numbers
import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from . import _torch
from ._files import Scratch, as_array, as_pair, store, table_file
from ._model import Model
from ._result import Result
from ._target import SEVERAL_OUTPUTS


class Arguments:
    """Writes arrays and networks to files, which last as long as it does.

    With an experiment's folder they go there, where a later call or a cluster finds them again.
    """

    def __init__(self, folder: Path | None) -> None:
        self.scratch = Scratch()
        self.models: list[Model] = []
        self.sets: tuple[Scratch, ...] = ()  # of the points that a network made by this call may remember
        self.labels = 0  # their number in a pair
        self._scratches: list[Scratch] = []
        self._model_paths: list[Path] = []
        self._folder = folder

    def rename(self, text: str) -> str:
        """Hides the files of models. The command knows those of arrays by their names."""
        for path in self._model_paths:
            text = text.replace(str(path), "<model>")
        return text

    def file(self, value: object, takes: str) -> str:
        """takes is what the command calls the value."""
        if isinstance(value, str | os.PathLike):
            return str(os.fspath(value))
        if "folder" in takes:
            raise ValueError("an experiment is given by its folder; run it with out=, and give that path")
        if isinstance(value, Model | Result | dict | type) or _torch.is_module(value):
            return str(self._network(value if isinstance(value, Model) else Model(value)))
        if callable(value):
            raise ValueError("a function is neither a network nor an array; give it as target=")
        if pair := as_pair(value):
            if takes not in ("table", "data"):
                raise ValueError("a tuple of two is (points, labels), and no labels are taken here; give the points as one array")
            self.labels = pair[1].shape[1]
        scratch = self.scratch
        if takes == "on":
            scratch = Scratch()
            self.sets += (scratch,)
        return str(store(self._folder or scratch.path, *table_file(value)))

    def _network(self, model: Model) -> Path:
        self._scratches.append(Scratch())
        path = model._write(self._scratches[-1])
        if self._folder:
            path = store(self._folder, path.read_bytes(), path.suffix)
        self.models.append(model)
        self.sets += model._sets
        self._model_paths.append(path)
        return path

    def positional(self, value: object, takes: str) -> str:
        word = self.file(value, takes)
        return os.path.join(os.curdir, word) if word.startswith("-") else word

    def flag(self, keyword: str, flag: dict[str, Any], value: Any) -> list[str]:
        return [f"--{flag['name']}={word}" for word in self._words(keyword, flag, value)]

    def _words(self, keyword: str, flag: dict[str, Any], value: Any) -> list[str]:
        if keyword == "on" and isinstance(value, list | tuple):
            raise ValueError('a list could be a box or points; write a box as on="[0,1]x[0,2]", and give points as a NumPy array')
        if keyword == "target" and isinstance(value, list | tuple):
            if not all(isinstance(item, str) for item in value):
                raise ValueError(f"a target for each output is a list of formulas; {SEVERAL_OUTPUTS}")
            return ["(" + ", ".join(value) + ")"]
        if keyword in ("on", "target") and not isinstance(value, numbers.Real) or flag["takes"] in ("file", "table", "network"):
            return [self.file(value, keyword)]
        if flag["takes"] == "duration" and not isinstance(value, str):
            seconds = value.total_seconds() if isinstance(value, datetime.timedelta) else value
            return [f"{seconds:.9f}s" if isinstance(seconds, numbers.Real) else str(seconds)]
        if flag["takes"] == "command" and isinstance(value, list | tuple):
            return [shlex.join(map(os.fspath, value))]
        if flag["repeats"] and _is_list(value) and not all(isinstance(item, numbers.Real) for item in value):
            return [_text(keyword, item) for item in value]
        return [_text(keyword, value)]


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | dict) and getattr(value, "ndim", 1) > 0


def _text(keyword: str, value: Any) -> str:
    if isinstance(value, np.dtype) or isinstance(value, type) and issubclass(value, np.floating):
        return np.dtype(value).name
    if type(value).__module__ == "torch" and type(value).__name__ in ("device", "dtype"):
        return str(value).removeprefix("torch.")
    if hasattr(value, "__array__"):
        value = as_array(value).tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, str | int | float | os.PathLike):
        return str(value)
    if _is_list(value) and (items := list(value)):
        return ",".join(_text(keyword, item) for item in items)
    raise ValueError(f"{keyword}= cannot take {value!r}")
