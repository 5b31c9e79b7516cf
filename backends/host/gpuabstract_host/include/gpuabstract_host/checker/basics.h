// Words that several threads use without a lock, and memory that costs nothing until it is touched.
#pragma once

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <new>

#include "interface.h"

#define GPUABSTRACT_QUICK_ inline __attribute__((always_inline))
#define GPUABSTRACT_SELDOM_(condition) __builtin_expect(condition, false)

namespace gpuabstract::checks {

template <class T> GPUABSTRACT_QUICK_ T load(const T& word) {
    return __atomic_load_n(&word, __ATOMIC_ACQUIRE);
}

template <class T, class U> GPUABSTRACT_QUICK_ void store(T& word, U value) {
    __atomic_store_n(&word, value, __ATOMIC_RELEASE);
}

template <class T> bool replace(T& word, T expected, T value) {
    return __atomic_compare_exchange_n(&word, &expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

// For a few instructions' work, which is not worth a sleep.
class BriefLock {
public:
    void lock() {
        // A kernel that overflows its stack is left by a long jump, so let that happen before the lock is
        // held.
        load(static_cast<const char*>(__builtin_frame_address(0))[-4000]);
        for (u32 tries = 0; load(is_held_) || __atomic_exchange_n(&is_held_, true, __ATOMIC_ACQUIRE);
             ++tries) {
            if (tries > 1000) sched_yield();
        }
    }
    void unlock() { store(is_held_, false); }

private:
    bool is_held_ = false;
};

inline u64 end_of(Range range) { return range.start + range.size; }

inline bool holds(Range range, u64 address, u64 size = 1) {
    return address - range.start < range.size && size <= end_of(range) - address;
}

inline bool meet(Range a, Range b) { return a.start < end_of(b) && b.start < end_of(a); }

// Of ranges in order, the last that starts at or before the address, or else null.
inline const Range* last_from(const Range* ranges, u64 count, u64 address) {
    if (!count || address < ranges->start) return nullptr;
    for (; count > 1; count -= count / 2) {
        if (ranges[count / 2].start <= address) ranges += count / 2;
    }
    return ranges;
}

template <class T> T* reserve(u64 count) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void* memory = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, flags, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    madvise(memory, count * sizeof(T), MADV_NOHUGEPAGE);  // little of it may be touched
    return static_cast<T*>(memory);
}

// Zeroes private memory, and gives its whole pages back to the system.
inline void erase(void* first, void* end) {
    static const u64 page = getpagesize();
    const u64 low = (u64(first) + page - 1) / page * page, high = u64(end) / page * page;
    if (low >= high) return void(__builtin_memset(first, 0, u64(end) - u64(first)));
    __builtin_memset(first, 0, low - u64(first));
    madvise(reinterpret_cast<void*>(low), high - low, MADV_DONTNEED);
    __builtin_memset(reinterpret_cast<void*>(high), 0, u64(end) - high);
}

// These operations on a futex change nothing, and fail where the access would fault.
inline bool is_usable(u64 address, u32 kind) {
    u32 other = 0;
    const u64 word = address / 4 * 4;
    const long result = kind & writes ? syscall(SYS_futex, &other, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
                                                FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_LT, 0))
                                      : syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &other, 0);
    return result >= 0 || errno != EFAULT;
}

inline double seconds_now() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

}  // namespace gpuabstract::checks
