"""The mgpu functions and the loader, on the backend that the environment selects."""

import ctypes
import gc
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract import mgpu
from gpuabstract.mgpu import server

pytestmark = pytest.mark.usefixtures("gpu_device")

SOURCE = """
struct Pair { int low, high; };
extern "C" __global__ void mix(signed char c, float f, const int* in, short s, Pair pair, int* out) {
    extern __shared__ int staged[];
    int i = blockIdx.y * blockDim.x + threadIdx.x;
    staged[threadIdx.x] = in[i];
    __syncthreads();
    out[i] = staged[threadIdx.x] * c + int(f) + s + pair.high - pair.low;
}
"""
N = 64
VALUES = np.arange(N, dtype=np.int32)
MIXED = VALUES * -3 + 1000 - 20 + 5


@pytest.fixture
def stream():
    handle = mgpu.mgpuStreamCreate()
    yield handle
    mgpu.mgpuStreamDestroy(handle)


@pytest.fixture(scope="module")
def image(gpu_device):
    return gpu_device.compile(SOURCE).image


def launch(function, stream, source, target, count=6, extra=0):
    arguments = [np.int8(-3), np.float32(1000), np.uint64(source), np.int16(-20), np.int32([2, 7])]
    arrays = [np.array(argument) for argument in (*arguments, np.uint64(target))]
    params = np.uint64([array.ctypes.data for array in arrays])
    mgpu.mgpuLaunchKernel(function, 1, 2, 1, N // 2, 1, 1, 2 * N, stream, params.ctypes.data, extra, count)


def read(address, count, stream, dtype=np.int32):
    array = np.empty(count, dtype)
    mgpu.mgpuMemcpy(array.ctypes.data, address, array.nbytes, stream)
    return array


def upload(array, stream):
    address = mgpu.mgpuMemAlloc(array.nbytes, stream, False)
    mgpu.mgpuMemcpy(address, array.ctypes.data, array.nbytes, stream)
    return address


@contextmanager
def held_up(stream):
    """Nothing that the block queues on the stream runs before the block ends."""
    gate = threading.Event()
    with gpu.device().stream() as other:
        other.call(gate.wait, 60)
        mgpu.functions.stream_of(stream).wait(other)
        try:
            yield
        finally:
            gate.set()


def used_bytes():
    gc.collect()
    gpu.device().synchronize()
    return gpu.device().pool.stats().used_bytes


def test_programs_are_served_every_function():
    assert set(server.PARAMETERS) >= {name for name in mgpu.__all__ if name.startswith("mgpu")}


@pytest.mark.parametrize("is_null", [False, True])
def test_copies_and_fills_inside_an_allocation(stream, is_null):
    stream = 0 if is_null else stream
    address, expected = upload(VALUES, stream), VALUES.copy()
    mgpu.mgpuMemset32(address + 4, 0xFFFFFFFE, 3, stream)
    mgpu.mgpuMemset16(address + 22, 0x0102, 3, stream)
    mgpu.mgpuMemcpy(address + 128, address, 32, stream)
    expected[1:4], expected.view(np.int16)[11:14] = -2, 0x0102
    expected[32:40] = expected[:8]
    np.testing.assert_array_equal(read(address, N, stream), expected)
    np.testing.assert_array_equal(read(VALUES.ctypes.data, N, stream), VALUES)
    mgpu.mgpuMemFree(address, stream)


def test_a_buffers_address_is_accepted(gpu_stream, stream):
    buffer = gpu_stream.to_device(VALUES)
    gpu_stream.synchronize()
    mgpu.mgpuMemset32(buffer.ptr, 9, 2, stream)
    np.testing.assert_array_equal(read(buffer.ptr, 4, stream), [9, 9, 2, 3])


@pytest.mark.gpu_needs("managed_memory")
def test_the_host_sees_shared_memory(stream):
    address = mgpu.mgpuMemAlloc(8, 0, True)
    mgpu.mgpuMemset32(address, 6, 2, stream)
    mgpu.mgpuStreamSynchronize(stream)
    assert list((ctypes.c_int32 * 2).from_address(address)) == [6, 6]
    assert gpu.device().pointer_info(address).memory == "managed"
    mgpu.mgpuMemFree(address, 0)


@pytest.mark.gpu_needs("host_calls")
def test_an_event_orders_two_streams(stream):
    other, event, address = mgpu.mgpuStreamCreate(), mgpu.mgpuEventCreate(), upload(VALUES, stream)
    with held_up(stream):
        mgpu.mgpuMemset32(address, 1, N, stream)
        mgpu.mgpuEventRecord(event, stream)
        mgpu.mgpuStreamWaitEvent(other, event)
        mgpu.mgpuMemset32(address, 2, N // 2, other)
        mgpu.mgpuEventRecord(event, other)
        time.sleep(0.05)  # for the second fill to overtake, if it can
    mgpu.mgpuEventSynchronize(event)
    np.testing.assert_array_equal(read(address, N, stream), [2] * (N // 2) + [1] * (N // 2))
    mgpu.mgpuEventDestroy(event)
    mgpu.mgpuStreamDestroy(other)
    mgpu.mgpuMemFree(address, stream)


@pytest.mark.gpu_needs("host_calls")
def test_freeing_and_unloading_wait_for_a_queued_launch(stream, image):
    before, other = used_bytes(), mgpu.mgpuStreamCreate()
    module = mgpu.mgpuModuleLoad(image, len(image))
    function = mgpu.mgpuModuleGetFunction(module, "mix")
    assert mgpu.mgpuModuleGetFunction(module, b"mix") == function
    source, target = upload(VALUES, other), mgpu.mgpuMemAlloc(4 * N, stream, False)
    mgpu.mgpuStreamSynchronize(other)
    with held_up(stream):
        launch(function, stream, source, target)
        mgpu.mgpuMemFree(source, other)
        mgpu.mgpuModuleUnload(module)
        fresh = mgpu.mgpuMemAlloc(4 * N, other, False)
        assert fresh != source
    np.testing.assert_array_equal(read(target, N, stream), MIXED)
    with pytest.raises(gpu.ClosedError, match="function"):
        launch(function, stream, fresh, target)
    mgpu.mgpuMemFree(fresh, other)
    mgpu.mgpuMemFree(target, stream)
    mgpu.mgpuStreamDestroy(other)
    assert used_bytes() == before


@pytest.mark.gpu_needs("pin_in_place")
def test_a_kernel_uses_a_registered_memref(stream, image):
    array = np.zeros(3 * N, np.int32)
    array[N : 2 * N] = VALUES
    address = array.ctypes.data
    descriptor = np.int64([0, address, N, 2, N, N, 1])
    module = mgpu.mgpuModuleLoad(image, len(image))
    mgpu.mgpuMemHostRegisterMemRef(2, descriptor.ctypes.data, 4)
    kinds = [gpu.device().pointer_info(address + 4 * item).memory for item in (N, 3 * N - 1)]
    launch(mgpu.mgpuModuleGetFunction(module, "mix"), stream, address + 4 * N, address + 8 * N)
    mgpu.mgpuMemHostUnregisterMemRef(2, descriptor.ctypes.data, 4)
    np.testing.assert_array_equal(array[2 * N :], MIXED)
    assert kinds == ["pinned", "pinned"]
    assert gpu.device().pointer_info(address + 4 * N).memory == "pageable"
    mgpu.mgpuModuleUnload(module)


def test_the_default_device_belongs_to_the_thread():
    def owner(index=None):
        if index is not None:
            mgpu.mgpuSetDefaultDevice(index)
        address = mgpu.mgpuMemAlloc(4, 0, False)
        found = gpu.device().pointer_info(address).device_index
        mgpu.mgpuMemFree(address, 0)
        return found

    last = len(gpu.devices()) - 1
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(owner, last).result() == last
    assert owner() == gpu.device().index
    with pytest.raises(gpu.NotConfiguredError, match="no device"):
        mgpu.mgpuSetDefaultDevice(last + 1)


def test_bad_handles(stream):
    event = mgpu.mgpuEventCreate()
    with pytest.raises(ValueError, match="not the handle of any stream: it looks like that of some event"):
        mgpu.mgpuStreamSynchronize(event)
    mgpu.mgpuEventDestroy(event)
    with pytest.raises(gpu.ClosedError, match="the event"):
        mgpu.mgpuEventRecord(event, stream)
    with pytest.raises(gpu.ClosedError, match="the event"):
        mgpu.mgpuEventDestroy(event)
    with pytest.raises(ValueError, match="not the handle of any module"):
        mgpu.mgpuModuleUnload(0)
    with pytest.raises(TypeError, match="integer, not str"):
        mgpu.mgpuStreamDestroy("stream")


def test_bad_addresses_and_sizes(stream):
    address, host = mgpu.mgpuMemAlloc(16, stream, False), VALUES.copy()
    with pytest.raises(ValueError, match="the source has 12 bytes left in its allocation, and 16 are needed"):
        read(address + 4, 4, stream)
    with pytest.raises(ValueError, match="16 bytes left"):
        mgpu.mgpuMemset32(address, 0, 5, stream)
    with pytest.raises(ValueError, match="multiple of 4"):
        mgpu.mgpuMemset32(address + 2, 0, 1, stream)
    with pytest.raises(ValueError, match="the destination is a null pointer"):
        mgpu.mgpuMemcpy(0, address, 4, stream)
    with pytest.raises(ValueError, match="not registered"):
        mgpu.mgpuMemset32(host.ctypes.data, 0, 1, stream)
    with pytest.raises(ValueError, match="mgpuMemHostRegister"):
        mgpu.mgpuMemHostUnregister(host.ctypes.data)
    with pytest.raises(OverflowError, match="16 bits"):
        mgpu.mgpuMemset16(address, 1 << 16, 1, stream)
    with pytest.raises(gpu.OutOfMemoryError):
        mgpu.mgpuMemAlloc(1 << 62, stream, False)
    mgpu.mgpuMemFree(address, stream)
    with pytest.raises(ValueError, match="released already"):
        mgpu.mgpuMemFree(address, stream)
    assert mgpu.mgpuMemAlloc(0, stream, False) == 0


def test_bad_modules_and_launches(stream, image):
    with pytest.raises(gpu.InvalidImageError):
        mgpu.mgpuModuleLoad(image, len(image) // 2)
    with pytest.raises(gpu.InvalidImageError):
        mgpu.mgpuModuleLoadJIT("nonsense", 2)
    module = mgpu.mgpuModuleLoad(np.frombuffer(image, np.uint8).ctypes.data, len(image))
    with pytest.raises(gpu.NotFoundError, match="It has: mix"):
        mgpu.mgpuModuleGetFunction(module, "blend")
    function = mgpu.mgpuModuleGetFunction(module, "mix")
    with pytest.raises(TypeError, match="takes 6 arguments, and got 5"):
        launch(function, stream, 0, 0, count=5)
    with pytest.raises(gpu.NotSupportedError, match="extra"):
        launch(function, stream, 0, 0, extra=8)
    mgpu.mgpuModuleUnload(module)


# The loader


def build_client(path, *options):
    source = Path(__file__).parent / "programs" / "mgpu_client.c"
    subprocess.run(["cc", "-shared", "-fPIC", *options, source, "-o", path], check=True)
    return path


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return build_client(tmp_path_factory.mktemp("mgpu") / "a client.so")


@pytest.fixture
def program(client):
    with mgpu.load(client) as loaded:
        yield loaded


def test_arguments_and_results(program):
    out = np.zeros(10, np.int16)
    assert program.call("fill", out, -2) is None
    np.testing.assert_array_equal(out, [-2] * 10)
    signature = "(f32, memref<?x?xf64, strided<[?, ?], offset: ?>>, i8) -> f64"
    table = np.arange(12.0).reshape(3, 4)
    assert program.call("corner", 0.5, table, -1, signature=signature) == 4.5
    assert program.call("corner", 0.5, table[::-1, :3].T, 1, signature=signature) == 2


@pytest.mark.gpu_needs("host_calls")
def test_a_call_follows_the_work_on_its_buffers(program, gpu_stream):
    buffer = gpu_stream.empty(10, np.int16)
    gpu_stream.call(time.sleep, 0.1)
    gpu_stream.fill(buffer, 1)
    program.call("fill", buffer[:5], 2)
    np.testing.assert_array_equal(gpu_stream.to_host(buffer), [2] * 5 + [1] * 5)


def test_a_function_of_unknown_types_needs_a_signature(program):
    with pytest.raises(TypeError, match=r"types of count_calls are unknown.*a client\.mlir.*signature="):
        program.call("count_calls")
    assert program.call("count_calls", signature="() -> i32") == 1
    with pytest.raises(TypeError, match=r"fill is \(memref<\?xi16>, i16\), and the signature says"):
        program.call("fill", np.zeros(1, np.int32), 0, signature="(memref<?xi32>, i16)")


@pytest.mark.gpu_needs("cooperative_launch")
def test_a_cooperative_launch(program, gpu_device, gpu_stream):
    image = gpu_device.compile("""
        #include <cooperative_groups.h>
        extern "C" __global__ void together(int* out) {
            atomicAdd(out, 1);
            cooperative_groups::this_grid().sync();
            out[1 + blockIdx.x] = *out;
        }""").image
    out = gpu_stream.zeros(3, np.int32)
    program.call("launch_together", ctypes.c_char_p(image), len(image), 0, out)
    np.testing.assert_array_equal(gpu_stream.to_host(out), [6, 6, 6])
    with pytest.raises(gpu.NotSupportedError, match="clusters"):
        program.call("launch_together", ctypes.c_char_p(image), len(image), 2, out)


def test_only_the_programs_own_functions_are_found(program):
    with pytest.raises(gpu.NotFoundError, match="It has: corner, count_calls"):
        program.call("puts", 0)


@pytest.mark.gpu_needs("pin_in_place")
def test_a_call_ends_its_work_and_the_registration_of_its_arrays(program):
    out = np.zeros(1 << 20, np.int16)
    program.call("fill_carelessly", out, 3)
    assert (out == 3).all()
    assert gpu.device().pointer_info(out.ctypes.data).memory == "pageable"


def test_the_first_failure_is_raised_and_later_calls_do_nothing(program):
    out, before = np.zeros(4, np.int16), used_bytes()
    with pytest.raises(ValueError, match="0x8 is not an address from mgpuMemAlloc") as caught:
        program.call("fail_and_go_on", out)
    assert caught.value.__notes__[0].startswith("The program called mgpuMemFree(8, ")
    np.testing.assert_array_equal(out, [5, 0, 0, 0])
    assert used_bytes() == before
    program.call("fill", out, 7)
    np.testing.assert_array_equal(out, [7] * 4)


def test_ctrl_c_in_the_programs_own_code_is_a_failure(program):
    out, before = np.zeros(4, np.int16), signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        program.call("interrupted", out)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert not out.any()


def test_a_constructors_failure_is_raised_by_load(client, monkeypatch):
    before = used_bytes()
    monkeypatch.setenv("CLIENT_BAD_MODULE", "1")
    with pytest.raises(gpu.InvalidImageError, match="nonsense"):
        mgpu.load(client)
    assert used_bytes() == before


def test_each_load_is_separate_and_closing_releases_all(client, capfd):
    before = used_bytes()
    with mgpu.load(client) as first, mgpu.load(client) as second:
        counts = [each.call("count_calls", signature="() -> i32") for each in (first, first, second)]
        assert counts == [1, 2, 1]
        assert used_bytes() == before + (2 << 20)
        assert not hasattr(ctypes.CDLL(None), "mgpuStreamCreate")
    first.close()
    assert capfd.readouterr().out == "destructor\n" * 2
    assert used_bytes() == before
    with pytest.raises(gpu.ClosedError, match="the program"):
        first.call("count_calls")


def test_closing_during_a_call_unloads_after_it(program, capfd):
    state = (ctypes.c_int * 1)()
    with ThreadPoolExecutor(1) as thread:
        call = thread.submit(program.call, "spin", state)
        while not state[0] and not call.done():
            time.sleep(0.001)
        program.close()
        early, state[0] = capfd.readouterr().out, 2
        call.result()
    assert (early, capfd.readouterr().out) == ("", "destructor\n")


def test_files_that_cannot_be_loaded(client, tmp_path):
    with pytest.raises(gpu.NotSupportedError, match="calls mgpuSpMV,"):
        mgpu.load(build_client(tmp_path / "sparse.so", "-DSPARSE"))
    with pytest.raises(gpu.InvalidImageError, match="undefined symbol: print_text"):
        mgpu.load(build_client(tmp_path / "printing.so", "-Dputs=print_text"))
    for path in (build_client(tmp_path / "client.o", "-c"), __file__):
        with pytest.raises(gpu.InvalidImageError, match="not a shared object"):
            mgpu.load(path)
    (tmp_path / "half.so").write_bytes(client.read_bytes()[:5000])
    with pytest.raises(gpu.InvalidImageError, match="truncated"):
        mgpu.load(tmp_path / "half.so")


@pytest.mark.parametrize(
    ("ending", "output"),
    [
        ("", "destructor\n"),
        ("os.fork() or sys.exit(); print(os.wait()[1], flush=True)", "0\ndestructor\n"),
        (
            "state = (ctypes.c_int * 1)()\n"
            "threading.Thread(target=program.call, args=('spin', state), daemon=True).start()\n"
            "while not state[0]: pass",
            "",
        ),
    ],
    ids=["loaded", "forked", "running"],
)
def test_exit_is_clean(client, ending, output):
    start = "import ctypes, os, sys, threading, gpuabstract.mgpu as mgpu; program = mgpu.load(sys.argv[1])"
    command = [sys.executable, "-Wignore::DeprecationWarning", "-c", f"{start}\n{ending}", client]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr, result.stdout) == (0, "", output)


FAULTING = """
import ctypes, sys, gpuabstract as gpu, gpuabstract.mgpu as mgpu
image = gpu.compile("__global__ void give_up() { __trap(); }")
program = mgpu.load(sys.argv[1])
try:
    program.call("launch", ctypes.c_char_p(image), len(image), ctypes.c_char_p(b"give_up"))
except gpu.DeviceFaultError:
    print("fault", flush=True)
"""


@pytest.mark.gpu_needs("fault_errors")
def test_a_kernels_fault_is_raised_by_the_call_and_exit_is_quiet(client):
    command = [sys.executable, "-c", FAULTING, client]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    # HIP itself reports the queue's error on one, and the launch on the other.
    errors = re.sub(r"^:0:rocdevice\.cpp.*\n", "", result.stderr)
    output = re.sub(r"Kernel Name: .*\nVGPU=.*\n(\t.*\n)+ ", "", result.stdout)
    assert (result.returncode, errors, output) == (0, "", "fault\ndestructor\n")
