"""Small CUDA kernels, each made from its number alone, that have exactly one right answer."""

import hashlib
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from differential.expressions import INTEGERS, Dice
from differential.statements import COOPERATIVE, SOLITARY, Place, braces, early_return, statements

COUNT = 5100
# These have no answer to trust.
LEFT_OUT = (
    716,  # nvcc 13.0 lets a warp reach a barrier in parts after a 64-bit atomic on shared memory
    2063,  # nvcc 13.0 gives another answer than under -G for an atomicSub of `x << 31`
    3482,  # racecheck warns of a read, after __syncwarp, of what a lane wrote before it ended
)
PRELUDE = Path(__file__).with_name("prelude.cu").read_text()
BLOCKS = (
    *((n, 1, 1) for n in (32, 32, 64, 64, 96, 128, 7, 33, 48, 80)),
    *((8, 8, 1), (32, 2, 1), (16, 3, 1), (5, 9, 1), (4, 4, 4), (2, 8, 6), (3, 5, 3)),
)
TOTALS_BYTES = 56


@dataclass(frozen=True)
class Kernel:
    number: int
    source: str
    grid: int
    block: tuple
    shared_bytes: int

    @property
    def name(self):
        return f"k{self.number}"

    def blank_output(self):
        """Room for the Totals and then a word for each thread. As a float, the filling is a whole number."""
        return np.full(TOTALS_BYTES + 8 * self.grid * math.prod(self.block), 0x4B, np.uint8)


def generate(number):
    dice, name = Dice(number), f"k{number}"
    block, grid = dice.pick(*BLOCKS), dice.between(1, 2)
    threads = math.prod(block)
    # Few features in each kernel, so that one fault does not hide the rest.
    features = tuple(feature for feature in SOLITARY + COOPERATIVE if dice.chance(0.25))
    features += ("recursion",) * dice.chance(0.04)
    if "masks" in features:
        features += (dice.pick("shuffles", "shuffles", "votes", "matches", "reductions"),)
    types = tuple(dice.pick(*INTEGERS) for _ in "abc")
    real, gaps = dice.pick("float", "float", "double"), threads % 32 != 0 or "returns" in features
    place = Place(dice, name, features, threads, types, real, gaps=gaps)
    body = early_return(place) if "returns" in features and dice.chance(0.6) else []
    body += statements(place, 2)
    setup, shared_bytes = declarations(place, block, "\n".join(body))
    head = f'extern "C" __global__ void {name}(const Inputs* in, Totals* totals)'
    lines = [f"// <<<{grid}, dim3{block}, {shared_bytes}>>>"]
    lines += [line for function in place.functions for line in function]
    lines += braces(head, [*setup, *body, "*out = ((h * 31 + a) * 31 + b) * 31 + c;"])
    return Kernel(number, "\n".join(lines) + "\n", grid, block, shared_bytes)


def declarations(place, block, body):
    """The lines that define what `body` uses, and the bytes of dynamic shared memory that they need."""
    dice, threads, shared_bytes = place.dice, place.threads, 0
    t = "threadIdx.x" + " + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)" * (block[1] > 1)
    lines = [
        f"u32 t = {t}, lane = t % 32;",
        f"u64* out = (u64*)(totals + 1) + blockIdx.x * {threads} + t;",
        f"u64 h = in->words[(blockIdx.x * {threads} + t + {dice.between(0, 255)}) % 256];",
        "{} a = h >> 7; {} b = h * h; {} c = h >> 29;".format(*place.types),
    ]
    if "reals" in place.features:
        lines.append(f"{place.real} x = in->{place.real}s[h % 64];")
    if "list[" in body:
        lines.append(f"{dice.pick(*INTEGERS)} list[4] = {{1, 2}};")
    if "structs" in place.features:
        lines.append("Record r = {(i8)a, (u32)b, {(i16)c, -5}, (i64)h};")
    if "slots[" in body:
        element = dice.pick(*INTEGERS)
        if dice.chance(0.4):
            shared_bytes = threads * int(element[1:]) // 8
            lines += ["extern __shared__ u64 dynamic[];", f"{element}* slots = ({element}*)dynamic;"]
        else:
            lines.append(f"__shared__ {element} slots[{threads}];")
        if "returns" in place.features:  # a thread may end before its first exchange
            lines += ["slots[t] = h;", "__syncthreads();"]
    if "tally." in body:
        lines += [
            "__shared__ Totals tally;",
            "if (t == 0) tally = {0, 0, 0, ~0u, 0, 0, 1, 0x7fffffff, -9, 0, 0, 9};",
            "__syncthreads();",
        ]
    return lines, shared_bytes


def source_of(kernels):
    return "\n".join([PRELUDE, *(kernel.source for kernel in kernels)])


def inputs():
    """The bytes of the Inputs."""
    dice = Dice(5000)
    words = [dice.between(0, 2**32 - 1) for _ in range(512)]
    reals = [math.nan, -math.nan, math.inf, -math.inf, 0.0, -0.0, 0.5, -0.75, -1.0, 2.5, 1e-40, 3e38]
    reals += [sign * 2.0**power for power in (31, 32, 63, 64) for sign in (1, -1)]
    reals += [math.ldexp(dice.fraction() - 0.4, dice.between(-4, 36)) for _ in range(64 - len(reals))]
    parts = np.array(words, "<u4"), np.array(reals, "<f4"), np.array(reals, "<f8")
    return np.concatenate([part.view(np.uint8) for part in parts])


def digest(data):
    return hashlib.sha256(data).hexdigest()[:8]
