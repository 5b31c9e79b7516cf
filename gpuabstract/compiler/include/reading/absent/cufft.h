// The types of cuFFT and hipFFT that kernels take.
#include <cuComplex.h>

typedef int cufftHandle, hipfftHandle;
typedef float cufftReal, hipfftReal;
typedef double cufftDoubleReal, hipfftDoubleReal;
typedef cuComplex cufftComplex, hipfftComplex;
typedef cuDoubleComplex cufftDoubleComplex, hipfftDoubleComplex;
