// HIP's names for what cuComplex.h has.
#pragma once

#include <cuComplex.h>

typedef cuFloatComplex hipFloatComplex, hipComplex;
typedef cuDoubleComplex hipDoubleComplex;

#define hipCrealf cuCrealf
#define hipCreal cuCreal
#define hipCimagf cuCimagf
#define hipCimag cuCimag
#define hipConjf cuConjf
#define hipConj cuConj
#define hipCabsf cuCabsf
#define hipCabs cuCabs
#define hipCaddf cuCaddf
#define hipCadd cuCadd
#define hipCsubf cuCsubf
#define hipCsub cuCsub
#define hipCmulf cuCmulf
#define hipCmul cuCmul
#define hipCdivf cuCdivf
#define hipCdiv cuCdiv
#define hipCfmaf cuCfmaf
#define hipCfma cuCfma
#define make_hipComplex make_cuComplex
#define make_hipFloatComplex make_cuFloatComplex
#define make_hipDoubleComplex make_cuDoubleComplex
#define hipComplexFloatToDouble cuComplexFloatToDouble
#define hipComplexDoubleToFloat cuComplexDoubleToFloat

GPUABSTRACT_INLINE_ float hipCsqabsf(hipFloatComplex z_) { return cuCrealf(cuCmulf(z_, cuConjf(z_))); }
GPUABSTRACT_INLINE_ double hipCsqabs(hipDoubleComplex z_) { return cuCreal(cuCmul(z_, cuConj(z_))); }
