// The local variables that have gaps or marks (../local_arrays.h).
#pragma once

#include "claiming.h"

namespace gpuabstract::checks {

inline void enter_local(u64 address, u64 size, u64 item_size, const char* name) {
    Agent& a = *current;
    if (a.claims_locals) end_all_claims(a);
    a.locals[a.thread].push_back({{address, size}, item_size, name});
    ++a.local_count;
}

inline void leave_local() {
    Agent& a = *current;
    a.locals[a.thread].pop_back();
    --a.local_count;
}

inline void mark_local(u64 address, u64 size, u64 item_size, const char* name, u64 place) {
    Agent& a = *current;
    std::vector<Mark>& marks = a.marks[a.thread];
    const auto known = std::find_if(marks.begin(), marks.end(), [&](const Mark& m) { return m.place == place; });
    const bool is_local = holds(a.stack, address) || holds(a.fibers, address);
    const Mark mark = {{{address, is_local ? size : 0}, item_size, name}, place};
    if (known != marks.end()) return void(*known = mark);
    if (!is_local) return;
    if (a.claims_locals) end_all_claims(a);
    marks.push_back(mark);
    ++a.local_count;
}

// A kernel that was stopped has not left its own.
inline void forget_locals(Agent& a) {
    if (!a.local_count) return;
    for (auto& locals : a.locals) locals.clear();
    for (auto& marks : a.marks) marks.clear();
    a.local_count = 0;
}

// Whether it is on a stack, and in none of the present thread's frames.
inline bool is_outside_frames(const Agent& a, u64 address) {
    const u64 lowest = u64(__builtin_frame_address(0));
    const u64 end = holds(a.fibers, lowest) ? lowest - (lowest - a.fibers.start) % abi::Worker::stack_bytes +
                                                  abi::Worker::stack_bytes
                                            : a.share.stack_end;
    return address - lowest >= end - lowest && (holds(a.stack, address) || holds(a.fibers, address)) &&
           !holds({u64(a.share.launch), sizeof(abi::Launch)}, address);
}

__attribute__((noinline)) inline void check_locals(u64 address, u64 size, u32 kind, u64 place) {
    Agent& a = *current;
    if (hold_to_local(a, address, size, kind, place)) return;
    for (const Local& local : a.locals[a.thread]) {
        const bool is_near = address + size > local.start - local_gap && address < end_of(local) + local_gap;
        if (is_near && !holds(local, address, size)) report_local(a, local, address, size, kind, place);
    }
    if (is_outside_frames(a, address)) report(a, finding_of(a, Problem::outside_local, place, kind));
}

}  // namespace gpuabstract::checks
