// Opens a header that users include. Until end.h, their macros are hidden, so that `#define T float` leaves
// the library's own T alone. The pair may nest. compiler/preamble.py writes the list of macros.
// NVRTC cannot hide a macro, so in code that it reads every private name ends in an underscore.
#ifndef __CUDACC_RTC__
#if !defined(GPUABSTRACT_IN_LIBRARY_) && __has_include(<gpuabstract_hide_macros.h>)
#include <gpuabstract_hide_macros.h>
#endif
#pragma push_macro("GPUABSTRACT_IN_LIBRARY_")
#define GPUABSTRACT_IN_LIBRARY_
#endif
