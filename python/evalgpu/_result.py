"""What a command gave: its JSON as attributes, its text as the repr, and its figure."""

import base64
import html
import mimetypes
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ._files import write
from ._link import Array
from ._model import Model


class Record(dict[str, Any]):
    """A JSON object, whose keys are attributes too. Those that a dict has itself, such as values, yield to the keys."""

    def __getattribute__(self, name: str) -> Any:
        return self[name] if name in self else super().__getattribute__(name)

    def __dir__(self) -> list[str]:
        return [*self, *super().__dir__()]

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def _as_point(value: Any) -> Any:
    """JSON writes 1.0 as 1."""
    return [float(item) if isinstance(item, int) else item for item in value] if isinstance(value, list) else value


def _wrap(value: Any) -> Any:
    if isinstance(value, dict):
        return Record({key: _wrap(_as_point(item) if key == "at" else item) for key, item in value.items()})
    return [_wrap(item) for item in value] if isinstance(value, list) else value


class Figure:
    """A picture that the command drew. It shows in a notebook."""

    def __init__(self, path: Path, others: Path) -> None:
        """The folder others has it in the other formats."""
        self.content, self.suffix = path.read_bytes(), path.suffix.lower()
        self._formats = {file.suffix: file.read_bytes() for file in others.glob("figure.*") if file != path} | {self.suffix: self.content}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .png, .svg or .pdf file."""
        content = self._formats.get(Path(path).suffix.lower())
        if content is None:
            raise ValueError(f"a figure's file ends in {' or '.join(sorted(self._formats))}, and {os.fspath(path)} does not")
        write(Path(path), content)

    def _bundle(self) -> tuple[str, str]:
        return mimetypes.types_map[self.suffix], base64.b64encode(self.content).decode()

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        kind, encoded = self._bundle()
        return {kind: self.content.decode() if self.suffix == ".svg" else encoded}

    def __repr__(self) -> str:
        return f"<evalgpu.Figure, {len(self.content):,} bytes of {self.suffix}>"


class Result:
    """A command's result. Its attributes are the keys of the command's JSON, which json holds as plain data.

    figure is the picture, or None. model is the network, after a call that made one.
    """

    def __init__(self, reply: dict[str, Any], arrays: list[Array], model: Model | None, figure: Figure | None) -> None:
        self.json: dict[str, Any] = reply.get("json", {})
        self.text: str = reply["text"].rstrip("\n")
        self.figure = figure
        self._fields = _wrap(self.json)
        if model is not None:
            self._fields["model"] = model
        if arrays:
            self._fields["outputs"] = arrays[0].reshape(self.json["run"]["points"], reply["columns"])

    def __getattr__(self, name: str) -> Any:
        fields = vars(self).get("_fields", {})
        if name not in fields:
            raise AttributeError(f"this result has no {name!r}; it has {', '.join(fields)}")
        return fields[name]

    def _network(self) -> Model:
        model = self._fields.get("model")
        if not isinstance(model, Model):
            raise ValueError("this result holds no network; give the network that it was about")
        return model

    def __dir__(self) -> list[str]:
        return [*self._fields, *super().__dir__()]

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str | None:
        if self.figure is None or self.figure.suffix == ".pdf":
            return None
        return '<pre>{}</pre><img style="max-width:100%" src="data:{};base64,{}">'.format(html.escape(self.text), *self.figure._bundle())

    def to_pandas(self, key: str | None = None) -> Any:
        """Returns a data frame, with nested keys as columns such as sup.lower.

        It has a row for each item of the list named key. By default that is rows, or else the first
        list of objects. The result for a single network is one row, and that of predict has the outputs.
        """
        import pandas

        if key is None and isinstance(outputs := self._fields.get("outputs"), np.ndarray):
            return pandas.DataFrame(outputs, columns=[f"output{i + 1}" for i in range(outputs.shape[1])])
        lists = [name for name, value in self.json.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
        if key is None and "sup" not in self.json:
            key = "rows" if "rows" in self.json else next(iter(lists), None)
        if key is not None and not isinstance(self.json.get(key), list):
            raise ValueError(f"this result has no list {key!r}; it has {', '.join(lists) or 'none'}")
        return pandas.json_normalize(self.json if key is None else self.json[key])
