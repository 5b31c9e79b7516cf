// A program for HIP.
#include <hip/hip_runtime.h>

#include <hipcub/hipcub.hpp>
#include <iostream>
#include <vector>

#define CHECK(call) if (hipError_t status = (call); status != hipSuccess) std::cerr << hipGetErrorString(status)

template <class T, int factor> __global__ void scale(T* values) {
    HIP_DYNAMIC_SHARED(T, staged)
    staged[hipThreadIdx_x] = values[hipThreadIdx_x];
    __syncthreads();
    values[hipThreadIdx_x] = factor * staged[hipBlockDim_x - 1 - hipThreadIdx_x];
}

__global__ void largest(int64_t* out) {
    __shared__ hipcub::BlockReduce<int64_t, 4>::TempStorage scratch;
    const int64_t value = hipcub::BlockReduce<int64_t, 4>(scratch).Reduce(threadIdx.x, hipcub::Max());
    if (threadIdx.x == 0) *out = value;
}

int main() {
    std::vector<int> numbers(4);
    int* values;
    hipDeviceProp_t properties;
    CHECK(hipGetDeviceProperties(&properties, 0));
    CHECK(hipMalloc(&values, 16));
    CHECK(hipMemcpy(values, numbers.data(), 16, hipMemcpyHostToDevice));
    hipLaunchKernelGGL(HIP_KERNEL_NAME(scale<int, 3>), dim3(1), dim3(properties.warpSize), 16, 0, values);
    scale<int, 5><<<1, 4, 16, hipStreamDefault>>>(values);
}
