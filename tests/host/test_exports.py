"""An export waits for work that reaches the memory indirectly. On the host, numpy can show that."""

import numpy as np

from gpuabstract.testing.conformance.support import pause

SOURCE = """
__device__ int seen;
__global__ void note(int value) { seen = value; }
__global__ void through(int** rows) { *rows[0] = 7; }
"""


def test_a_variable_waits_for_its_modules_launches(gpu_device, gpu_stream):
    module = gpu_device.compile(SOURCE)
    seen, note = module.variable("seen", np.int32), module.kernel("note")
    gpu_stream.call(pause)
    note.launch(gpu_stream, 1, 1, 7)
    assert np.from_dlpack(seen).item() == 7


def test_a_row_waits_for_launches_on_its_table(gpu_device, gpu_stream):
    through, row = gpu_device.compile(SOURCE).kernel("through"), gpu_stream.zeros(1, np.int32)
    table = gpu_stream.pointers([row])
    gpu_stream.synchronize()
    with gpu_device.stream() as other:
        other.call(pause)
        through.launch(other, 1, 1, table)
        assert np.from_dlpack(row).item() == 7
