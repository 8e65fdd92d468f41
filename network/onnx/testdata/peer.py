"""The Python side of the tests: ONNX's checker, ONNX Runtime and PyTorch.

peer.py run MODEL      checks a model, and runs it on the JSON points of standard input
peer.py float32 FOLDER runs the models that standard input names on its points, plainly and optimized
peer.py export FOLDER  exports PyTorch models, and prints points and ONNX Runtime's outputs
peer.py refused FOLDER saves PyTorch models that cannot be read, and prints what the refusal of each must say
"""

import contextlib
import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime


def run(path: str) -> object:
    onnx.checker.check_model(path, full_check=True)
    x = np.array(json.load(sys.stdin), dtype=np.float64)
    return onnxruntime.InferenceSession(path).run(["y"], {"x": x})[0].tolist()


def float32(folder: str) -> object:
    levels = onnxruntime.GraphOptimizationLevel
    runs: dict[str, list[object]] = {}
    for name, points in json.load(sys.stdin).items():
        for level in levels.ORT_DISABLE_ALL, levels.ORT_ENABLE_ALL:
            options = onnxruntime.SessionOptions()
            options.graph_optimization_level, options.intra_op_num_threads = level, 1
            session = onnxruntime.InferenceSession(str(Path(folder) / name), options)
            y = session.run(["y"], {"x": np.array(points, dtype=np.float32)})[0]
            runs.setdefault(name, []).append(y.ravel().tolist())
    return runs


def export(folder: str) -> object:
    import pytorch_models

    return pytorch_models.export(Path(folder))


def refused(folder: str) -> object:
    import pytorch_models

    return pytorch_models.refused(Path(folder))


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    with contextlib.redirect_stdout(sys.stderr):  # the exporters print their progress
        result = {"run": run, "float32": float32, "export": export, "refused": refused}[sys.argv[1]](sys.argv[2])
    json.dump(result, sys.stdout)
