// The upper half of a float: __nv_bfloat16 and __nv_bfloat162.
#pragma once
#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#include "cuda_fp16.h"

#include <gpuabstract/begin.h>

#define Half __nv_bfloat16
#define Half2 __nv_bfloat162
#define HalfRaw __nv_bfloat16_raw
#define Half2Raw __nv_bfloat162_raw
#define OtherHalf __half
#define Format16 gpuabstract::Bfloat16
#define NAMED(before, after) before##bfloat16##after
#ifdef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define NO_CONVERSIONS
#endif
#ifdef __CUDA_NO_BFLOAT16_OPERATORS__
#define NO_OPERATORS
#endif
#ifdef __CUDA_NO_BFLOAT162_OPERATORS__
#define NO_PAIR_OPERATORS
#endif
#include <gpuabstract/float16/library.h>

GPUABSTRACT_INLINE_ __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 x) { return {x, x}; }

#ifndef __CUDA_NO_HALF_CONVERSIONS__
GPUABSTRACT_INLINE_ __half::__half(__nv_bfloat16 x) : __half(__bfloat162float(x)) {}
#endif
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
GPUABSTRACT_INLINE_ __nv_bfloat16::__nv_bfloat16(__half x) : __nv_bfloat16(__half2float(x)) {}
#endif

#include <gpuabstract/float16/constants.h>

#ifndef CUDA_NO_BFLOAT16
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
#endif

#include <gpuabstract/end.h>
