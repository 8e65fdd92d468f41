"""What needs SciPy, PyTorch, pandas or Jupyter."""

from pathlib import Path
from typing import Any

import nbclient
import nbformat
import numpy as np
import pandas
import scipy.special
import torch
from test_numpy import Case, product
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

    def test_the_notebook_ends_with_its_figure(self) -> None:
        notebook = nbformat.read(Path(__file__).parents[1] / "example.ipynb", as_version=4)
        nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": self.folder}}).execute()
        self.assertIn("image/png", notebook.cells[-1].outputs[-1].data)
