// cuRAND's pseudorandom generators for device code: XORWOW, Philox and MRG32k3a.
#pragma once
#define CURAND_KERNEL_H_

#include <gpuabstract/begin.h>

#include <gpuabstract/random/distributions.h>
#include <gpuabstract/random/poisson.h>

#include <gpuabstract/end.h>
