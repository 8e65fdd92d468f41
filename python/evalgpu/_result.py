"""What a command gave: its JSON as attributes, its text as the repr, and its figure."""

import base64
import html
import mimetypes
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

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


def _wrap(value: Any) -> Any:
    if isinstance(value, dict):
        return Record({key: _wrap(item) for key, item in value.items()})
    return [_wrap(item) for item in value] if isinstance(value, list) else value


class Figure:
    """A picture that the command drew. It shows in a notebook."""

    def __init__(self, path: Path) -> None:
        self.content, self.suffix = path.read_bytes(), path.suffix.lower()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it in the format that it was drawn in."""
        if Path(path).suffix.lower() != self.suffix:
            raise ValueError(f"the figure is a {self.suffix} file; for another format, give the call plot={os.fspath(path)!r}")
        Path(path).write_bytes(self.content)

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
        list of objects. The result for a single network is one row.
        """
        import pandas

        lists = [name for name, value in self.json.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
        if key is None and "sup" not in self.json:
            key = "rows" if "rows" in self.json else next(iter(lists), None)
        if key is not None and not isinstance(self.json.get(key), list):
            raise ValueError(f"this result has no list {key!r}; it has {', '.join(lists) or 'none'}")
        return pandas.json_normalize(self.json if key is None else self.json[key])
