// Follows a launch through the hooks of hooks.h.
#pragma once

#include "accesses.h"
#include "batches.h"
#include "crashes.h"
#include "strays.h"

namespace gpuabstract::checks {

// A kernel that was queued before a report may be waiting for the one that was stopped.
inline u64 latest_serial_at_report;
constexpr u64 orphan_nanoseconds = 2'000'000'000;

inline bool has_failed(const Agent& a) { return load(a.operation->fault.state) != abi::Fault::none; }

inline void poison_memory(Range range) { memset(reinterpret_cast<void*>(range.start), poison, range.size); }

inline void forget_extents(Agent& a) {
    a.close_windows(), a.gatherings.clear();
    ++a.era;
    a.known_extents.clear(), a.sure_extents[0].clear(), a.sure_extents[1].clear();
}

inline void begin_launch(Agent& a) {
    forget_extents(a);
    a.failed_batches = a.blocks_to_skip = 0, a.most_blocks = Lease::size;
    a.plans_modestly = false, a.survey.ignores_limits = true, a.plans.clear();
    a.shared_offsets.clear();
    if (a.has_divided_shared) reset(*a.shared_chunk, 0, chunk_bytes, long_ago);
    a.has_divided_shared = false;
    a.shared_used = a.known_roots = 0;
    const Program& program = *a.operation->program;
    for (u64 i = 0; i < program.shared_count; ++i) poison_memory(shared_variable(a, program.shared[i]));
}

inline Cursor* begin_share(const Share* share) {
    Agent* agent = own_agent();
    if (!agent) return nullptr;
    Agent& a = *agent;
    a.share = *share;
    forget_locals(a);
    abandon_claims(a);
    begin_work(a, *reinterpret_cast<Operation*>(const_cast<abi::Device*>(share->worker->device)),
               share->first);
    if (a.launch_serial != a.work->serial) begin_launch(a);
    a.launch_serial = a.work->serial;
    set_limits(*a.operation, a.indices.limits);
    return &a;
}

inline void begin_block() {
    Agent& a = *current;
    if (a.muted_blocks && --a.muted_blocks) return;
    store(a.batch_stamp, 0);
    end_all_claims(a);
    forget_shared_reads(a);
    a.claimants.clear(), a.strays.clear();
    finish_write(a);
    if (has_failed(a)) stop_kernel(a);
    start_block(a);
    for (const auto& [variable, offset] : a.shared_offsets) poison_memory(variable);
}

inline void enter_thread(u32 rank) {
    Agent& a = *current;
    a.thread = rank;
    finish_write(a);
}

inline void end_share() {
    Agent& a = *current;
    store(a.batch_stamp, 0);
    end_all_claims(a);
    finish_write(a);
}

inline void spinning(u64 nanoseconds) {
    Agent& a = *current;
    finish_write(a);
    store(a.operation->has_spun, true);
    if (load(a.operation->finding.own.serial)) stop_kernel(a);  // for a parked thread
    if (nanoseconds > orphan_nanoseconds && a.work->serial <= load(latest_serial_at_report))
        report_text(a, "it spins, perhaps for a kernel that an earlier report has stopped");
}

inline void allocated(u64 address, u64 size) {
    poison_memory({address, size});
    regions.add({{address, size}, Origin::heap});
}

inline u64 freeing(u64 address, u64 place) {
    Agent& a = *current;
    end_all_claims(a);
    finish_write(a);
    forget_extents(a);
    const Range freed = regions.at(address);
    if (!regions.remove({{address, 0}, Origin::heap})) report_at(a, Problem::bad_free, address, 0, place, 0);
    return regions.keep_freed(freed.size ? freed : Range{address, 0});
}

inline void bad_index(const char* array_type, long index, const Source* source, u64 place) {
    Finding finding = finding_of(*current, Problem::index, place);
    finding.numbers[0] = index, finding.numbers[1] = source->line, finding.numbers[2] = source->column;
    const char *file = source->file ? source->file : "", *slash = strrchr(file, '/');
    snprintf(finding.text, sizeof finding.text, "%s\n%s", array_type, slash ? slash + 1 : file);
    report(*current, finding);
}

inline void bad_view_index(u64 data, u32 axis, long index, long length, u64 place) {
    Finding finding = finding_of(*current, Problem::view_index, place);
    finding.address = data;
    finding.numbers[0] = axis, finding.numbers[1] = index, finding.numbers[2] = length;
    report(*current, finding);
}

inline void bad_pointer(u64 address, u64 alignment, u64 place) {
    Agent& a = *current;
    const bool is_local = holds(a.stack, address) || holds(a.fibers, address);
    if (address % alignment)
        report_at(a, Problem::misaligned, is_local ? 0 : address, alignment, place, 0, alignment);
    if (is_local) report(a, finding_of(a, Problem::outside_local, place));
    // A read of a constant has no hook. Of any other memory, the access itself will tell more.
    const Program& program = *a.operation->program;
    if (holds(program.image, address) && !image_extent(program, address, reads).size)
        report_at(a, Problem::outside, address, alignment, place, reads);
}

inline void bad_shift(u32 bits, long count, u64 place) {
    Finding finding = finding_of(*current, Problem::shift, place);
    finding.numbers[0] = bits, finding.numbers[1] = count;
    report(*current, finding);
}

inline void failing(const char* reason, u64 place, u64 others_place) {
    Agent& a = *current;
    finish_write(a);
    Finding finding = finding_of(a, Problem::other, place);
    finding.other = {others_place ? a.work->serial : 0, a.block, others_place};
    snprintf(finding.text, sizeof finding.text, "%s", reason);
    keep(a, finding);
}

inline void prepare_to_synchronise(Agent& a, bool is_barrier) {
    is_barrier ? record_all_gathered(a) : stop_claiming(a);
    if (a.claimants.empty()) return;
    end_all_claims(a);
    is_barrier ? forget_shared_reads(a) : tell_cells_of_shared_reads(a);
    for (Pattern* pattern : a.claimants) pattern->stamp = 0;  // a lane on its own keeps the stamp
    a.claimants.clear();
}

// For a hook at which threads synchronise.
template <auto hook, bool is_barrier = false, class... T> void synchronising(T... arguments) {
    guarded<prepare_to_synchronise, Agent&>(*current, is_barrier);
    finish_write(*current);
    guarded<hook, Agent&>(*current, arguments...);
}

inline Hooks checking_hooks() {
    Hooks hooks = {
        {check_plain<1, reads>, check_plain<2, reads>, check_plain<4, reads>, check_plain<8, reads>,
         check_plain<16, reads>},
        {check_plain<1, writes>, check_plain<2, writes>, check_plain<4, writes>, check_plain<8, writes>,
         check_plain<16, writes>},
    };
    hooks.access = check_access;
    hooks.allocated = guarded<allocated>;
    hooks.freeing = guarded<freeing>;
    hooks.enter_local = guarded<enter_local>;
    hooks.leave_local = leave_local;
    hooks.mark_local = guarded<mark_local>;
    hooks.straying = guarded<straying>;
    hooks.begin_share = begin_share;
    hooks.begin_block = guarded<begin_block>;
    hooks.check_batch = guarded<check_batch>;
    hooks.begin_fibers = [](u64 stacks, u64 size) { current->fibers = {stacks, size}; };
    hooks.enter_thread = enter_thread;
    hooks.end_share = guarded<end_share>;
    hooks.block_met = synchronising<meet_block, true>;
    hooks.lanes_met = synchronising<meet_lanes>;
    hooks.awaiting_grid = synchronising<await_grid>;
    hooks.grid_met = synchronising<meet_grid>;
    hooks.fence = synchronising<make_fence>;
    hooks.spinning = spinning;
    hooks.bad_index = bad_index;
    hooks.bad_view_index = bad_view_index;
    hooks.bad_pointer = bad_pointer;
    hooks.bad_shift = bad_shift;
    hooks.failing = failing;
    hooks.crashed = crashed;
    return hooks;
}

}  // namespace gpuabstract::checks
