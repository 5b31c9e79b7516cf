"""Makes the named kernel fault, and says which call raised."""

import contextlib
import sys

import gpuabstract as gpu
from gpuabstract import settings
from gpuabstract.testing.conformance.programs.belongings import Belongings
from gpuabstract.testing.conformance.support import KERNELS, PATIENCE, held, raises

device = gpu.device()
kernel = device.compile(KERNELS / "diagnostics.cu").kernel(sys.argv[1])
closed, alive_at_exit = Belongings(device), Belongings(device)
stream = closed.stream
kernel.launch(stream, 1, 1, 0)
device.synchronize()
can_hold = device.supports("host_calls") and not settings.LAUNCH_BLOCKING.get()

with raises(gpu.DeviceFaultError, "restart"):
    call = "launch"
    with held(stream) if can_hold else contextlib.nullcontext():  # or the launch might see its own fault
        kernel.launch(stream, 2, 2, 1)
    call = "synchronize"
    stream.synchronize(timeout=PATIENCE)
print("raised by", call)

with raises(gpu.DeviceFaultError, "restart"):
    alive_at_exit.use()
    alive_at_exit.stream.synchronize(timeout=PATIENCE)
closed.close()
