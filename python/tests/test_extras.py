"""What needs SciPy, PyTorch, pandas or Jupyter."""

import os
from pathlib import Path
from typing import Any

import nbclient
import nbformat
import numpy as np
import pandas
import scipy.special
import torch
from test_numpy import Case, product, timeless
from torch import nn

import evalgpu


class Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, activation: Any, outputs: int = 1) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(2, 6), nn.Linear(6, outputs)
        self.body = nn.Sequential(nn.Linear(6, 6), nn.BatchNorm1d(6), activation, nn.Dropout())

    def forward(self, x: Any) -> Any:
        assert x.shape[-1] == 2
        h = torch.relu(self.first(x))
        return self.last(h + self.body(h))


class Prepared(nn.Module):  # type: ignore[misc]
    """Its first layer does not take the points themselves."""

    def __init__(self, prepare: Any, features: int) -> None:
        super().__init__()
        self.prepare, self.layers = prepare, nn.Sequential(nn.Linear(features, 8), nn.ReLU(), nn.Linear(8, 1))

    def forward(self, x: Any) -> Any:
        return self.layers(self.prepare(x))


class Extras(Case):
    def setUp(self) -> None:
        super().setUp()
        torch.manual_seed(0)

    def test_a_scipy_function_becomes_a_module(self) -> None:
        built = evalgpu.construct(target=lambda x: scipy.special.j0(10 * x[:, 0]), on="[0,1]", N=8, L=4)
        x = self.points[:, :1]
        np.testing.assert_allclose(built.model(x), scipy.special.j0(10 * x[:, 0]), rtol=0, atol=2e-3)
        module = built.model.to_torch()
        np.testing.assert_allclose(module(torch.from_numpy(x)).detach()[:, 0], built.model(x), rtol=0, atol=1e-6)
        np.testing.assert_array_equal(evalgpu.Model(module)(x), built.model(x))
        built.model.save(self.folder / "j0.safetensors")
        np.testing.assert_array_equal(evalgpu.Model(self.folder / "j0.safetensors")(x), built.model(x))

    def test_a_module_is_bracketed_and_left_as_it_was(self) -> None:
        for activation in nn.LeakyReLU(0.1), nn.LeakyReLU(0.3, inplace=True), nn.Hardtanh(-0.1, 0.2), nn.Hardsigmoid(), nn.PReLU():
            with self.subTest(activation):
                self.check_bracket(Residual(activation).double())

    def check_bracket(self, module: Any) -> None:
        module.body[1].running_var.fill_(1e-5)
        report = evalgpu.eval(module, target="sin(2*pi*x1)*cos(pi*x2)", samples=1e4)
        self.assertTrue(module.body[1].training)
        x = np.vstack([report.sup.at, self.points])
        errors = np.abs(module.eval()(torch.from_numpy(x)).detach().numpy()[:, 0] - np.sin(2 * np.pi * x[:, 0]) * np.cos(np.pi * x[:, 1]))
        self.assertAlmostEqual(errors[0], report.sup.lower, delta=1e-13 * errors[0])
        self.assertLessEqual(errors.max(), report.sup.upper)

    def test_a_module_that_is_not_piecewise_linear(self) -> None:
        for activation in nn.Tanh(), nn.GELU(), nn.SiLU(), nn.LayerNorm(6):
            with self.subTest(activation), self.refuses(f"layer body.2 ({type(activation).__name__})"):
                evalgpu.eval(Residual(activation), target="x*y")
        for prepare in lambda x: x if x.max() < 0.5 else -x, lambda x: x + x.data:
            with self.refuses("not one fixed network"):
                evalgpu.eval(Prepared(prepare, 2), target="x*y")

    def test_a_modules_inputs_are_found_or_stated(self) -> None:
        module = Prepared(lambda x: x[:, 1:2] - x[:, :1], 1)
        self.assertEqual(evalgpu.Model(module).inputs, 2)
        self.assertEqual(evalgpu.Model(module, inputs=3).inputs, 3)
        features = Prepared(lambda x: torch.stack([x[:, 0], x[:, 1].relu(), x[:, 0] - x[:, 1]], 1), 3)
        for call in lambda: evalgpu.Model(features)(self.points), lambda: evalgpu.eval(features, target="x*y", on="[0,1]^2"):
            with self.refuses("taken to have 3 inputs, and evalgpu.Model(module, inputs=...)"):
                call()

    def test_a_module_that_depends_on_its_batch_is_refused(self) -> None:
        for i, prepare in enumerate([lambda x: x / len(x), lambda x: x / x.shape[0], lambda x: x.flip(0), lambda x: x - x[0]]):
            for dtype in torch.float32, torch.float64:
                with self.subTest(i, dtype=dtype), self.assertRaisesRegex(ValueError, "each point alone|cannot be read"):
                    evalgpu.Model(Prepared(prepare, 2).to(dtype), inputs=2)

    def test_a_module_may_reshape_by_its_batch(self) -> None:
        for prepare in lambda x: x.view(len(x), -1), lambda x: x.reshape(len(x), 2), lambda x: x.view(x.size(0), -1):
            module = Prepared(prepare, 2).double()
            want = module(torch.as_tensor(self.points)).detach().numpy()[:, 0]
            np.testing.assert_allclose(evalgpu.Model(module)(self.points), want, rtol=0, atol=1e-14, equal_nan=False)

    def test_rounding_is_not_taken_for_that(self) -> None:
        constructed = evalgpu.construct(target="franke", N=4, L=3).model
        wide = nn.Sequential(nn.Linear(2, 2000), nn.ReLU(inplace=True), nn.Linear(2000, 1))
        for module in constructed.to_torch(), constructed.to_torch().float(), Prepared(lambda x: x + 1e8 - 1e8, 2), wide:
            random, weights = torch.get_rng_state(), [weight.clone() for weight in module.parameters()]
            self.assertEqual(evalgpu.Model(module).inputs, 2)
            self.assertTrue(torch.equal(random, torch.get_rng_state()) and all(map(torch.equal, weights, module.parameters())))

    def test_a_failed_export_says_so_and_prints_nothing(self) -> None:
        for layer in nn.BatchNorm1d(2, track_running_stats=False), nn.utils.parametrizations.spectral_norm(nn.Linear(2, 2)):
            with open(self.folder / "printed", "wb") as printed:
                stdout = os.dup(1)
                os.dup2(printed.fileno(), 1)
                try:
                    with self.assertRaisesRegex(ValueError, r"^PyTorch could not export the module .*: \w.*$"):
                        evalgpu.Model(Prepared(layer, 2))
                finally:
                    os.dup2(stdout, 1)
                    os.close(stdout)
            self.assertEqual((self.folder / "printed").read_bytes(), b"")

    def test_a_saved_module_keeps_its_own_size_and_bracket(self) -> None:
        model = evalgpu.Model(Residual(nn.LeakyReLU()))
        model.save(self.folder / "n.onnx")
        want, got = (evalgpu.eval(network, target="x*y", samples=1e3, device=torch.device("cpu")) for network in (model, self.folder / "n.onnx"))
        self.assertEqual(timeless(got.json), timeless(want.json))
        self.assertEqual(got.model_size.width, 6)
        self.assertEqual(model(torch.tensor([0.5, 0.25], dtype=torch.bfloat16)), model([0.5, 0.25]))
        with self.refuses("target=lambda x:"):
            evalgpu.eval(model, target=Residual(nn.Tanh()))

    def test_several_outputs_labels_and_distances(self) -> None:
        module = Residual(nn.ReLU(), outputs=2).double().eval()
        y = module(torch.from_numpy(self.points)).detach().numpy()
        np.testing.assert_allclose(evalgpu.Model(module)(self.points), y, rtol=0, atol=1e-14)
        report = evalgpu.eval(module, target=["x2", "-sin(x1)"], samples=1e4)
        self.assertEqual(report.sup.upper, report.to_pandas("outputs")["sup.upper"].max())
        self.assertAlmostEqual(evalgpu.eval(module, data=(self.points, y + [0.25, -0.5])).data.max, 0.5, 12)
        self.assertEqual(evalgpu.train(data=(self.points, y), hidden=4, steps=10).model.outputs, 2)
        model = evalgpu.Model(module)
        module.last.bias.data += 0.125
        distance = evalgpu.eval(module, target=model, samples=1e4).sup
        self.assertAlmostEqual(distance.lower, 0.125, 12)
        self.assertLess(distance.upper, 0.13)
        self.assertEqual([evalgpu.eval(module, target=model, below=e, samples=1e4).verdict for e in (0.1, 0.2)], ["refuted", "proved"])

    def test_any_module_is_a_target(self) -> None:
        module = Residual(nn.Tanh()).eval()
        model = evalgpu.construct(target=module, on="[0,1]^2", N=8, L=4).model
        x = torch.from_numpy(self.points).float()
        np.testing.assert_allclose(model(x), module(x).detach()[:, 0], rtol=0, atol=0.01)

    def test_long_words_do_not_become_a_module(self) -> None:
        with self.refuses("more than 53 bits"):
            evalgpu.construct(target="x^2", N=2, L=64, word_bits=0).model.to_torch()

    def test_data_frames(self) -> None:
        comparison = evalgpu.compare(target="franke", N=[2, 4, 8], L=2, seeds=1, steps=20, samples=1e4, prove=False)
        frame = comparison.to_pandas()
        self.assertEqual(frame[frame.name == "constructed"].N.tolist(), [2, 4, 8])
        self.assertEqual(frame["sup_lower.median"].tolist(), [row.sup_lower.median for row in comparison.rows])
        table = pandas.DataFrame({"drag": product(self.points), "mass": self.points[:, 0], "speed": self.points[:, 1].astype("f4")})
        trained = evalgpu.train(data=table, columns=["mass", "speed", "drag"], hidden=4, steps=20)
        self.assertEqual(len(trained.to_pandas()), 1)
        np.testing.assert_array_equal(evalgpu.predict(trained, table).outputs[:, 0], trained.model(table[["mass", "speed"]].to_numpy()))

    def test_columns_go_by_name_everywhere(self) -> None:
        frame = pandas.DataFrame({"y": self.points[:20, 1], "x": self.points[:20, 0]}, index=range(40, 20, -1))
        u = (frame.y + 3 * frame.x).round(6).rename("u")
        for table in frame.assign(u=u), (frame, u), (frame, u.tolist()):
            model = evalgpu.memorize(table).model
            predicted = evalgpu.predict(model, frame).to_pandas().output1
            for got in predicted, model(frame), model(frame[["x", "y"]].assign(note="text")), model(self.points[:20]):
                np.testing.assert_allclose(got, u, rtol=0, atol=1e-9)
        odd = frame.set_axis(["höhe, in m", "Unnamed: 0"], axis=1).assign(x=frame.x)
        np.testing.assert_allclose(evalgpu.memorize((odd, u)).model(odd[["x", "höhe, in m"]]), u, rtol=0, atol=1e-9)
        with self.refuses("a row or a column"):
            model(frame.iloc[0])

    def test_a_pairs_labels_are_the_labels_whatever_the_names(self) -> None:
        frame = pandas.DataFrame({"target": self.points[:20, 1], "label": self.points[:20, 0]})
        u = pandas.Series(np.arange(20), name="index")
        np.testing.assert_allclose(evalgpu.memorize((frame, u)).model(frame), u, rtol=0, atol=1e-9)
        model = evalgpu.memorize((frame, u.rename("u"))).model
        self.assertAlmostEqual(evalgpu.eval(model, data=(frame.assign(u=u), u.to_numpy() + 0.5)).data.max, 0.5, 9)
        labels = pandas.DataFrame({"a": u, "b": -u})
        trained = evalgpu.train(data=(frame, labels), hidden=2, steps=1)
        want = np.abs(trained.model(frame) - labels.to_numpy()).max()
        self.assertAlmostEqual(evalgpu.eval(trained, data=(frame[["label", "target"]], labels[["b", "a"]])).data.max, want, 9)

    def test_the_notebook_ends_with_its_figure(self) -> None:
        notebook = nbformat.read(Path(__file__).parents[1] / "example.ipynb", as_version=4)
        nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": self.folder}}).execute()
        self.assertIn("image/png", notebook.cells[-1].outputs[-1].data)
