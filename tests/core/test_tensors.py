"""PyTorch's tensors. scripts/checks/torch.sh installs it."""

import contextlib

import numpy as np
import pytest

import imgops

from ..support.buffers import assert_same_bits
from ..support.manual import run_examples
from ..support.operations import OPERATIONS
from ..support.processes import START_METHODS
from ..support.samples import ROOT, noise, photo

torch = pytest.importorskip("torch", reason="needs PyTorch: run scripts/checks/torch.sh")

CALLS = OPERATIONS | {
    "normalize": lambda image, **options: imgops.normalize(image, (1, 2, 3), **options),
    "downsample": imgops.downsample,
    "top-hat": imgops.white_tophat,
    "gains": lambda image, **options: imgops.multiply(image, torch.tensor([1.0, 2, 3]), **options),
    "depth": lambda image, **options: imgops.space_to_depth(image, 2, **options),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(
    ("shape", "layout"), [((2, 3, 8, 10), "NCHW"), ((3, 8, 20), "CHW"), ((20, 8, 3), "HWC")]
)
def test_a_tensor_gives_a_tensor(rng, name, shape, layout):
    for dtype in ("u1", "f2", "f4"):
        array = noise(rng, shape, dtype)
        expected, result = CALLS[name](array, layout=layout), CALLS[name](torch.from_numpy(array))
        assert_same_bits(result.numpy(), expected)
        out = torch.zeros_like(result)
        assert CALLS[name](array, layout=layout, out=out) is out
        assert_same_bits(out.numpy(), expected)


def test_the_functions_without_a_layout():
    frames = torch.arange(6.0).reshape(3, 2)
    assert imgops.stack_median(frames).equal(torch.tensor([2.0, 3]))
    assert imgops.from_half(imgops.to_half(frames)).equal(frames)
    assert imgops.multiply(frames[None], frames[None]).equal(frames[None] ** 2)


@pytest.mark.parametrize("name", OPERATIONS)
def test_channels_last_is_not_copied(kernels_run, name):
    batch = torch.rand(2, 3, 40, 50).contiguous(memory_format=torch.channels_last)
    result = OPERATIONS[name](batch)
    assert result.is_contiguous(memory_format=torch.channels_last) and "Gather" not in kernels_run
    assert torch.allclose(result, OPERATIONS[name](batch.contiguous()), atol=1e-6)


def test_bfloat16_is_moved_but_not_computed():
    batch = torch.rand(1, 4, 6, 6).bfloat16()
    moves = (
        imgops.upsample,
        lambda image: imgops.resize(image, (5, 3), "nearest"),
        lambda image: imgops.warp(image, [[0, 1, 0], [1, 0, 1]], filter="nearest"),
        lambda image: imgops.depth_to_space(image, 2),
    )
    for move in moves:
        assert move(batch).dtype == torch.bfloat16
        assert move(batch).float().equal(move(batch.float()))
    for compute in (imgops.median_filter, imgops.normalize, imgops.stack_median):
        with pytest.raises(TypeError, match="bfloat16 samples can only be moved"):
            compute(batch)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: torch.ones(5, 5, requires_grad=True), ValueError, r"needs gradients.*detach"),
        (lambda: torch.ones(5, 5, device="meta"), ValueError, r"on the device meta.*\.cpu\(\)"),
        (lambda: torch.ones(5, 5).to_sparse(), TypeError, "cannot be seen as an array"),
    ],
)
def test_a_tensor_that_is_not_plain_memory_is_refused(make, error, message):
    plain = torch.ones(5, 5)
    for call in (
        lambda: imgops.median_filter(make()),
        lambda: imgops.median_filter(plain, out=make()),
        lambda: imgops.multiply(plain, make()),
    ):
        with pytest.raises(error, match=message):
            call()


def test_three_short_axes_need_a_layout():
    with pytest.raises(ValueError, match="could be first or last"):
        imgops.median_filter(torch.ones(3, 8, 8))
    assert imgops.median_filter(torch.ones(3, 8, 8), layout="CHW").shape == (3, 8, 8)


def test_autograd_learns_that_out_has_changed():
    weight, saved = torch.ones(4, 4, requires_grad=True), torch.ones(4, 4)
    loss = (weight * saved).sum()
    imgops.multiply(saved, 2, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        made = torch.ones(4, 4)
    assert np.all(imgops.multiply(made, 2, out=made).numpy() == 2)


def test_other_arguments_may_be_pytorchs():
    picture = torch.ones(3, 4, 20)
    assert imgops.normalize(picture, dtype=torch.float16).dtype == torch.float16
    gone = imgops.warp(picture, [[1, 0, 99], [0, 1, 0]], fill=torch.tensor([1.0, 2, 3]))
    assert gone[:, 0, 0].tolist() == [1, 2, 3]


class Augmented:
    """A dataset on the manual's recipe."""

    augment = None

    def __len__(self):
        return 12

    def __getitem__(self, index):
        self.augment = self.augment or run_examples("docs/api.md")["augment"]
        return self.augment(np.asarray(photo()), np.random.default_rng(index))


@pytest.mark.parametrize("start", START_METHODS)
def test_the_manuals_recipe_in_a_data_loader(monkeypatch, start):
    monkeypatch.chdir(ROOT)
    expected = torch.cat(list(torch.utils.data.DataLoader(Augmented(), 4)))
    workers = {"num_workers": 2, "multiprocessing_context": start, "timeout": 120}
    batches = list(torch.utils.data.DataLoader(Augmented(), 4, **workers))
    assert batches[0].shape == (4, 3, 224, 224) and torch.cat(batches).equal(expected)


def test_a_type_checker_knows_that_a_tensor_comes_back():
    from mypy import api

    program = """
import typing, torch, imgops
result = imgops.normalize(imgops.resize(torch.ones(3, 20, 20), (4, 3)))
typing.assert_type(result, torch.Tensor)
imgops.median_filter("photo.jpg")  # type: ignore[type-var]
"""
    with contextlib.chdir(ROOT):
        report, _, status = api.run(
            ["--config-file=", "--strict", "--follow-imports=silent", "-c", program]
        )
    assert not status, report
