"""PyTorch modules, to and from networks. PyTorch is imported only when one is at hand."""

import contextlib
import io
import re
import sys
import traceback
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ._files import as_floats
from ._link import Array

# As many float64 entries fill 2 GiB.
_MAX_DENSE = 1 << 28

# The points of the check, and of a trace whose batch is fixed. Neither is a likely width of a layer.
_ROWS = 37
_FIXED_ROWS = 29

_READS = {"__bool__", "__float__", "__int__", "__index__", "__array__", "data", "item", "tolist", "numpy", "equal", "allclose"}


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
    """Returns two points that the module takes. It does not say their dimension, so several are tried."""
    import torch

    first, *others = [p.shape[1] for p in module.parameters() if p.ndim > 1] or [1]
    sizes = [first, *sorted({*others, *range(2, 17)} - {1}), 1]  # one column may pass only by broadcasting
    failures = []
    for size in dict.fromkeys(sizes) if inputs is None else [inputs]:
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


def export(module: Any, inputs: int | None) -> bytes:
    """Returns the module as ONNX, step for step. The command decides whether it is piecewise linear."""
    import torch

    module = _uncompiled(module)
    with torch.random.fork_rng(devices=[]):
        return bytes(evaluated(module, lambda: _export(module, _example(module, inputs))))


def _uncompiled(module: Any) -> Any:
    return getattr(module, "_orig_mod", module)  # from inside torch.compile


def _export(module: Any, example: Any) -> bytes:
    from unittest import mock

    import torch

    read = _what_is_read(module, example)
    if branches := sorted(read & _READS):  # a trace would keep only the branch that it took
        raise ValueError(f"the module's forward reads a tensor's values in Python ({branches[0]}), so it is not one fixed network")
    free = {"x": {0: "points"}}
    if "__len__" in read:  # len(x) becomes a constant, which the import knows for the batch only if that is fixed
        example, free = example.new_zeros(_FIXED_ROWS, example.shape[1]), {}
    file = io.BytesIO()
    quiet = mock.patch.object(torch._C, "_jit_onnx_log", create=True)  # or a failure prints the whole graph
    with warnings.catch_warnings(), _exact_constants(), quiet:
        warnings.simplefilter("ignore")
        try:
            torch.onnx.export(
                module,
                (example,),
                file,
                dynamo=False,  # which takes milliseconds, where the other takes seconds
                do_constant_folding=False,  # which would round
                input_names=["x"],
                dynamic_axes=free,
            )
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            why = str(error).strip().split("\n")[0] or f"{type(error).__name__} in {place.name}"
            raise ValueError(f"PyTorch could not export the module to ONNX, through which it is read: {why}") from None
    return file.getvalue()


def refuse_difference(module: Any, network: Callable[[Array], Array], inputs: int) -> None:
    """Compares the two on a batch of another size than the trace's, which may have kept its own size or order.

    Their rounding differs, by as much as the module is ill-conditioned. So the tolerance is how far the
    module's outputs move when the result of each of its steps is disturbed by far more than rounding.
    """
    import torch

    module, random = _uncompiled(module), np.random.default_rng(0)
    x = torch.as_tensor(random.uniform(-0.5, 1, (_ROWS, inputs)) * np.geomspace(0.5, 16, _ROWS)[:, None], **_like(module))

    def disturbed(y: Any) -> Any:
        size = torch.finfo(y.dtype).eps ** (2 / 3)
        return y * torch.as_tensor(1 + size * random.uniform(-1, 1, tuple(y.shape)), dtype=y.dtype, device=y.device)

    class Disturbing(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(self, function: Any, _: Any, args: Any = (), keywords: Any = None) -> Any:
            y = function(*args, **(keywords or {}))
            is_new = torch.is_tensor(y) and y.is_floating_point() and y._base is None and not any(y is arg for arg in args)
            return disturbed(y) if is_new else y

    def outputs(points: Any, mode: Any = None) -> Array:
        with torch.random.fork_rng(devices=[]), mode or contextlib.nullcontext():
            y = evaluated(module, lambda: module(points))
        while not torch.is_tensor(y):
            y = next(iter(y.values() if isinstance(y, dict) else y))
        return as_floats(y, "the module's outputs").reshape(got.shape)

    got = network(as_floats(x, "points")).reshape(_ROWS, -1)
    advice = "so it is not one fixed network; its forward must treat each point alone, and count them by x.size(0), not len(x)"
    try:
        others = np.array([outputs(disturbed(x), Disturbing()) for _ in range(3)])
        want = outputs(x.clone())  # last, since a layer may keep the weights that it computes
    except (RuntimeError, IndexError, ValueError, AssertionError) as error:
        raise ValueError(f"the module fails on {_ROWS} points ({error}), {advice}") from error
    with np.errstate(invalid="ignore"):  # where the module overflows, nothing can be told
        gap, moved = abs(got - want).max(axis=0), abs(others - want).max(axis=(0, 1))
        if (gap > 4 * (moved + torch.finfo(x.dtype).eps * abs(want).max(axis=0))).any():
            raise ValueError(f"on {_ROWS} points the module differs by {gap.max():.3g} from the network that it exports, {advice}")


def _what_is_read(module: Any, example: Any) -> set[str]:
    """Returns the names of the functions called on what depends on the input, which a tensor's subclass marks."""
    import torch

    names: set[str] = set()

    class Marked(torch.Tensor):  # type: ignore[misc]
        @classmethod
        def __torch_function__(cls, function: Any, *more: Any, **keywords: Any) -> Any:
            names.add("data" if function == torch.Tensor.data.__get__ else getattr(function, "__name__", ""))
            return super().__torch_function__(function, *more, **keywords)

    module(example.clone().as_subclass(Marked))
    return names


def _exact_constants() -> Any:
    """ONNX rounds an operator's attributes to float32. This mode writes those of a float64 module as tensors."""
    import torch
    from torch.nn import functional

    def leaky_relu(input: Any, negative_slope: float = 0.01, inplace: bool = False) -> Any:
        y = functional.prelu(input, torch.tensor([negative_slope], dtype=input.dtype, device=input.device))
        return input.copy_(y) if inplace else y

    def hardsigmoid(input: Any, inplace: bool = False) -> Any:
        y = (input + 3).clamp(0, 6) / 6
        return input.copy_(y) if inplace else y

    def batch_norm(input: Any, mean: Any, variance: Any, *, eps: float, weight: Any, bias: Any, training: bool, momentum: float) -> Any:
        return torch.batch_norm(input, weight, bias, mean, variance if training else variance + eps, training, momentum, eps * training, False)

    exact: dict[Any, Any] = {functional.leaky_relu: leaky_relu, functional.leaky_relu_: partial(leaky_relu, inplace=True)}
    exact |= {functional.hardsigmoid: hardsigmoid, functional.batch_norm: batch_norm}

    class Mode(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(self, function: Any, _: Any, args: Any = (), keywords: Any = None) -> Any:
            if function in exact and args[0].dtype == torch.float64:
                function = exact[function]
            return function(*args, **(keywords or {}))

    return Mode()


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
