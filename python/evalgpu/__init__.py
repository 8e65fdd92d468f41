"""Build the ReLU networks of approximation theorems, run them, and measure their error.

Each command of evalgpu is a function here, its flags are keyword arguments, and its JSON keys are
attributes of the result. dir(evalgpu) lists the functions, and help() gives each one's keywords.

    built = evalgpu.construct(target=lambda x: np.sin(7 * x[:, 0]), on="[0,1]", N=8, L=4)
    built.model(points)
"""

from typing import TYPE_CHECKING

from . import _commands
from ._commands import Command, commands
from ._link import Error
from ._model import Model
from ._result import Figure, Record, Result

__all__ = ["Command", "Error", "Figure", "Model", "Record", "Result"]

__version__: str = _commands.describe()["version"].removeprefix("v")

globals().update(commands())

if TYPE_CHECKING:

    def __getattr__(name: str) -> Command:
        return commands()[name]
