// The heap: cells, and after them a bit for each that is in use. An allocation's first cell holds its length.
// No thread waits for another. kernel_memory.py provides the memory.
#pragma once

#define GLOBAL __attribute__((address_space(1)))

struct alignas(16) Cell {
    unsigned count;
};

constexpr unsigned cell_count = (8 << 20) / sizeof(Cell);

struct Heap {
    Cell cells[cell_count];
    unsigned used[cell_count / 32];
    unsigned cursor;  // deals places out in turn, so that threads rarely want the same one
};

// Of the cells from `first` up to `end`, those in the same word as the first.
static __device__ unsigned bits_of(unsigned first, unsigned end) {
    return (end - first < 32 ? (1u << (end - first)) - 1 : ~0u) << first % 32;
}

static __device__ void give_back(Heap& heap, unsigned first, unsigned end) {
    for (unsigned at = first; at < end; at = (at | 31) + 1) {
        __scoped_atomic_fetch_and(&heap.used[at / 32], ~bits_of(at, end), __ATOMIC_RELAXED,
                                  __MEMORY_SCOPE_DEVICE);
    }
}

// Takes all of these cells and returns 0, or takes none and returns the next place that is worth trying.
static __device__ unsigned take(Heap& heap, unsigned first, unsigned end) {
    for (unsigned at = first, expected = 0; at < end;) {
        const unsigned bits = bits_of(at, end),
                       found = compare_and_swap(&heap.used[at / 32], expected, expected | bits);
        if (found & bits) {
            give_back(heap, first, at);
            const unsigned last = 31 - __builtin_clz(found & bits);
            return at / 32 * 32 + last + __builtin_ctzll(~(unsigned long long)(found >> last));
        }
        if (found == expected) at = (at | 31) + 1;
        expected = found == expected ? 0 : found;
    }
    return 0;
}

extern "C" __device__ void* gpuabstract_allocate(GLOBAL char* memory, unsigned long size) {
    Heap& heap = *(Heap*)memory;
    if (size > sizeof heap.cells - sizeof(Cell)) return nullptr;
    const unsigned count = 1 + (size + sizeof(Cell) - 1) / sizeof(Cell);
    const unsigned start =
        __scoped_atomic_fetch_add(&heap.cursor, count, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE) % cell_count;
    bool has_wrapped = false;
    for (unsigned first = start; !has_wrapped || first < start;) {
        if (first + count > cell_count) {
            if (has_wrapped) break;
            has_wrapped = true;
            first = 0;
        } else if (const unsigned next = take(heap, first, first + count)) {
            first = next;
        } else {
            fence();
            heap.cells[first].count = count;
            return &heap.cells[first + 1];
        }
    }
    return nullptr;
}

extern "C" __device__ void gpuabstract_release(GLOBAL char* memory, void* start) {
    if (!start) return;
    Heap& heap = *(Heap*)memory;
    const unsigned first = (Cell*)start - 1 - heap.cells, count = heap.cells[first].count;
    fence();
    give_back(heap, first, first + count);
}
