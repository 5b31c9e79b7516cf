// All that cuda_fp16.h and cuda_bf16.h have in common. Each includes this once, having defined:
//   Half, Half2, HalfRaw, Half2Raw   its types
//   OtherHalf                        the other header's Half
//   Format16                         a struct of formats.h
//   NAMED(before, after)             a function's name, with the format's in the middle
//   NO_CONVERSIONS, NO_OPERATORS, NO_PAIR_OPERATORS   where the user has asked for none
// Overloads are NVIDIA's, one for one, so that the same expressions are ambiguous.

#include "formats.h"
#include "types.h"
#include "conversions.h"
#include "arithmetic.h"
#include "comparisons.h"
#include "operators.h"
#include "threads.h"

#undef Half
#undef Half2
#undef HalfRaw
#undef Half2Raw
#undef OtherHalf
#undef Format16
#undef NAMED
#undef NO_CONVERSIONS
#undef NO_OPERATORS
#undef NO_PAIR_OPERATORS
