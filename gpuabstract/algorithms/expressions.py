"""The dtype of what a C++ expression gives."""

import numpy as np

from gpuabstract import CompileError, Device
from gpuabstract.algorithms import items
from gpuabstract.algorithms.items import DType
from gpuabstract.algorithms.plans import Source


def result_dtype(
    device: Device, name: str, text: str, variables: dict[str, DType], usual: DType, wraps: bool = True
) -> DType:
    """`usual`, which numpy's arithmetic would give, unless the expression gives another kind of number.

    So `x * 0.5` keeps a float32, although C++ makes a double of it, but it does not keep an integer. Without
    `wraps`, an integer has C++'s type.
    """
    source = Source(*variables.values())
    source.expression(name, text, variables)
    arguments = ", ".join(f"({items.computed(dtype)})0" for dtype in variables.values())
    source.add(f"using Result = decltype(user_{name}({arguments})); __global__ void result(Result*) {{}}")
    with source.compile(device) as module:
        found = module.kernel("algorithms::result").signature[0].type
    if found == "struct" and (complexes := [dtype for dtype in variables.values() if dtype.kind == "c"]):
        return np.result_type(*complexes, usual)
    if found in ("struct", "void"):
        raise CompileError(f"{name}={text!r} does not give a number")
    dtype = np.dtype({"char": "int8", "bfloat16": "float32"}.get(found, found))
    if dtype.kind in "iu" and usual.kind in "iu":
        return usual if wraps and dtype.itemsize <= max(usual.itemsize, 4) else dtype
    if dtype.kind == "f" and usual.kind == "c":
        return np.finfo(usual).dtype
    return usual if dtype.kind == items.kind(usual) else dtype
