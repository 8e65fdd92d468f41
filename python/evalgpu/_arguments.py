"""Python's values as the words of a command line."""

import datetime
import numbers
import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _torch
from ._files import Scratch, as_array, store, table_file
from ._model import Model
from ._result import Result


def model_in(value: object) -> Model | None:
    if isinstance(value, Result):
        value = getattr(value, "model", None)
        if not isinstance(value, Model):
            raise ValueError("this result holds no network; give the network that it was about")
    if _torch.is_module(value):
        return Model(value)
    return value if isinstance(value, Model) else None


class Arguments:
    """Writes arrays and networks to files, which last as long as it does.

    With an experiment's folder they go there, where a later call or a cluster finds them again.
    """

    def __init__(self, folder: Path | None) -> None:
        self.scratch = Scratch()
        self._models: list[Model] = []
        self._names: dict[str, str] = {}
        self._folder = folder

    def rename(self, text: str) -> str:
        """Calls the files by what the user gave."""
        for path, name in self._names.items():
            text = text.replace(path, name)
        return text

    def file(self, value: object) -> str:
        if isinstance(value, str | os.PathLike):
            return str(os.fspath(value))
        if model := model_in(value):
            self._models.append(model)
            path = model._path if self._folder is None else store(self._folder, model._path.read_bytes(), model._path.suffix)
        else:
            path = store(self._folder or self.scratch.path, *table_file(value))
        self._names[str(path)] = "<model>" if model else "<array>"
        return str(path)

    def positional(self, value: object) -> str:
        word = self.file(value)
        return os.path.join(os.curdir, word) if word.startswith("-") else word

    def flag(self, keyword: str, flag: dict[str, Any], value: Any) -> list[str]:
        return [f"--{flag['name']}={word}" for word in self._words(keyword, flag, value)]

    def _words(self, keyword: str, flag: dict[str, Any], value: Any) -> list[str]:
        if keyword == "on" and isinstance(value, list | tuple):
            raise ValueError('a list could be a box or points; write a box as on="[0,1]x[0,2]", and give points as a NumPy array')
        if keyword == "target" and isinstance(value, list | tuple):
            if not all(isinstance(item, str) for item in value):
                raise ValueError("a target for each output is a list of formulas; measure against callables one at a time, with output=")
            return ["(" + ", ".join(value) + ")"]
        if keyword in ("on", "target") and not isinstance(value, numbers.Real) or flag["takes"] in ("file", "table", "network"):
            return [self.file(value)]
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
