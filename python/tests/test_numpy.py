"""What needs only NumPy. The command line is the reference."""

import contextlib
import datetime
import inspect
import io
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import evalgpu

SMALL: dict[str, Any] = {"N": 2, "L": 2, "samples": 2000}


def command(*args: object) -> str:
    return subprocess.run([sys.executable, "-m", "evalgpu", *map(str, args)], capture_output=True, text=True, check=True).stdout


def timeless(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: timeless(item) for key, item in value.items() if "second" not in key}
    return [timeless(item) for item in value] if isinstance(value, list) else value


def product(x: Any) -> Any:
    return x[:, 0] * x[:, 1]


class Case(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.points = np.random.default_rng(0).random((200, 2))

    def refuses(self, text: str) -> Any:
        return self.assertRaisesRegex(ValueError, re.escape(text))


class Commands(Case):
    def test_every_command_and_flag_is_there(self) -> None:
        listed = set(re.findall(r"^  (\w+)  ", command("--help"), re.M)) - {"help", "completion"}
        self.assertGreater(len(listed), 10)
        for name in listed:
            flags = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", command(name, "--help"), re.M)) - {"help", "json"}
            keywords = {keyword.strip("_").replace("_", "-") for keyword in inspect.signature(getattr(evalgpu, name)).parameters}
            self.assertLessEqual(flags, keywords, name)

    def test_the_main_job_gives_the_commands_numbers(self) -> None:
        target = "sin(2*pi*x1)*cos(pi*x2)"
        report = evalgpu.eval(target=target, N=16, L=8)
        self.assertEqual(timeless(report.json), timeless(json.loads(command("eval", "--target", target, "-N", 16, "-L", 8, "--json"))))
        self.assertLessEqual(report.sup.lower, report.sup.upper)
        self.assertEqual(repr(evalgpu.eval(report, target="9*x1", on="[0,1]x[0,0.001]", prove=False, samples=100).sup.at[0]), "1.0")
        x, y = report.sup.at
        self.assertAlmostEqual(abs(report.model(report.sup.at) - np.sin(2 * np.pi * x) * np.cos(np.pi * y)), report.sup.lower, 9)

    def test_the_repr_is_the_commands_text(self) -> None:
        self.assertEqual(repr(evalgpu.cover("helix", max_cells=1e4)), command("cover", "helix", "--max-cells", 10000).rstrip())

    def test_values_of_every_kind(self) -> None:
        swept = evalgpu.sweep(
            target="x^2", N=np.array([2, 4]), L=range(1, 3), hidden=["4x2", [3, 5]], seeds=np.int64(1), steps=10, samples=1e3,
            time=datetime.timedelta(seconds=1), strict=False, where=None, title="-a title",
        )
        line = "sweep --target x^2 -N 2,4 -L 1,2 --hidden 4x2 --hidden 3,5 --seeds 1 --steps 10 --samples 1000 --time 1s --json"
        want = command(*line.split())
        self.assertEqual(timeless(swept.json), timeless(json.loads(want)))
        assert swept.figure is not None
        self.assertEqual(swept.figure.content[:4], b"\x89PNG")

    def test_arrays_are_points_and_data(self) -> None:
        labels = np.round(product(self.points), 3)
        table = evalgpu.memorize((self.points, labels))
        np.testing.assert_allclose(table.model(self.points), labels, rtol=0, atol=1e-9)
        with self.refuses("it has 2 labels for each point, and must have 1"):
            evalgpu.memorize((self.points, self.points))
        trained = evalgpu.train(data=(self.points, labels), hidden=[8, 8], steps=50)
        self.assertAlmostEqual(trained.training.fit.max, np.abs(trained.model(self.points) - labels).max(), 5)
        model = evalgpu.construct(target="x*y", on=self.points, method="smooth", N=4, L=2).model
        self.assertAlmostEqual(evalgpu.eval(model).sup.lower, np.abs(model(self.points) - product(self.points)).max(), 12)
        self.assertEqual(evalgpu.train(from_=model, steps=1, samples=100).network.width, evalgpu.eval(model).network.width)

    def test_an_experiment_resumes_only_with_the_same_points_and_function(self) -> None:
        def sweep(scale: float) -> evalgpu.Result:
            return evalgpu.sweep(target=lambda x: scale * x[:, 0], on=self.points.copy(), N=[2, 3], L=1, out=self.folder / "runs")

        self.assertEqual(sweep(1).json, sweep(1).json)
        self.assertEqual(evalgpu.report(self.folder / "runs").json, sweep(1).json)
        with self.refuses("different experiment"):
            sweep(2)

    def test_inspect_takes_a_model_and_a_point(self) -> None:
        model = evalgpu.construct(target="x*y", N=2, L=2).model
        inspected = evalgpu.inspect(model, at=self.points[0])
        self.assertEqual(inspected.stages[0].name, "staircase")
        self.assertEqual(inspected.stages[-1].values, inspected.json["stages"][-1]["values"])
        self.assertEqual(inspected.outputs, [model(self.points[0])])

    def test_figures(self) -> None:
        self.assertIsNone(evalgpu.eval(target="x", **SMALL).figure)
        report = evalgpu.eval(target="x<0.5 ? x : 1-x", plot=self.folder / "e.svg", **SMALL)
        assert report.figure is not None
        self.assertEqual(report.figure._repr_mimebundle_(), {"image/svg+xml": (self.folder / "e.svg").read_bytes().decode()})
        self.assertIn("x&lt;0.5", str(report._repr_html_()))
        swept = evalgpu.sweep(target="x^2", N=[2, 3], L=1, samples=100, title="a title")
        for figure in report.figure, swept.figure:
            assert figure is not None
            for name, start in {"f.pdf": b"%PDF", "f.PNG": b"\x89PNG", "f.svg": b"<?xml"}.items():
                figure.save(self.folder / name)
                self.assertTrue((self.folder / name).read_bytes().startswith(start))
        self.assertIn(b"a title", (self.folder / "f.svg").read_bytes())
        with self.refuses(".pdf or .png or .svg"):
            report.figure.save(self.folder / "e.jpg")
        link = self.folder / "link.png"
        link.symlink_to("linked.png")
        report.figure.save(link)
        self.assertTrue(link.is_symlink() and (self.folder / "linked.png").read_bytes().startswith(b"\x89PNG"))

    def test_bad_input_is_named_in_pythons_spelling(self) -> None:
        cases: list[tuple[str, dict[str, Any]]] = [
            ("as in N=16, L=8", {"target": "x"}),
            ('such as on="[0,1]^3"', {"target": "x3", "on": "[0,1]", **SMALL}),
            ("parts= needs a folder for the results; name one with out=", {"target": "x", "parts": 2, **SMALL}),
            ('invalid argument "0.5" for samples=', {"target": "x", "samples": 0.5}),
            ("a report from result.json", {"target": "x", "out": self.folder / "a.safetensors", **SMALL}),
            ("data=(x, f(x))", {"target": [product, product]}),
            ("data=(x, f(x))", {"target": lambda x: x, "on": "[0,1]^2", **SMALL}),
            ("a box or points", {"target": "x", "on": [0, 1]}),
            ("real numbers", {"target": "x", "on": np.array([1j])}),
            ("N= cannot take", {"target": "x", "N": {}}),
            ("callable lives in this Python process", {"target": product, "on": "[0,1]^2", "slurm": True, "out": self.folder, **SMALL}),
        ]
        for text, keywords in cases:
            with self.subTest(text), self.refuses(text):
                evalgpu.eval(**keywords)

    def test_slips_name_the_way_out(self) -> None:
        built = evalgpu.construct(target="x*y", N=2, L=1)
        cases: list[tuple[str, Any, list[Any]]] = [
            ("as target=", evalgpu.construct, [np.sin]),
            ("as target=", evalgpu.eval, [np.sin]),
            ("as target=", evalgpu.eval, ["0.5*sin(x)"]),
            ("missing.onnx", evalgpu.eval, ["missing.onnx"]),
            ("memorize((points, labels))", evalgpu.memorize, [self.points, product(self.points)]),
            ("shapes (200, 2) and (2,)", evalgpu.memorize, [(self.points, [1, 2])]),
            ("no labels are taken here", evalgpu.predict, [built, ([0, 1], [1, 0])]),
            ("run it with out=", evalgpu.report, [built]),
            ("make the module first", evalgpu.Model, [{"weight": 1}]),
            ("holds no network", evalgpu.Model, [evalgpu.devices()]),
        ]
        for text, call, args in cases:
            with self.subTest(text), self.refuses(text):
                call(*args)
        with self.assertRaisesRegex(TypeError, "did you mean 'samples'"):
            evalgpu.eval(sample=5)
        with self.assertRaisesRegex(TypeError, "did you mean 'L'"):
            evalgpu.eval(l=5)

    def test_the_help_is_pythons(self) -> None:
        self.assertIn(evalgpu.__version__, command("--version"))
        self.assertIn("callable", str(evalgpu.eval.__doc__))
        for call in evalgpu.eval, evalgpu.predict:
            self.assertNotRegex(" ".join(str(call.__doc__).split()), "exit status|standard output| -- ")

    def test_a_tuple_of_two_is_points_and_labels(self) -> None:
        x, y = [0.1, 0.2, 0.4, 0.7], [1, 2, 3, 4]
        for pair in (x, y), (np.array(x), y), ([[point] for point in x], np.array(y)), (tuple(x), range(1, 5)):
            with contextlib.redirect_stderr(io.StringIO()) as notices:
                np.testing.assert_allclose(evalgpu.memorize(pair).model(x), y, rtol=0, atol=1e-9)
            self.assertEqual(notices.getvalue(), "")
        self.assertEqual(evalgpu.train(data=(x, y), hidden=8, steps=1, precision=np.float32).model.inputs, 1)
        model = evalgpu.train(data=(self.points, self.points), hidden=2, steps=1).model
        self.assertEqual(evalgpu.predict(model, (0.5, 0.25)).outputs.tolist(), [model([0.5, 0.25]).tolist()])
        with self.refuses("1 label for each point, and must have 2"):
            evalgpu.eval(model, data=(self.points[:, [0, 1, 1]], self.points[:, 0]))

    def test_an_array_has_no_path(self) -> None:
        built = evalgpu.construct(target="x*y", on=self.points, method="smooth", N=4, L=2)
        report = evalgpu.eval(evalgpu.Model(built), plot=self.folder / "e.svg")
        self.assertEqual(report.set, "<array>")
        self.assertNotIn(".npy", f"{built.json} {report} {report.json} {(self.folder / 'e.svg').read_bytes()!r}")
        later = pickle.loads(pickle.dumps(built.model))
        del built
        with self.refuses("the points of an array, which it does not hold; give the same array with on="):
            evalgpu.eval(later)
        self.assertEqual(evalgpu.eval(later, on=self.points).sup.at, report.sup.at)

    def test_a_failure_keeps_its_result(self) -> None:
        with self.assertRaisesRegex(evalgpu.Error, "diverged") as caught:
            evalgpu.train(target="x", hidden="8x4", optimizer="sgd", rate=1e6, steps=200)
        self.assertEqual(caught.exception.result.training.outcome, "diverged")


class Callables(Case):
    def test_a_callable_and_a_program_give_the_same_bits(self) -> None:
        page = (Path(__file__).parents[2] / "docs" / "programs.md").read_text(encoding="utf-8")
        script = self.folder / "a $b.py"
        script.write_text(page.split("```python\n")[1].split("```")[0], encoding="utf-8")
        program = evalgpu.eval(target_program=[sys.executable, script], on="[0,1]^2", **SMALL)
        function = evalgpu.eval(target=lambda x: np.sinc(4 * np.hypot(x[:, 0], x[:, 1])), on="[0,1]^2", **SMALL)
        self.assertEqual(timeless(function.json | {"target": ""}), timeless(program.json | {"target": ""}))
        self.assertIsNone(function.sup.upper)

    def test_a_closure_runs_in_this_thread_and_in_batches(self) -> None:
        calls = []

        def target(x: Any) -> Any:
            calls.append(threading.get_ident())
            y = product(x)[:, None]
            x[:] = np.nan  # its own copy
            return y

        report = evalgpu.eval(target=target, on="[0,1]^2", N=4, L=2)
        self.assertEqual(set(calls), {threading.get_ident()})
        self.assertLess(len(calls), 600)
        self.assertEqual(report.l2, evalgpu.eval(report.model, target="x*y", prove=False).l2)
        with self.refuses("give it again with target="):
            evalgpu.eval(report.model)

    def test_an_exception_keeps_its_traceback(self) -> None:
        def solver(x: Any) -> Any:
            return x[:, 0] if len(x) < 1000 else 1 // 0

        try:
            evalgpu.compare(target=solver, on="[0,1]", **SMALL)
        except ZeroDivisionError as error:
            self.assertEqual(traceback.extract_tb(error.__traceback__)[-1].name, "solver")
        else:
            self.fail("nothing was raised")

    def test_wrong_values_are_named_with_the_point(self) -> None:
        cases: dict[str, Any] = {
            "returned the shape [32, 2] for points of shape [32, 2], starting at x = (0.": lambda x: x,
            "returned the shape []": lambda x: x.sum(),
            "returned None": lambda x: None,
            "<lambda>, is NaN at x = (1, 0)": lambda x: np.where(x[:, 0] == 1, np.nan, 0),
            "<lambda>, is NaN at x = (0, 1)": lambda x: np.ma.masked_equal(x[:, 1], 1),
            "is +Inf at": lambda x: np.full(len(x), np.inf),
            "complex number 1j at x = (1.0, 0.0)": lambda x: np.emath.sqrt(np.where(x[:, 0] == 1, -1, 1)),
            "must be real numbers": lambda x: ["1"] * len(x),
        }
        for text, target in cases.items():
            with self.subTest(text), self.refuses(text):
                evalgpu.eval(target=target, on="[0,1]^2", **SMALL)

    @unittest.skipUnless(os.name == "posix", "it sends a signal")
    def test_an_interrupt_stops_the_child_after_its_checkpoint(self) -> None:
        out = self.folder / "n.safetensors"
        script = f"""
import evalgpu, os, signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background inherits it ignored
try:
    evalgpu.train(target="x", hidden="8", steps=1e9, out={str(out)!r}, progress=True)
except KeyboardInterrupt:
    try:
        os.wait()
    except ChildProcessError:
        print("no child is left")
"""
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as python:
            assert python.stderr is not None
            shown = b""
            while b"training" not in shown and (more := python.stderr.read(100)):
                shown += more
            python.send_signal(signal.SIGINT)
            stdout, stderr = python.communicate(timeout=60)
        self.assertEqual(stdout, b"no child is left\n")
        self.assertIn(b"resumes from", stderr)
        self.assertTrue(Path(f"{out}.checkpoint").exists())


class Models(Case):
    def setUp(self) -> None:
        super().setUp()
        self.model = evalgpu.construct(target="franke", N=4, L=2).model

    def test_outputs_are_the_commands_to_the_bit(self) -> None:
        np.save(self.folder / "x.npy", self.points)
        for name in "n.safetensors", "n.onnx":
            self.model.save(self.folder / name)
            command("predict", self.folder / name, self.folder / "x.npy", "-o", self.folder / "y.npy")
            want = np.load(self.folder / "y.npy")
            loaded = evalgpu.Model(self.folder / name)
            (self.folder / name).unlink()
            np.testing.assert_array_equal(evalgpu.predict(loaded, self.points).outputs, want)
            for model in self.model, loaded, pickle.loads(pickle.dumps(loaded)):
                np.testing.assert_array_equal(model(self.points), want[:, 0])

    def test_shapes(self) -> None:
        y = self.model(self.points)
        np.testing.assert_array_equal(self.model(np.asfortranarray(self.points).astype(">f8")[::-2]), y[::-2])
        np.testing.assert_array_equal(self.model(self.points.reshape(10, 20, 2)), y.reshape(10, 20))
        self.assertEqual(self.model(self.points[3].tolist()), y[3])
        self.assertEqual(self.model(np.empty((0, 2))).shape, (0,))
        self.assertEqual(evalgpu.construct(target="x", N=2, L=1).model(np.linspace(0, 1, 5)).shape, (5,))

    def test_it_works_on_after_bad_points(self) -> None:
        with self.refuses("[points, 2]"):
            self.model(np.zeros((4, 3)))
        with self.refuses("row 2 of the points has the coordinate NaN"):
            self.model([[0, 0], [0, np.nan]])
        self.assertEqual(self.model(self.points).shape, (200,))

    def test_many_models_and_threads(self) -> None:
        models = [pickle.loads(pickle.dumps(self.model)) for _ in range(20)]
        want = self.model(self.points)
        with ThreadPoolExecutor(4) as pool:
            got = list(pool.map(lambda i: models[i // 3 % 20](self.points[i]), range(120)))
        np.testing.assert_array_equal(got, want[:120])
        self.assertLessEqual(sum(bool(model._server and model._server()) for model in models), 16)

    def test_a_process_that_is_killed_leaves_no_files(self) -> None:
        script = "import os, pickle, sys; model = pickle.load(sys.stdin.buffer); model([0, 0]); os._exit(0)"
        subprocess.run([sys.executable, "-c", script], input=pickle.dumps(self.model), env={**os.environ, "TMPDIR": str(self.folder)}, check=True)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_file_that_is_no_network(self) -> None:
        (self.folder / "n.onnx").write_text("a,b\n")
        with self.refuses(str(self.folder / "n.onnx")):
            evalgpu.Model(self.folder / "n.onnx")
        with self.refuses("missing.onnx"):
            evalgpu.Model(self.folder / "missing.onnx")
