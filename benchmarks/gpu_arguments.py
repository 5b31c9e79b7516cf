"""What a struct argument and a graph's update cost, each beside our own way without it."""

from collections.abc import Iterator

import numpy as np
from harness import OURS, Row, compare, loop

import gpuabstract as gpu

SOURCE = """
struct State { int n, i, j; float a, b, c; const float* x; float* y; };
__global__ void apart(int n, int i, int j, float a, float b, float c, const float* x, float* y) {
    if (threadIdx.x < n) y[threadIdx.x] += (i + j + a + b + c) * x[threadIdx.x];
}
__global__ void together(State s) {
    if (threadIdx.x < s.n) s.y[threadIdx.x] += (s.i + s.j + s.a + s.b + s.c) * s.x[threadIdx.x];
}
__global__ void add(float amount, float* y) { *y += amount; }
"""
BATCH, ROUNDS, NODES = 300, 41, 100
CAPTURE = f"""
with stream.capture() as graph:
    for _ in range({NODES}):
        add.launch(stream, 1, 1, 1.0, y)
graph.launch(stream)
"""


def rows(device: gpu.Device) -> Iterator[Row]:
    module, stream = device.compile(SOURCE), device.stream()
    x, y = stream.to_device(np.ones(32, np.float32)), stream.zeros(32, np.float32)
    scope = {name: module.kernel(name) for name in ("apart", "together", "add")}
    scope |= {"stream": stream, "x": x, "y": y}

    def row(work: str, statements: dict[str, str], count: int, target: float, added: int) -> Row:
        stream.fill(y, 0)
        samplers = {name: loop(text, scope, count, stream.synchronize) for name, text in statements.items()}
        result = compare(work, samplers, [*samplers][1:], target, ROUNDS)
        assert stream.to_host(y)[0] == added * count * len(samplers) * (ROUNDS + 1)
        return result

    fields = '{"n": 32, "i": 1, "j": 0, "a": 0.5, "b": 0.25, "c": 0.25, "x": x, "y": y}'
    statements = {
        OURS: f"together.launch(stream, 1, 32, {fields})",
        "eight parameters": "apart.launch(stream, 1, 32, 32, 1, 0, 0.5, 0.25, 0.25, x, y)",
    }
    yield row("Launch with a dict of eight fields", statements, BATCH, 1.5, 2)

    with stream.capture() as graph:
        for _ in range(NODES):
            scope["add"].launch(stream, 1, 1, 1.0, y)
    scope |= {"kept": graph, "node": graph.nodes[NODES // 2]}
    statements = {OURS: "node.update(1.0, y); kept.launch(stream)", "capturing again": CAPTURE}
    yield row(f"Update one of {NODES} nodes and launch", statements, 5, 0.2, NODES)
