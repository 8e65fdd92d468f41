"""PyTorch as the peer of training. Reads a request as JSON, and prints the answer.

With "batches" it takes those steps from the given weights. Without, it reports its
steps per second with the fastest of its Adams, on one thread and on all.
"""

import itertools
import json
import math
import sys
import time
from typing import Any

import torch


def build(widths: list[int]) -> torch.nn.Sequential:
    layers: list[torch.nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        linear = torch.nn.Linear(inputs, outputs)
        torch.nn.init.kaiming_normal_(linear.weight)  # the default start's gradients go subnormal at depth
        layers += [linear, torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])


def step(net: torch.nn.Module, optimizer: torch.optim.Optimizer, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    optimizer.zero_grad()
    loss = torch.nn.functional.mse_loss(net(x), y)
    torch.autograd.backward(loss)
    optimizer.step()
    return loss.detach()


def follow(request: dict[str, Any]) -> dict[str, list[float]]:
    net = build(request["widths"])
    torch.nn.utils.vector_to_parameters(torch.tensor(request["weights"]), net.parameters())
    optimizer: torch.optim.Optimizer = torch.optim.Adam(net.parameters())
    if request["optimizer"] == "sgd":
        optimizer = torch.optim.SGD(net.parameters(), momentum=0.9)
    batches = torch.tensor(request["batches"]).reshape(len(request["rates"]), request["widths"][0] + 1, -1)
    losses = []
    for rate, batch in zip(request["rates"], batches):
        optimizer.param_groups[0]["lr"] = rate
        losses.append(step(net, optimizer, batch[:-1].T, batch[-1:].T).item())
    return {"losses": losses, "weights": torch.nn.utils.parameters_to_vector(net.parameters()).tolist()}


def speed(request: dict[str, Any]) -> dict[str, float]:
    torch.set_flush_denormal(True)
    x = torch.rand(request["batch"], request["widths"][0])
    y = torch.sin(2 * math.pi * x[:, :1])
    best = 0.0
    for threads, fused in itertools.product({1, request["threads"]}, (False, True)):
        torch.set_num_threads(threads)
        net = build(request["widths"])
        optimizer = torch.optim.Adam(net.parameters(), lr=1e-4, fused=fused, foreach=not fused)
        for _ in range(10):
            step(net, optimizer, x, y)
        steps, began = 0, time.perf_counter()
        while (took := time.perf_counter() - began) < request["seconds"]:
            step(net, optimizer, x, y)
            steps += 1
        best = max(best, steps / took)
    return {"steps_per_second": best}


def main() -> None:
    request = json.load(sys.stdin)
    torch.set_default_dtype(getattr(torch, request["precision"]))
    json.dump(follow(request) if "batches" in request else speed(request), sys.stdout)


if __name__ == "__main__":
    main()
