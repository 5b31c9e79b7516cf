"""Finding kernels and variables, and loading images."""

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image
from gpuabstract.testing.conformance.support import KERNELS, assert_holds, pause, result_of

pytestmark = pytest.mark.gpu_needs("compile")

INSTANCES = ["twice<float>", "twice<unsigned char>", "times<long long, 3>"]


@pytest.fixture(scope="module")
def image(gpu_device):
    with gpu_device.compile(KERNELS / "modules.cu", names=INSTANCES) as module:
        return module.image


@pytest.fixture
def module(gpu_device, image):
    """A new instance, so that its variables have their first values."""
    with gpu_device.load(image) as module:
        yield module


@pytest.mark.parametrize(
    ("name", "expected"),
    [("mangled", 1), ("internal", 2), ("outer::mangled", 3), ("outer::inner::nested", 9)],
)
def test_a_kernel_has_the_name_that_the_source_gives_it(gpu_stream, module, name, expected):
    kernel = module.kernel(name)
    assert kernel.name == name
    assert result_of(gpu_stream, kernel) == expected


def test_template_instances_have_their_own_types(gpu_stream, module):
    assert result_of(gpu_stream, module.kernel("twice<float>"), 1.25, dtype=np.float32) == 2.5
    assert result_of(gpu_stream, module.kernel("twice<unsigned char>"), 130, dtype=np.uint8) == 4
    assert result_of(gpu_stream, module.kernel("times<long long, 3>"), 1 << 40, dtype=np.int64) == 3 << 40
    with pytest.raises(TypeError):
        result_of(gpu_stream, module.kernel("twice<float>"), 1, dtype=np.uint8)


def test_a_signature_chooses_among_overloads(gpu_stream, module):
    assert result_of(gpu_stream, module.kernel("overloaded", "int value, int* out"), 4) == 5
    halve = module.kernel("overloaded", signature="float value, float* out")
    assert result_of(gpu_stream, halve, 3, dtype=np.float32) == 1.5
    with pytest.raises((gpu.NotFoundError, ValueError), match="signature"):
        module.kernel("overloaded")


def test_types_come_from_the_compiler_through_typedefs_and_macros(gpu_stream, module):
    kernel = module.kernel("disguised")
    spellings = [parameter.spelling for parameter in kernel.signature]
    assert spellings == ["uint16", "float32", "const float32*", "float32*"]
    values = gpu_stream.to_device(np.float32([1, 2, 3]))
    assert result_of(gpu_stream, kernel, 2, 0.5, values, dtype=np.float32) == 1.5


@pytest.mark.parametrize(
    "name", ["absent", "commented_out", "twice<int>", "total", "", "mangled\0"], ids=repr
)
def test_an_unknown_kernel_is_refused_with_a_list_of_the_known(module, name):
    with pytest.raises(gpu.NotFoundError, match="add_to_total"):
        module.kernel(name)


@pytest.mark.parametrize("name", ["absent", "weigh"])
def test_an_unknown_variable_is_refused(module, name):
    with pytest.raises(gpu.NotFoundError, match=name):
        module.variable(name, np.int32)


def test_host_and_kernels_share_a_device_variable(gpu_stream, module):
    total = module.variable("total", np.int32)
    assert (total.shape, total.memory) == ((1,), "device")
    assert_holds(gpu_stream, total, 5)
    module.kernel("add_to_total").launch(gpu_stream, 2, 3, 10)
    assert_holds(gpu_stream, total, 65)
    gpu_stream.fill(total, -1)
    module.kernel("add_to_total").launch(gpu_stream, 1, 1, 2)
    assert_holds(gpu_stream, total, 1)


def test_an_array_variable_starts_as_zeros_and_takes_any_dtype_that_fits(gpu_stream, module):
    module.kernel("remember").launch(gpu_stream, 1, 3, 10)
    assert_holds(gpu_stream, module.variable("history", np.uint32), [10, 11, 12, 0])
    assert module.variable("history", np.uint8).shape == (16,)
    with pytest.raises(ValueError):
        module.variable("total", np.int64)


def test_constant_memory_can_be_set_and_a_variable_can_be_an_argument(gpu_stream, module):
    weights, weigh = module.variable("weights", np.float32), module.kernel("weigh")
    values = gpu_stream.to_device(np.ones(4, np.float32))
    weigh.launch(gpu_stream, 1, 4, values)
    gpu_stream.copy(weights, np.float32([5, 0, -1, 10]))
    weigh.launch(gpu_stream, 1, 4, values)
    assert_holds(gpu_stream, values, [5, 0, -3, 40])
    module.kernel("mangled").launch(gpu_stream, 1, 1, module.variable("total", np.int32))
    assert_holds(gpu_stream, module.variable("total", np.int32), 1)


def test_a_variable_in_a_namespace(gpu_stream, module):
    gpu_stream.fill(module.variable("outer::setting", np.int32), 77)
    assert result_of(gpu_stream, module.kernel("outer::inner::nested")) == 77


def test_each_load_has_its_own_variables(gpu_device, gpu_stream, module, image, tmp_path):
    path = tmp_path / "an image.bin"
    path.write_bytes(image)
    gpu_stream.fill(module.variable("total", np.int32), 0)
    gpu_stream.synchronize()
    with gpu_device.load(path) as second:
        assert second.image == image
        assert_holds(gpu_stream, second.variable("total", np.int32), 5)


def test_closing_a_module_closes_what_came_from_it_and_lets_its_work_finish(gpu_device, gpu_stream, module):
    kernel, total = module.kernel("mangled"), module.variable("total", np.int32)
    out = gpu_stream.zeros(1, np.int32)
    bound = kernel.bind(gpu_stream, 1, 1, out)
    if gpu_device.supports("host_calls"):
        gpu_stream.call(pause)
    kernel.launch(gpu_stream, 1, 1, out)
    assert not module.closed
    module.close()
    assert module.closed
    assert_holds(gpu_stream, out, 1)
    for call, *args in [
        (kernel.launch, gpu_stream, 1, 1, out),
        (bound,),
        (gpu_stream.to_host, total),
        (module.kernel, "mangled"),
        (module.variable, "total", np.int32),
    ]:
        with pytest.raises(gpu.ClosedError):
            call(*args)


def test_a_vendors_own_binary_runs_with_a_signature(gpu_device, gpu_stream, basic):
    with gpu_device.load(Image.from_bytes(basic.image).binary) as module:
        axpy = module.kernel("axpy", signature="int n, float a, const float* x, float* y")
        x = gpu_stream.to_device(np.float32([3]))
        assert result_of(gpu_stream, axpy, 1, 2, x, dtype=np.float32) == 6
        with pytest.raises(TypeError):
            result_of(gpu_stream, axpy, 1, 2, x, dtype=np.int32)


def test_a_signature_that_contradicts_the_kernel_is_refused(basic):
    for signature in ("int n, float a", "long n, float a, const float* x, float* y"):
        with pytest.raises((TypeError, ValueError), match="axpy"):
            basic.kernel("axpy", signature=signature)


def test_bad_images_are_refused_and_the_process_lives(run_program, basic):
    assert run_program("bad_images").stdout == "alive\n"
