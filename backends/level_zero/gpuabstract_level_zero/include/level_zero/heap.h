// malloc, new and their opposites, over support/heap.h.
#pragma once

#include <gpuabstract/primitives.h>

extern "C" {
__device__ __attribute__((const)) __attribute__((address_space(1))) char* gpuabstract_heap();
__device__ void* gpuabstract_allocate(__attribute__((address_space(1))) char* heap, size_t size);
__device__ void gpuabstract_release(__attribute__((address_space(1))) char* heap, void* start);

GPUABSTRACT_DEVICE_ void* malloc(size_t size) noexcept {
    return gpuabstract_allocate(gpuabstract_heap(), size);
}
GPUABSTRACT_DEVICE_ void free(void* start) noexcept { gpuabstract_release(gpuabstract_heap(), start); }
}

GPUABSTRACT_DEVICE_ void* operator new(size_t size) { return malloc(size); }
GPUABSTRACT_DEVICE_ void* operator new[](size_t size) { return malloc(size); }
GPUABSTRACT_DEVICE_ void operator delete(void* start) noexcept { free(start); }
GPUABSTRACT_DEVICE_ void operator delete[](void* start) noexcept { free(start); }
GPUABSTRACT_DEVICE_ void* operator new(size_t, void* place) noexcept { return place; }
GPUABSTRACT_DEVICE_ void* operator new[](size_t, void* place) noexcept { return place; }
