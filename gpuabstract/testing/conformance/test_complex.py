"""cuComplex.h and hip/hip_complex.h."""

import numpy as np
import pytest


@pytest.mark.parametrize("prefix", ["cu", "hip"])
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_arithmetic(gpu_stream, kernels, prefix, dtype):
    limits = np.finfo(dtype)
    z = np.random.default_rng(0).normal(size=(32, 6)).view(complex).astype(dtype)
    z[0, :2] *= limits.max**0.75  # whose squares overflow
    z[1, :2] *= limits.tiny**0.75
    z[2, 0] = 0
    out = gpu_stream.empty((32, 9), dtype)
    kernels("complex").kernel(f"{prefix}_{dtype}").launch(gpu_stream, 1, 32, gpu_stream.to_device(z), out)
    a, b, c = z.astype(complex).T
    expected = [a + b, a - b, a * c, a / b, a * c + b, a.conj(), 1j * a.conj(), abs(a), np.full(32, 1 + 2j)]
    np.testing.assert_allclose(gpu_stream.to_host(out).T, expected, rtol=8 * limits.eps)
