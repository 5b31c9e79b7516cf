// IEEE half precision: __half and __half2.
#pragma once
#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

#include <gpuabstract/begin.h>

#define Half __half
#define Half2 __half2
#define HalfRaw __half_raw
#define Half2Raw __half2_raw
#define OtherHalf __nv_bfloat16
#define Format16 gpuabstract::Binary16
#define NAMED(before, after) before##half##after
#ifdef __CUDA_NO_HALF_CONVERSIONS__
#define NO_CONVERSIONS
#endif
#ifdef __CUDA_NO_HALF_OPERATORS__
#define NO_OPERATORS
#endif
#ifdef __CUDA_NO_HALF2_OPERATORS__
#define NO_PAIR_OPERATORS
#endif
#include <gpuabstract/float16/library.h>

GPUABSTRACT_INLINE_ __half2 __half2half2(__half x) { return {x, x}; }

#include <gpuabstract/float16/constants.h>

#ifndef CUDA_NO_HALF
typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
#endif

#include <gpuabstract/end.h>
