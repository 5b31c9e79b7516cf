"""Evaluates many expressions of CUDA C++ in one kernel, since compiling is what takes the time."""

import numpy as np
import pytest

TYPES = {
    **{np.float32: "float", np.float64: "double", np.int32: "int", np.uint32: "unsigned"},
    **{np.int64: "long long", np.uint64: "unsigned long long"},
}
SOURCE = """
template <class T> __device__ void put(unsigned long long* place, T value) {{ *(T*)place = value; }}

extern "C" __global__ void evaluate(unsigned long long* out, {parameters}) {{
    int row = blockIdx.x;
    {variables}
    {statements}
}}
"""


def source(expressions, inputs, scratch=""):
    """`inputs` has the arrays that the expressions name. `scratch` declares what they write to."""
    types = {name: TYPES[values.dtype.type] for name, values in inputs.items()}
    return SOURCE.format(
        parameters=", ".join(f"const {kind}* all_{name}" for name, kind in types.items()),
        variables="".join(f"{kind} {name} = all_{name}[row]; " for name, kind in types.items()) + scratch,
        statements="\n".join(
            f"put(out + {index} * gridDim.x + row, ({text}));" for index, text in enumerate(expressions)
        ),
    )


class Results:
    def __init__(self, stream, expressions, inputs, scratch=""):
        text = source(expressions, inputs, scratch)
        for feature in ["compile", *["float64"] * ("double" in text)]:
            if not stream.device.supports(feature):
                pytest.skip(f"this {stream.device.backend} device does not support {feature}")
        count = len(next(iter(inputs.values())))
        out = stream.zeros((len(expressions), count), np.uint64)
        kernel = stream.device.compile(text).kernel("evaluate")
        kernel.launch(stream, count, 1, out, *map(stream.to_device, inputs.values()))
        self._words = dict(zip(expressions, stream.to_host(out), strict=True))
        self._inputs = inputs

    def of(self, expression, dtype):
        return self._words[expression].astype(f"u{np.dtype(dtype).itemsize}").view(dtype)

    def complaints(self, expression, expected, is_close=False):
        """A line about the first result that is neither close nor the same. Zeros differ, and NaNs do not."""
        actual = self.of(expression, expected.dtype)
        is_same = (actual == expected) & (np.signbit(actual) == np.signbit(expected))
        wrong = np.flatnonzero(~(is_close | is_same | (np.isnan(actual) & np.isnan(expected))))
        return [
            f"{expression} is {actual[row]!r}, not {expected[row]!r}, for "
            f"{ ({name: values[row].item() for name, values in self._inputs.items()}) } ({len(wrong)} in all)"
            for row in wrong[:1]
        ]


def assert_exact(stream, table, inputs, scratch=""):
    """`table` has each expression's expected array."""
    results = Results(stream, list(table), inputs, scratch)
    wrong = [line for item in table.items() for line in results.complaints(*item)]
    assert not wrong, "\n".join(wrong)
