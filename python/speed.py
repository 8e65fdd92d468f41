"""Times a million points through a callable and through a model. Each may take twice what NumPy and the engine take alone, plus 0.1 s."""

import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import evalgpu

POINTS = 1_000_000


def seconds(work: Callable[[], object], calls: int = 1) -> float:
    return min(timeit.repeat(work, number=calls, repeat=5)) / calls


def wave(x: Any) -> Any:
    return np.sin(2 * np.pi * x[:, 0]) * np.cos(np.pi * x[:, -1])


def meets_targets(name: str, dimension: int, make: evalgpu.Command, **size: Any) -> bool:
    formula = f"sin(2*pi*x1)*cos(pi*x{dimension})"
    model = make(target=formula, on=f"[0,1]^{dimension}", **size).model
    points = np.random.default_rng(0).random((POINTS, dimension))
    engine = POINTS / evalgpu.bench(model, points=points, time=0.5, precision="float64").to_pandas().points_per_second.max()
    numpy = seconds(lambda: wave(points))
    alone = seconds(partial(evalgpu.eval, model, target=formula, prove=False)) + numpy
    cases = {
        "model(points)": (seconds(lambda: model(points)), engine),
        "eval of a callable": (seconds(partial(evalgpu.eval, model, target=wave)), alone),
    }
    print(f"{name}: one point in {1e6 * seconds(lambda: model(points[:1]), 1000):.0f} µs")
    for case, (took, base) in cases.items():
        print(f"  {case:20} {took:.3f} s; alone {base:.3f} s; allowed {2 * base + 0.1:.3f} s")
    return all(took <= 2 * base + 0.1 for took, base in cases.values())


if __name__ == "__main__":
    met = [
        meets_targets("constructed, N=16 L=8", 2, evalgpu.construct, N=16, L=8),
        meets_targets("trained, 16x2", 2, evalgpu.train, hidden="16x2", steps=500, prove=False),
        meets_targets("trained, 16x2, 10 inputs", 10, evalgpu.train, hidden="16x2", steps=500, prove=False),
    ]
    sys.exit(0 if all(met) else "a target was missed")
