// The local arrays that have gaps (../local_arrays.h).
#pragma once

#include "agent.h"

namespace gpuabstract::checks {

inline void enter_local(u64 address, u64 size, u64 item_size, const char* name) {
    Agent& a = *current;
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

__attribute__((noinline)) inline void check_locals(u64 address, u64 size, u32 kind, u64 place) {
    Agent& a = *current;
    for (const Local& local : a.locals[a.thread]) {
        const bool is_near = address + size > local.start - local_gap && address < end_of(local) + local_gap;
        if (is_near && !holds(local, address, size)) report_local(a, local, address, kind, place);
    }
}

}  // namespace gpuabstract::checks
