"""Models as PyTorch's users write them, exported by each exporter that is installed."""

import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import safetensors.torch
import torch
from torch import nn

DYNAMO = [False, True] if importlib.util.find_spec("onnxscript") else [False]


class Model(nn.Module):  # type: ignore[misc,unused-ignore]
    """A function of some layers and the inputs."""

    def __init__(self, function: Callable[..., Any], *layers: nn.Module) -> None:
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, x: torch.Tensor, t: torch.Tensor | None = None) -> Any:
        return self.function(*self.layers, x) if t is None else self.function(*self.layers, x, t)


def around(activation: Callable[..., Any]) -> nn.Module:
    return Model(lambda f, g, x: g(activation(8 * f(x))), nn.Linear(3, 8), nn.Linear(8, 2))


def mlp(activation: nn.Module, inputs: int = 3, outputs: int = 2) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 8), activation, nn.Linear(8, outputs))


def residual() -> nn.Module:
    blocks = [Model(lambda f, x: x + f(x), mlp(nn.ReLU(), 8, 8)) for _ in range(3)]
    return nn.Sequential(nn.Linear(3, 8), *blocks, nn.Linear(8, 1))


def models() -> dict[str, tuple[nn.Module, list[tuple[int, ...]]]]:
    """Each model, with the shapes of a point's inputs."""
    slopes = nn.PReLU(8)
    nn.init.normal_(slopes.weight)
    normed = nn.utils.parametrizations.weight_norm(nn.Linear(3, 8))
    of_three = {
        "normalized": nn.Sequential(nn.Linear(3, 8), nn.ReLU(), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 1)),
        "residual": residual(),
        "leaky": mlp(nn.LeakyReLU(0.1)),
        "prelu": mlp(slopes),
        "relu6": around(nn.functional.relu6),
        "hardsigmoid": around(nn.functional.hardsigmoid),
        "clamp": around(lambda h: h.clamp(-0.5, 2.0).clamp(min=-0.25).clamp(max=1.5)),
        "abs": around(torch.abs),
        "maximum": Model(lambda f, g, x: torch.maximum(f(x), g(x)).minimum(x[:, :2]), mlp(nn.ReLU()), nn.Linear(3, 2)),
        "columns": Model(lambda f, x: f(torch.cat([x[:, 2:], -x[:, :1], x.flip(1)], 1)), mlp(nn.ReLU(), 5)),
        "chunks": Model(lambda f, x: torch.max(*f(x).chunk(2, 1)).amax(1) + x.mean(1) - x.sum(-1), nn.Linear(3, 6)),
        "ensemble": Model(lambda f, g, x: torch.stack([f(x), g(x)]).mean(0), mlp(nn.ReLU()), mlp(nn.PReLU())),
        "hinges": Model(lambda f, x: f((x[:, :1] - torch.tensor([-1, 0, 0.5, 1])).relu()), nn.Linear(4, 1)),
        "weight_norm": nn.Sequential(normed, nn.ReLU(), nn.Linear(8, 1)),
    }
    convolved = nn.Sequential(nn.Conv2d(2, 4, 3), nn.ReLU(), nn.Conv2d(4, 3, 1), nn.Flatten(), nn.ReLU())
    viewed = Model(lambda f, x: 1 - 2 * f(((x - 0.5) / 0.3).transpose(1, 2).reshape(x.size(0), -1)), mlp(nn.ReLU(), 6))
    return {
        **{name: (model, [(3,)]) for name, model in of_three.items()},
        "convolved": (convolved, [(2, 3, 3)]),
        "viewed": (viewed, [(2, 3)]),
        "set": (Model(lambda f, x: f(x).sum(1), mlp(nn.ReLU())), [(4, 3)]),
        "two_inputs": (Model(lambda f, x, t: f(torch.cat([x, t[:, None]], 1)), mlp(nn.ReLU())), [(2,), ()]),
    }


def export(folder: Path) -> object:
    torch.manual_seed(0)
    cases = {}
    for name, (model, shapes) in models().items():
        inputs = tuple(2 * torch.randn(7, *shape) for shape in shapes)
        names = ["in", "t"][: len(inputs)]
        model(*inputs)  # gives a normalization its statistics
        model.eval()
        ways: dict[str, dict[str, Any]] = {
            "free": {"dynamo": False, "dynamic_axes": {name: {0: "n"} for name in names}},
            "fixed": {"dynamo": False, "do_constant_folding": False},
            "functions": {"dynamo": False, "export_modules_as_functions": {nn.Linear, nn.LeakyReLU}, "opset_version": 18},
            "dynamo": {"dynamo": True, "dynamic_shapes": tuple({0: torch.export.Dim.DYNAMIC} for _ in inputs)},
        }
        for way, options in ways.items():
            if options["dynamo"] not in DYNAMO or way == "functions" and name not in ("residual", "leaky"):
                continue
            path = str(folder / f"{name}-{way}.onnx")
            torch.onnx.export(model, inputs, path, input_names=names, **options)
            y = onnxruntime.InferenceSession(path).run(None, {name: x.numpy() for name, x in zip(names, inputs)})[0]
            if way == "fixed":
                onnx.save(onnx.load(path), path, save_as_external_data=True, size_threshold=0, location=f"{name}.data")
            cases[path] = {"x": np.hstack([x.reshape(7, -1) for x in inputs]).tolist(), "y": y.reshape(7, -1).tolist()}
    return cases


def refused(folder: Path) -> object:
    phrases = {}
    for name, layer in {"tanh": nn.Tanh(), "sigmoid": nn.Sigmoid(), "gelu": nn.GELU(), "product": Model(lambda x: x * x)}.items():
        model = nn.Sequential(nn.Linear(3, 3))
        model.add_module("culprit", layer)
        for dynamo in DYNAMO:
            path = str(folder / f"{name}-{dynamo}.onnx")
            torch.onnx.export(model.eval(), (torch.rand(2, 3),), path, dynamo=dynamo)
            phrases[path] = ["culprit", "only piecewise linear models"]

    model = mlp(nn.ReLU())
    torch.save(model.state_dict(), folder / "weights.pt")
    torch.save(model.state_dict(), folder / "old.pth", _use_new_zipfile_serialization=False)
    torch.save({"epoch": 3, "model": model.state_dict()}, folder / "checkpoint.onnx")
    safetensors.torch.save_file(model.state_dict(), folder / "weights.safetensors")
    for name in "weights.pt", "old.pth", "checkpoint.onnx", "weights.safetensors":
        phrases[str(folder / name)] = ["state_dict, which", "torch.onnx.export"]
    torch.save(model, folder / "whole.pt")
    torch.jit.script(model).save(folder / "script.pt")
    for name in "whole.pt", "script.pt":
        phrases[str(folder / name)] = ["a PyTorch file", "torch.onnx.export"]
    return phrases
