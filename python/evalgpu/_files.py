"""Private files, in which arrays and networks reach the command."""

import hashlib
import io
import math
import os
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
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(content)
        partial.replace(path)
    return path


def as_array(value: Any) -> np.ndarray[Any, Any]:
    """Takes a tensor too, and turns a masked entry into NaN, which is refused later."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
    return np.ma.filled(value.astype(float), np.nan) if np.ma.is_masked(value) else np.asarray(value)


def as_floats(value: Any, what: str) -> Array:
    array = as_array(value)
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{what} must be real numbers, and not {array.dtype}")
    try:
        return np.asarray(array, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must be real numbers: {error}") from None


def label_columns(value: object) -> int:
    """Counts the columns of labels in a pair of arrays, and is 0 for anything else."""
    if isinstance(value, tuple) and len(value) == 2 and all(getattr(part, "shape", None) for part in value):
        return math.prod(value[1].shape[1:])
    return 0


def table_file(value: Any) -> tuple[bytes, str]:
    """Returns the content and the suffix for an array, a data frame, or a pair of points and labels."""
    if hasattr(value, "columns") and all(isinstance(name, str) for name in value.columns):
        wide = value.astype({name: float for name, dtype in value.dtypes.items() if dtype.kind in "fb"})
        return wide.to_csv(index=False).encode(), ".csv"
    if label_columns(value):
        if len(value[0]) != len(value[1]):
            raise ValueError(f"there are {len(value[0])} points and {len(value[1])} labels")
        value = np.column_stack([as_floats(part, "points and labels") for part in value])
    file = io.BytesIO()
    np.save(file, as_floats(value, "points"))
    return file.getvalue(), ".npy"
