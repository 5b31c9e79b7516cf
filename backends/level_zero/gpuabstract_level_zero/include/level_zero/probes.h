// On this target a kernel's type has a calling convention of its own. The only way to spell it in a
// parameter or a cast is `__global__`, which clang obeys while warning that it does not.
#pragma once
#include <gpuabstract/signature.h>

namespace gpuabstract {
template <class... T_>
__host__ __device__ Codes<Parameter_<T_>::code_...> describe_(__global__ void (*)(T_...));

template <class... T_> struct Types_;
template <class... T_> __host__ __device__ Types_<T_...> types_of_(__global__ void (*)(T_...));
}
