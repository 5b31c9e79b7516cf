// std::min and std::max alone, for a source that includes nothing.
#pragma once
#if !defined(__GLIBCXX__) && !defined(_LIBCPP_VERSION)  // or else the system's library is here already
#include <gpuabstract/std/common.h>

#include <gpuabstract/begin.h>
namespace std {
#include <gpuabstract/std/min_max.h>
}  // namespace std
#include <gpuabstract/end.h>
#endif
