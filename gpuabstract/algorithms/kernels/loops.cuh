// For a CPU, where a block is one thread.
#pragma once

#include "items.cuh"

namespace algorithms {

// Calls `visit(i, slots)` with an array of `slot_of(i)`, `slot_of(i + 1)` and so on. Slots are worked out in
// batches, which the compiler turns into vectors. They are handed over several at a time, in registers,
// since a CPU may hold back a load until it knows where each earlier store goes.
template <class SlotOf, class Visit>
GPUABSTRACT_INLINE void in_batches(u64 start, u64 end, SlotOf slot_of, Visit visit) {
    constexpr u32 batch = 256, group = 8;
    for (; end - start >= batch; start += batch) {
        u32 slots[batch];
        for (u32 i = 0; i < batch; ++i) slots[i] = slot_of(start + i);
        for (u32 i = 0; i < batch; i += group) {
            u32 some[group];
#pragma unroll
            for (u32 j = 0; j < group; ++j) some[j] = slots[i + j];
            visit(start + i, some);
        }
    }
    for (; start < end; ++start) {
        const u32 one[] = {slot_of(start)};
        visit(start, one);
    }
}

}  // namespace algorithms
