// Closes what begin.h opened.
#ifndef __CUDACC_RTC__
#pragma pop_macro("GPUABSTRACT_IN_LIBRARY_")
#if !defined(GPUABSTRACT_IN_LIBRARY_) && __has_include(<gpuabstract_restore_macros.h>)
#include <gpuabstract_restore_macros.h>
#endif
#endif
