// The functions that CUDA C++ has with no #include, over a backend's primitives.
#pragma once

#include "atomics.h"
#include "cache_hints.h"
#include "intrinsics.h"
#include "math/nearest.h"
#include "threads.h"
#include "warps.h"
