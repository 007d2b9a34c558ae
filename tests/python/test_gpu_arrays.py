"""CuPy's and PyTorch's arrays stay on the GPU."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import voxloom


@pytest.fixture(autouse=True)
def needs_gpu(device):
    if device != "cuda":
        pytest.skip("It needs --device cuda.")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.mark.parametrize("dtype", ["uint16", "int16", "float32", "float64", "int32"])
def test_any_view_gives_what_it_does_from_the_host(balls, cupy, dtype):
    view = cupy.asarray(balls.astype(dtype)).transpose(2, 0, 1)[::-1, :, 1::2]
    for device in ("cuda", "cpu"):
        labels = voxloom.segment(view, threshold=500, smooth=1, device=device).labels
        assert_array_equal(labels, voxloom.segment(view.get(), threshold=500, smooth=1, device=device).labels)


def test_no_voxel_crosses_to_the_host(balls, cupy):
    array = cupy.asarray(np.tile(balls, (8, 4, 4)))
    smooth = voxloom.filter(array, size=1)
    result = voxloom.segment(smooth, threshold=500)
    assert int(cupy.from_dlpack(result.labels).max()) >= 6 * 8 * 4 * 4
    assert sum(own._running.call.describe()["downloaded_bytes"] for own in (smooth, result)) < array.nbytes / 10


def test_work_that_is_queued_on_another_stream_comes_first(cupy):
    with cupy.cuda.Stream(non_blocking=True):
        array = cupy.zeros((256, 512, 512), cupy.float32)
        for _ in range(200):
            array += 1
        assert float(cupy.from_dlpack(voxloom.crop(array).image).min()) == 200


def test_memory_that_is_reused_is_bounded_and_leaves_earlier_outputs_alone(cupy):
    arrays = [cupy.full((256, 512, 512), value, cupy.float32) for value in range(2)]
    first = cupy.from_dlpack(voxloom.crop(arrays[0]).image)
    free, total = cupy.cuda.Device().mem_info
    for side in range(60):
        assert float(cupy.from_dlpack(voxloom.crop(arrays[1][:, :, side:]).image).min()) == 1
        voxloom.crop(arrays[0] + 2)
    assert float(first.max()) == 0
    assert free - cupy.cuda.Device().mem_info[0] < total / 16 + 2**30


def test_a_tensor_comes_back_as_a_tensor(balls):
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        image = voxloom.filter(torch.tensor(balls.astype(np.float32)).cuda(), size=1).image
    assert torch.from_dlpack(image).is_cuda
    assert_array_equal(torch.from_dlpack(image).cpu(), voxloom.filter(balls.astype(np.float32), size=1).image)
