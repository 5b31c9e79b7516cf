#include <gpuabstract/view.h>

struct Polynomial {
    const float* coefficients;  // the highest power's first
    int count;
};

__global__ void evaluate(Polynomial polynomial, gpuabstract::View<const float, 1> x, float* y) {
    const long long i = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x;
    if (i >= x.shape(0)) return;
    float value = 0;
    for (int k = 0; k < polynomial.count; ++k) value = value * x(i) + polynomial.coefficients[k];
    y[i] = value;
}
