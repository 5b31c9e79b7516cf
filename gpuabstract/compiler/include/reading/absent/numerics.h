// What device code gets by way of cuBLAS, cuDNN, NCCL, PyTorch and their like.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <stdint.h>
