"""PyTorch modules, to and from networks. PyTorch is imported only when one is at hand."""

import re
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._link import Array

# As many float64 entries fill 2 GiB.
_MAX_DENSE = 1 << 28


def is_module(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def _like(module: Any) -> dict[str, Any]:
    """Returns the type and the device of the module's numbers."""
    for tensor in (*module.parameters(), *module.buffers()):
        if tensor.is_floating_point():
            return {"dtype": tensor.dtype, "device": tensor.device}
    return {"dtype": sys.modules["torch"].float64}


def evaluated(module: Any, work: Callable[[], Any]) -> Any:
    """Does work with the module in evaluation mode, and then puts each layer's mode back."""
    import torch

    modes = {layer: layer.training for layer in module.modules()}
    try:
        module.eval()
        with torch.no_grad():
            return work()
    finally:
        for layer, mode in modes.items():
            layer.training = mode


def as_function(module: Any) -> Callable[[Array], Any]:
    import torch

    return lambda x: evaluated(module, lambda: module(torch.as_tensor(x, **_like(module))))


def _example(module: Any, inputs: int | None) -> Any:
    """Returns two points that the module takes. It does not say their dimension, so its layers' are tried first."""
    import torch

    sizes = [p.shape[1] for p in module.parameters() if p.ndim > 1]
    failures = []
    for size in dict.fromkeys([*sizes, *range(1, 17)]) if inputs is None else [inputs]:
        points = torch.zeros(2, size, **_like(module))
        try:
            module(points)
        except (RuntimeError, IndexError, ValueError, AssertionError) as error:
            failures.append(error)
        else:
            return points
    raise ValueError(
        f"the module takes no tensor of shape [points, dimension] that was tried ({failures[0]}); "
        "state the dimension with evalgpu.Model(module, inputs=...)"
    ) from failures[0]


def export(module: Any, inputs: int | None, path: Path) -> None:
    """Writes the module as ONNX, step for step. The command decides whether it is piecewise linear."""
    evaluated(module, lambda: _export(module, _example(module, inputs), path))


def _export(module: Any, example: Any, path: Path) -> None:
    import torch

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            torch.onnx.export(
                module,
                (example,),
                str(path),
                dynamo=False,  # which takes milliseconds, where the other takes seconds
                do_constant_folding=False,  # which would round
                input_names=["x"],
                dynamic_axes={"x": {0: "points"}},
            )
        except torch.onnx.errors.UnsupportedOperatorError as error:
            raise ValueError(f"the module is not a piecewise linear network: {error}") from None
    if any(issubclass(warning.category, torch.jit.TracerWarning) for warning in caught):
        try:  # a trace keeps only the branch that it took, and this fails if that depends on the values
            torch.export.export(module, (example,))
        except Exception as error:
            raise ValueError("the module's forward reads the values of a tensor in Python, so it is not one fixed network") from error


def name_layer(module: Any, message: str) -> str:
    """Adds the layer to a refusal that names an ONNX node, such as "/body/body.1/Tanh"."""
    node = re.search(r'node "/([^"]*)/[^"/]*"', message)
    if node:
        wanted = re.sub(r"_\d+$", "", node[1])
        for name, layer in module.named_modules():
            if name and _scope(name) in (node[1], wanted):
                return f"the module's layer {name} ({type(layer).__name__}) cannot be read: {message}"
    return f"the module cannot be read: {message}"


def _scope(name: str) -> str:
    """Spells a layer as the exporter does, where a numbered layer repeats its container's name."""
    scopes: list[str] = []
    for part in name.split("."):
        scopes.append(f"{scopes[-1]}.{part}" if part.isdigit() and scopes else part)
    return "/".join(scopes)


def sequential(inputs: int, arrays: list[Array]) -> Any:
    """Takes four arrays for each layer: the rows, the columns and the values of its nonzeros, and its biases."""
    import torch

    widths = [inputs, *map(len, arrays[3::4])]
    entries = sum(a * b for a, b in zip(widths, widths[1:], strict=False))
    if entries > _MAX_DENSE:
        raise ValueError(f"as dense layers the network has {entries:,} weights, more than {_MAX_DENSE:,}; call the model itself, or save it as .onnx")
    layers = []
    for i in range(len(widths) - 1):
        rows, columns, values, biases = map(torch.from_numpy, arrays[4 * i : 4 * i + 4])
        linear = torch.nn.utils.skip_init(torch.nn.Linear, widths[i], widths[i + 1], dtype=torch.float64)
        linear.weight.data.zero_()[rows.long(), columns.long()] = values
        linear.bias.data.copy_(biases)
        layers += [linear, torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])
