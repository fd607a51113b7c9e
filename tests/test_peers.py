"""The arguments that give other libraries' results."""

import cv2
import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from scipy import ndimage

import imgops
from imgops._core.kernels import plans
from imgops.rank import _footprints, _plan

from .rank.reference import PAD_MODES, mask_of
from .support.samples import awkward, noise, pick

SCIPY_BORDERS = {name: name for name in PAD_MODES} | {"replicate": "nearest"}
OPENCV_BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT,
    "mirror": cv2.BORDER_REFLECT_101,
    "wrap": cv2.BORDER_WRAP,
}


def run_onnx(operator, array, constants=(), inputs=("x",), **attributes):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    node = helper.make_node(operator, inputs, ["y"], **attributes)
    graph = helper.make_graph([node], operator, [x], [y], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": array})[0]


@pytest.mark.parametrize("border", SCIPY_BORDERS)
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"])
def test_rank_filters_equal_scipy(isa, monkeypatch, rng, dtype, border):
    masks = [
        mask_of("box", 5, 5),
        mask_of("box", 4, 7),
        mask_of("cross", 6, 3),
        mask_of("disk", 9, 9),
    ]
    for mask in [*masks, mask_of("box", 27, 26), rng.random((4, 6)) < 0.6]:
        image, cells = (
            awkward(rng, (19, pick(rng, (17, 63, 65))), dtype, nan=False),
            int(mask.sum()),
        )
        for rank in (0, cells // 3, cells // 2):
            expected = ndimage.rank_filter(
                image, rank, footprint=mask, mode=SCIPY_BORDERS[border], cval=7
            )
            for name in _plan.capable(_footprints.of_mask(mask), rank, image.itemsize):
                monkeypatch.setattr(_plan, "choose", lambda *_, forced=name: forced)
                plans.forget()
                actual = imgops.rank_filter(image, 0, rank, footprint=mask, border=border, fill=7)
                np.testing.assert_array_equal(actual, expected, err_msg=name)


@pytest.mark.parametrize("size", [3, 5, 7, 31])
def test_rank_filters_equal_opencv(rng, size):
    image, box = noise(rng, (70, 90, 3), "u1"), np.ones((size, size), "u1")
    np.testing.assert_array_equal(imgops.median_filter(image, size), cv2.medianBlur(image, size))
    np.testing.assert_array_equal(imgops.min_filter(image, size), cv2.erode(image, box))
    np.testing.assert_array_equal(imgops.max_filter(image, size), cv2.dilate(image, box))


@pytest.mark.parametrize("size", [(13, 9), (40, 7), (64, 48), (101, 77), (1, 1)])
def test_resize_without_antialias_agrees_with_opencv(isa, rng, size):
    for dtype, tolerance in [("u1", 1), ("u2", 1), ("f4", 5e-3)]:
        image = noise(rng, (24, 32, 3), dtype)
        expected = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR).astype(float)
        actual = imgops.resize(image, size, "bilinear", antialias=False)
        np.testing.assert_allclose(actual, expected, 0, tolerance)


def test_nearest_and_area_agree_with_opencv(rng):
    image = noise(rng, (24, 32, 3), "u1")
    for size in [(13, 9), (64, 48), (101, 77)]:
        expected = cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)
        np.testing.assert_array_equal(imgops.resize(image, size, "nearest_floor"), expected)
    expected = cv2.resize(image, (8, 6), interpolation=cv2.INTER_AREA).astype(int)
    np.testing.assert_allclose(imgops.downsample(image, 4), expected, 0, 1)
    np.testing.assert_allclose(imgops.resize(image, (8, 6), "box"), expected, 0, 1)


@pytest.mark.parametrize("border", OPENCV_BORDERS)
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_warp_agrees_with_opencv(isa, rng, dtype, border):
    has_fine_positions = int(cv2.__version__.split(".")[0]) >= 5
    for channels in (1, 3, 4):
        image = noise(rng, (40, 50, channels), dtype)
        error = np.ptp(image) * (1 / 512 if has_fine_positions else 1 / 30) + (dtype != "f4") * 0.6
        for tilts in (False, True) * 4:
            matrix = np.eye(3) + rng.uniform(-1, 1, (3, 3)) * [0.4, 0.4, 9]
            matrix[2] = *rng.uniform(-0.003, 0.003, 2) * tilts, 1
            theirs = cv2.warpPerspective if tilts else cv2.warpAffine
            given = matrix[: 2 + tilts], (61, 47)
            options = {"borderMode": OPENCV_BORDERS[border], "borderValue": (1,) * 4}
            expected = np.atleast_3d(theirs(image, *given, **options)).astype(float)
            actual = imgops.warp(image, *given, border=border, fill=1)
            np.testing.assert_allclose(actual, expected, 0, error)
            expected = np.atleast_3d(theirs(image, *given, flags=cv2.INTER_NEAREST, **options))
            actual = imgops.warp(image, *given, "nearest", border=border, fill=1)
            assert (actual != expected).mean() < 0.004  # a position may be on the edge of a pixel


@pytest.mark.parametrize("size", [(13, 9), (40, 7), (64, 48), (101, 77)])
def test_resize_agrees_with_onnx_runtime(isa, rng, size):
    batch = rng.random((2, 3, 24, 32), "f4")
    sizes = [numpy_helper.from_array(np.array([2, 3, *size[::-1]]), "sizes")]
    floor = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    for filter, antialias, attributes in [
        ("bilinear", False, {"mode": "linear"}),
        ("bilinear", True, {"mode": "linear", "antialias": 1, "exclude_outside": 1}),
        ("bicubic", False, {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1}),
        ("nearest_floor", False, {"mode": "nearest", **floor}),
    ]:
        expected = run_onnx("Resize", batch, sizes, ("x", "", "", "sizes"), **attributes)
        actual = imgops.resize(batch, size, filter, antialias=antialias, layout="NCHW")
        np.testing.assert_allclose(actual, expected, 0, 1e-5, err_msg=filter)


@pytest.mark.parametrize("order", ["DCR", "CRD"])
@pytest.mark.parametrize("block", [2, 3])
def test_depth_to_space_equals_onnx_runtime(isa, rng, order, block):
    deep = noise(rng, (2, 5 * block**2, 7, 33), "f4")
    spatial = run_onnx("DepthToSpace", deep, blocksize=block, mode=order)
    options = {"order": order, "layout": "NCHW"}
    np.testing.assert_array_equal(imgops.depth_to_space(deep, block, **options), spatial)
    np.testing.assert_array_equal(imgops.space_to_depth(spatial, block, **options), deep)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_blurs_agree_with_opencv(rng, dtype):
    image, weights = noise(rng, (40, 50, 3), dtype), rng.random((3, 4), "f4") / 6
    across, down = weights[0], weights[:, 0].copy()
    pairs = [
        (imgops.mean_filter, (4, 7), cv2.blur(image, (4, 7))),
        (imgops.correlate, weights, cv2.filter2D(image, -1, weights)),
        (imgops.correlate, (across, down), cv2.sepFilter2D(image, -1, across, down)),
    ]
    if dtype == "f4":
        pairs.append((imgops.gaussian_filter, 2, cv2.GaussianBlur(image, (0, 0), 2)))
    tolerance = 1e-5 * abs(image).max() if dtype == "f4" else 1
    for function, argument, expected in pairs:
        actual = function(image, argument, border="mirror")
        np.testing.assert_allclose(actual.astype("f8"), expected, 0, tolerance)
