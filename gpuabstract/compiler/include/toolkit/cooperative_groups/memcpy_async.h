// Copies that a group makes together. Each thread copies its share at once, so waiting is a barrier.
#pragma once

#include <gpuabstract/begin.h>

#include <cooperative_groups.h>

namespace gpuabstract::groups {

template <class T> constexpr size_t alignment = alignof(T);
template <> inline constexpr size_t alignment<void> = 1;

template <size_t piece, class Group>
GPUABSTRACT_DEVICE_ void copy(const Group& group, void* to, const void* from, size_t size) {
    typedef unsigned __attribute__((__may_alias__)) Word;
    for (size_t i = group.thread_rank(); i < size / piece; i += group.size()) {
        if constexpr (piece == sizeof(Word)) static_cast<Word*>(to)[i] = static_cast<const Word*>(from)[i];
        else static_cast<char*>(to)[i] = static_cast<const char*>(from)[i];
    }
}

}  // namespace gpuabstract::groups

namespace cooperative_groups {

template <class Group, class T, class Size>
GPUABSTRACT_DEVICE_ void memcpy_async(const Group& group, T* to, const T* from, const Size& bytes) {
    const size_t size = size_t(bytes);
    if (gpuabstract::groups::alignment<T> >= 4 && size % 4 == 0)
        gpuabstract::groups::copy<4>(group, to, from, size);
    else gpuabstract::groups::copy<1>(group, to, from, size);
}

// These two sizes count items.
template <class Group, class T, class Room, class Count>
GPUABSTRACT_DEVICE_ void memcpy_async(const Group& group, T* to, const Room& room, const T* from,
                                      const Count& count) {
    const size_t items = size_t(room) < size_t(count) ? size_t(room) : size_t(count);
    cooperative_groups::memcpy_async(group, to, from, items * sizeof(T));
}

template <class Group> GPUABSTRACT_DEVICE_ void wait(const Group& group) { group.sync(); }
template <unsigned Stage, class Group> GPUABSTRACT_DEVICE_ void wait_prior(const Group& group) {
    group.sync();
}

}  // namespace cooperative_groups

#include <gpuabstract/end.h>
