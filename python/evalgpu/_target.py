"""A callable as the target."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._files import as_array, as_floats
from ._link import Array

SEVERAL_OUTPUTS = "for a function with several outputs, give a table of its values, as in data=(x, f(x))"


def name_of(function: object) -> str:
    """Returns the same name in every process, since an experiment's folder records it."""
    return "the function " + getattr(function, "__name__", type(function).__name__)


def values_of(function: Callable[[Array], Any], name: str, x: Array) -> Array:
    """Calls the function, whose own exceptions pass through. The command looks for values that are not finite."""
    returned = function(x.copy())
    where = f"for points of shape {list(x.shape)}, starting at x = {tuple(x[0].tolist())}"
    try:
        y = as_array(returned)
    except ValueError as error:
        raise ValueError(f"{name} returned no array {where}: {error}") from None
    if returned is None or y.shape not in ((len(x),), (len(x), 1)):
        got = "None" if returned is None else f"the shape {list(y.shape)}"
        several = f"; {SEVERAL_OUTPUTS}" if y.ndim == 2 and len(x) in y.shape else ""
        raise ValueError(f"{name} returned {got} {where}; it must return one value for each row, as x[:, 0] ** 2 does{several}")
    y = y.reshape(-1)
    if y.dtype.kind == "c":
        i = int(np.argmax(y.imag != 0))
        raise ValueError(f"{name} returned the complex number {y[i]} at x = {tuple(x[i].tolist())}; return its .real, its .imag or its abs()")
    return as_floats(y, f"the values of {name} {where}")
