// Reads of shared memory that was written before the latest barrier. They wait in a list, and if the next
// barrier comes before any other use of their variable, the cells need never hear of them.
#pragma once

#include "agent.h"

namespace gpuabstract::checks {

void check_in_cells(u64 address, u64 size, u32 kind, u64 place);  // accesses.h

// `offset` is where the variable's cells start.
inline bool may_all_read(const Agent& a, const Box& box, u32 offset) {
    const auto is_settled = [&](Cell& cell) {
        const Access write = cell.write & ~agreed;
        return write >= a.valid_from[shared] && write < a.until[shared] &&
               !(cell.read & has_update && extra_of(cell).update >= a.until[shared]);
    };
    const bool has_gaps = abs(box.step_x) > box.size;
    for (int row = 0; row < (box.step_y ? box.height : 1); ++row) {
        for (int column = 0; column < (has_gaps ? box.width : 1); ++column) {
            const Span span = has_gaps ? box.item(column, row) : box.row(row);
            if (!all_cells(*a.shared_chunk, offset + span.low, offset + span.high, is_settled)) return false;
        }
    }
    return true;
}

// Any other use of the variable then has to open a window, and so to call tell_cells_of_shared_reads.
inline void begin_shared_reads(Agent& a, u64 variable) {
    if (a.has_shared_reads(variable)) return;
    a.variables_read.push_back(variable);
    for (u32 index : a.open_windows) {
        if (a.windows[index].extent.start == variable) a.windows[index].close();
    }
}

inline void forget_shared_reads(Agent& a) { a.shared_reads.clear(), a.variables_read.clear(); }

// Thread by thread, as they were made. Their claims must have ended.
inline void tell_cells_of_shared_reads(Agent& a) {
    a.variables_read.clear();
    const u32 thread = a.thread;
    u32 end_rank = 0;
    for (const SharedReads& each : a.shared_reads) end_rank = std::max(end_rank, each.box.end_rank());
    for (a.thread = 0; a.thread < end_rank; ++a.thread) {
        for (const auto& [base, access, box, turns, turn_step, ranks] : a.shared_reads) {
            const auto [column, row] = box.position_of(a.thread);
            if (u32(column) >= u32(box.width) || u32(row) >= u32(box.height) ||
                (ranks && !bits_at(*ranks, a.thread, 1)))
                continue;
            for (long turn = 0; turn < turns; ++turn)
                check_in_cells(base + box.offset_at(column, row) + turn * turn_step, box.size, reads,
                               a.work->place_of(access));
        }
    }
    a.thread = thread;
    a.shared_reads.clear();
}

}  // namespace gpuabstract::checks
