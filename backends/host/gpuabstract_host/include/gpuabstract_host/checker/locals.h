// The local arrays that have gaps (../local_arrays.h).
#pragma once

#include "claims.h"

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

// A kernel that was stopped has not left its own.
inline void forget_locals(Agent& a) {
    if (!a.local_count) return;
    for (auto& locals : a.locals) locals.clear();
    a.local_count = 0;
}

__attribute__((noinline)) inline void report_local(Agent& a, const Local& local, u64 address, u32 kind,
                                                   u64 place) {
    Finding finding = finding_of(a, Problem::outside_local, place, kind);
    finding.address = address < local.start ? address : std::max(address, end_of(local));
    finding.nearest = local;
    finding.size = local.item_size;
    snprintf(finding.text, sizeof finding.text, "%s", local.name);
    report(a, finding);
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
    for (const Local& local : a.locals[a.thread]) {
        const bool is_near = address + size > local.start - local_gap && address < end_of(local) + local_gap;
        if (is_near && !holds(local, address, size)) report_local(a, local, address, kind, place);
    }
    if (is_outside_frames(a, address)) report(a, finding_of(a, Problem::outside_local, place, kind));
}

}  // namespace gpuabstract::checks
