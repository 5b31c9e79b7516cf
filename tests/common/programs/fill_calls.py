"""Prints the names of the driver's calls that queue work, a line for each of several fills."""

import re

import numpy as np
from driver_calls import Driver

import gpuabstract as gpu

driver, names = Driver(), []
stream = gpu.device().stream()
wide = np.dtype([("a", "f8"), ("b", "u1", 5)])
for dtype, value in (("u1", 1), ("f4", 0.1), ("f8", 0.1), ("c16", 0.1 + 2j), (wide, (0.1, range(5)))):
    buffer = stream.empty(1 << 14, dtype)
    for view in (buffer, buffer[1:], buffer[::-3]):
        stream.fill(view, value)  # the first may load our kernels
        driver.on_call = lambda call, _: names.append(call.name)
        stream.fill(view, value)
        driver.on_call = lambda *_: None
        print(*[name for name in names if re.search("Launch|Mem(set|cpy|ory)|Fill|Copy", name)])
        names.clear()
stream.close()
