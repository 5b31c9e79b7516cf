// What a kernel can use of the driver's header.
#pragma once

#include <cuda_runtime.h>
#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION CUDART_VERSION

typedef unsigned long long CUdeviceptr, CUtexObject, CUsurfObject;
typedef struct CUstream_st* CUstream;
