"""Private files, in which arrays and networks reach the command."""

import csv
import hashlib
import io
import os
import re
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from ._link import Array


class Scratch:
    """A folder that only this user can read, and that lasts as long as the object."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="evalgpu-"))
        weakref.finalize(self, _remove, self.path, os.getpid())


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(path, ignore_errors=True)


def store(folder: Path, content: bytes, suffix: str) -> Path:
    """Names a file by its content, so that an experiment that is given the same again resumes."""
    path = folder / f".{hashlib.sha256(content).hexdigest()[:16]}{suffix}"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        write(path, content)
    return path


def write(path: Path, content: bytes) -> None:
    """Writes a file whole or not at all, and through a symbolic link."""
    path = path.resolve()
    partial = path.with_name(f"{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def as_array(value: Any) -> np.ndarray[Any, Any]:
    """Takes a tensor too, and turns a masked entry into NaN, which is refused later."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.double() if value.is_floating_point() else value  # NumPy has no bfloat16
    return np.ma.filled(value.astype(float), np.nan) if np.ma.is_masked(value) else np.asarray(value)


def as_floats(value: Any, what: str) -> Array:
    array = as_array(value)
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{what} must be real numbers, and not {array.dtype}")
    try:
        return np.asarray(array, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must be real numbers: {error}") from None


def is_frame(value: Any) -> bool:
    """Says whether the columns have names, which the command goes by. A row of a frame would lose its names, and is refused."""
    if getattr(value, "ndim", 0) == 1 and hasattr(value, "keys") and all(isinstance(key, str) for key in value.keys()):  # noqa: SIM118
        raise ValueError("a series with named entries could be a row or a column; give a frame, such as frame.iloc[[0]] or series.to_frame()")
    return any(isinstance(name, str) for name in getattr(value, "columns", ()))


def as_pair(value: object) -> tuple[Any, Array] | None:
    """Returns the points of a tuple of two, and its labels with a row for each. Two numbers are a point, and no pair."""
    if not (isinstance(value, tuple) and len(value) == 2):
        return None
    points, labels = value[0] if hasattr(value[0], "columns") else as_floats(value[0], "points"), as_floats(value[1], "labels")
    if not points.shape and not labels.shape:
        return None
    if points.shape[:1] != labels.shape[:1] or not labels.size:
        raise ValueError(f"a tuple of two is (points, labels), with a row for each point; these have the shapes {points.shape} and {labels.shape}")
    return points, labels.reshape(len(labels), -1)


def table_file(value: Any) -> tuple[bytes, str]:
    """Returns the content and the suffix for an array, a data frame, or a pair of points and labels."""
    pair = as_pair(value)
    points, labels = pair or (value, None)
    if is_frame(points):
        columns = _columns(points)
        if labels is not None:
            columns += zip(_label_names(value[1], labels.shape[1]), labels.T, strict=True)
        return _named(columns)
    array = as_floats(points, "points")
    return _npy(array if labels is None else np.column_stack([array.reshape(len(array), -1), labels]))


def _npy(array: Any) -> tuple[bytes, str]:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue(), ".npy"


def _columns(frame: Any) -> list[tuple[Any, Any]]:
    if len(set(frame.columns)) < len(frame.columns):
        raise ValueError(f"the frame's columns must have different names, and are {list(frame.columns)}")
    return [(name, as_array(frame[name])) for name in frame.columns]


def _label_names(labels: Any, count: int) -> list[Any]:
    names = getattr(labels, "columns", [getattr(labels, "name", None)])
    return list(names) if any(isinstance(name, str) for name in names) else [f"label{i + 1}" for i in range(count)]


def _named(columns: list[tuple[Any, Any]]) -> tuple[bytes, str]:
    """Writes a structured array where the command reads one, since CSV takes ten times as long."""
    names = [str(name) for name, _ in columns]
    arrays = [cells.astype(float if cells.dtype.kind in "biuf" else str) for _, cells in columns]
    if len(set(names)) == len(names) and all(re.fullmatch(r"\w+", name, re.A) for name in names) and all(a.dtype == float for a in arrays):
        return _npy(np.rec.fromarrays(arrays, dtype=[(name, float) for name in names]))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(names)
    writer.writerows(zip(*(array.tolist() for array in arrays), strict=True))
    return text.getvalue().encode(), ".csv"
