"""The arrays of CuPy, PyTorch and JAX. These tests need a GPU build."""

import json

import numpy as np
import pytest
from conftest import ON_GPU, python

import granary

needs_gpu = pytest.mark.skipif(not ON_GPU, reason="this build has no GPU")


@pytest.fixture(params=["cupy", "torch", "jax"])
def library(request):
    """Its functions to the GPU and back."""
    module = pytest.importorskip(request.param)
    if request.param == "jax":
        module.config.update("jax_enable_x64", True)
        return module.numpy.asarray, np.asarray
    if request.param == "torch":
        return lambda array: module.as_tensor(array, device="cuda"), lambda tensor: tensor.cpu().numpy()
    return module.asarray, module.asnumpy


@needs_gpu
def test_results_come_back_on_the_device(library, random):
    there, back = library

    def assert_same(found, expected):
        assert isinstance(found, type(there(np.ones(1)))) and found.__dlpack_device__()[0] != 1
        np.testing.assert_allclose(back(found), expected, rtol=1e-7, atol=1e-9)

    a, b = random.normal(size=(700, 700)).astype(np.float32), random.integers(-5, 5, (700, 3))
    assert_same(granary.solve(there(a).T, there(b)), granary.solve(a.T, b))
    assert_same(granary.lu_factor(there(a)).solve(b[:, 0]), granary.solve(a, b[:, 0]))
    assert_same(granary.poisson(there(a)[::2], fixed=there(a > 2)[::2]).u, granary.poisson(a[::2], fixed=a[::2] > 2).u)
    bodies = random.normal(size=(2, 30, 3))
    assert_same(granary.nbody(*there(bodies), 0.03, time=0.1).position, granary.nbody(*bodies, 0.03, time=0.1).position)
    counts = random.poisson(20, (500, 30))
    rows = granary.fit("a", counts=there(counts), start={"a": 10})
    assert_same(rows.values["a"], granary.fit("a", counts=counts, start={"a": 10}).values["a"])
    assert_same(rows(there(np.ones(2)), row=3), [float(rows.values["a"][3])] * 2)
    with pytest.raises(ValueError, match="complex"):
        granary.solve(there(a + 1j), b)


@needs_gpu
def test_work_on_another_stream_is_waited_for():
    torch = pytest.importorskip("torch")
    granary.solve([[1]], [1])
    a = torch.zeros(64, 64, device="cuda", dtype=torch.bfloat16)
    b = torch.ones(64, device="cuda", requires_grad=True)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**9)
        a.fill_diagonal_(4)
        assert granary.solve(a, b).tolist() == [0.25] * 64


@needs_gpu
def test_large_arrays_do_not_visit_the_host(random):
    torch = pytest.importorskip("torch")
    a = torch.rand(5000, 5000, device="cuda", dtype=torch.float64)
    counts = torch.poisson(20 + 0 * a)
    edges = torch.arange(a.numel() + 1, device="cuda")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        granary.lu_factor(a, no_tune=True).solve(a[0])
        granary.poisson(a, a, tolerance=1e-6)
        granary.fit("a", counts=counts.ravel(), edges=edges, range=(5, None), start={"a": 10}, no_tune=True)
        granary.fit("a", counts=counts.reshape(-1, 1000), start={"a": 10})
    profile.export_chrome_trace("trace.json")
    with open("trace.json") as file:
        copies = [event["args"]["bytes"] for event in json.load(file)["traceEvents"]
                  if event.get("name", "").startswith("Memcpy DtoH")]
    assert 0 < sum(copies) < 8 * a.numel() / 5


@needs_gpu
def test_a_result_outlives_kokkos():
    pytest.importorskip("cupy")
    assert python("""
        import atexit, cupy
        atexit.unregister(granary.worker.worker.end)
        u = granary.poisson(f=cupy.ones((3, 3))).u
        factors = granary.lu_factor(cupy.eye(9))
        granary.worker.worker.end()
        print(float(u.sum()))
    """) == "0.25\n"


@pytest.mark.skipif(ON_GPU, reason="this build has a GPU")
def test_a_cpu_build_refuses_a_gpu_array():
    class OnGpu:
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self):
            raise AssertionError

    with pytest.raises(ValueError, match="Copy it to the host"):
        granary.solve(OnGpu(), [1])


@pytest.mark.skipif(ON_GPU, reason="NumPy cannot take a GPU's array")
def test_a_result_is_lent_through_dlpack():
    lent = granary.DeviceArray(granary._core.copy_to_host("x", np.arange(6).reshape(2, 3).T))
    lent.__dlpack__()  # which nobody takes
    taken = np.from_dlpack(lent)
    del lent
    assert taken.tolist() == [[0, 3], [1, 4], [2, 5]]
