"""Times other libraries on one network, and prints a JSON list of their rates.

usage: peers.py NETWORK.safetensors POINTS.npy OUTPUTS.npy cpu|cuda THREADS SECONDS

Each peer runs in float64, from host memory to host memory, at its best batch
size, and only after its outputs have been checked against OUTPUTS.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.sparse import csr_matrix

Array = NDArray[np.float64]
Layers = list[tuple[Any, Array]]
# A Run takes all the points and a batch size, and returns all the outputs.
Run = Callable[[Array, int], Array]


@dataclass
class Machine:
    device: str
    threads: int


def read_layers(path: str, inputs: int) -> Layers:
    tensors = load_file(path)
    layers = []
    for i in range(len(tensors) // 4):
        weights, indices, indptr, bias = (tensors[f"layers.{i}.{part}"] for part in ("weights", "indices", "indptr", "bias"))
        layers.append((csr_matrix((weights, indices, indptr), shape=(len(bias), inputs)), bias))
        inputs = len(bias)
    return layers


def batches(x: Array, size: int) -> list[Array]:
    return [x[i : i + size] for i in range(0, len(x), size)]


def pytorch(layers: Layers, machine: Machine, sparse: bool) -> Run:
    torch.set_num_threads(machine.threads)
    weights = [torch.from_numpy(w.toarray()).to(machine.device) for w, _ in layers]
    biases = [torch.from_numpy(b).to(machine.device) for _, b in layers]
    if sparse:
        weights = [w.to_sparse_csr() for w in weights]

    def forward(h: Any) -> Any:
        if sparse:
            h = h.T.contiguous()
        for i, (w, b) in enumerate(zip(weights, biases)):
            h = torch.addmm(b[:, None], w, h) if sparse else torch.nn.functional.linear(h, w, b)
            if i < len(weights) - 1:
                h.relu_()
        return h.T if sparse else h

    def run(x: Array, size: int) -> Array:
        with torch.inference_mode():
            points = torch.from_numpy(x).to(machine.device)
            y: Array = torch.cat([forward(batch) for batch in points.split(size)]).cpu().numpy()
        return y

    return run


def onnx_runtime(layers: Layers, machine: Machine) -> Run:
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    nodes, constants, latest = [], [], "x"
    for i, (w, b) in enumerate(layers):
        constants += [numpy_helper.from_array(np.ascontiguousarray(w.toarray().T), f"w{i}"), numpy_helper.from_array(b, f"b{i}")]
        nodes.append(helper.make_node("Gemm", [latest, f"w{i}", f"b{i}"], [latest := f"sum{i}"]))
        if i < len(layers) - 1:
            nodes.append(helper.make_node("Relu", [latest], [latest := f"relu{i}"]))
    ends = [[helper.make_tensor_value_info(name, TensorProto.DOUBLE, [None, None])] for name in ("x", latest)]
    model = helper.make_model(helper.make_graph(nodes, "net", ends[0], ends[1], constants), opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each thread gets its own batch instead
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return threaded(lambda batch: session.run(None, {"x": batch})[0], machine)


def scipy_csr(layers: Layers, machine: Machine) -> Run:
    def forward(batch: Array) -> Array:
        h = np.ascontiguousarray(batch.T)
        for i, (w, b) in enumerate(layers):
            h = w @ h
            h += b[:, None]
            if i < len(layers) - 1:
                np.maximum(h, 0, out=h)
        return h.T

    return threaded(forward, machine)


def threaded(forward: Callable[[Array], Array], machine: Machine) -> Run:
    pool = ThreadPoolExecutor(machine.threads)
    return lambda x, size: np.concatenate(list(pool.map(forward, batches(x, size))))


def rate(run: Run, x: Array, size: int) -> float:
    began = time.perf_counter()
    run(x, size)
    return len(x) / (time.perf_counter() - began)


def measure(run: Run, x: Array, want: Array, sizes: list[int], least: int, seconds: float) -> dict[str, Any]:
    """Times at least `least` batches at a time, so that no thread is idle."""
    # A matrix product sums in another order, so it rounds differently.
    error = float(np.abs(run(x[:4096], 1024) - want[:4096]).max())
    if not error <= 1e-6:
        return {"failure": f"its outputs are off by {error}"}
    enough = int(rate(run, x[:4096], 1024) * seconds / 4)

    def trial(size: int) -> float:
        return max(rate(run, x[: max(enough, least * size)], size) for _ in range(2))

    best, size = max((trial(size), size) for size in sizes)
    rates = [rate(run, x[: max(int(best * seconds), least * size)], size) for _ in range(5)]
    return {"points_per_second": statistics.median(rates), "batch": size}


def main() -> None:
    network, points, outputs, device, threads, seconds = sys.argv[1:]
    x, want, machine = np.load(points), np.load(outputs), Machine(device, int(threads))
    layers = read_layers(network, x.shape[1])
    peers: dict[str, Callable[[], Run]] = {
        "PyTorch dense": lambda: pytorch(layers, machine, sparse=False),
        "PyTorch CSR": lambda: pytorch(layers, machine, sparse=True),
    }
    sizes = [1 << 14, 1 << 16, 1 << 18, 1 << 20]
    if device == "cpu":
        peers |= {"ONNX Runtime": lambda: onnx_runtime(layers, machine), "SciPy CSR": lambda: scipy_csr(layers, machine)}
        sizes = [128, 512, 2048, 8192]
    print(json.dumps([{"name": name} | measure(load(), x, want, sizes, machine.threads, float(seconds)) for name, load in peers.items()]))


if __name__ == "__main__":
    main()
