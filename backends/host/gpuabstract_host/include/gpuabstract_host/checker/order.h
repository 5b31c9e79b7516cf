// Which accesses come before a thread's own.
//
// Streams, barriers and warp operations are followed exactly. Fences are not: another block's access comes
// first if that block has since made a fence and set a flag, and this one has at any time read that flag
// (flags.h). Within a block any flag will do, and between launches any that both use.
#pragma once

#include "origins.h"

namespace gpuabstract::checks {

inline void set_stamp(Agent& a, u64 stamp) {
    a.stamp = stamp;
    store(a.now, stamp << stamp_shift);
}

inline void take_lease(Agent& a) {
    Lease* lease = ledger.lease(*a.work, &a, a.block);
    if (!lease) return report_text(a, "the checker has run for too long in this process: start another");
    if (a.lease) a.lease->next = lease;
    a.lease = lease;
    set_stamp(a, lease->first);
    a.fresh_from = lease->first << stamp_shift;
}

inline void next_stamp(Agent& a) { (a.stamp + 1) % Lease::size ? set_stamp(a, a.stamp + 1) : take_lease(a); }

inline void begin_work(Agent& a, Operation& operation, u64 block) {
    a.operation = &operation;
    a.work = operation.work;
    a.block = block;
    a.muted_blocks = a.thread = a.grid_stamp = a.grid_meetings = a.access_size = 0;
    a.lease = nullptr;
    a.has_doubts = false, release_page(a);
    a.follows_all = a.work->settled == a.work->first_stamp;
    a.doubts.clear(), a.doubted_bytes.clear();
    a.valid_from[global] = long_ago;
    a.until[global] = a.work->settled << stamp_shift;
}

inline void pass_barrier(Agent& a) {
    a.barrier_stamp = a.stamp;
    // A summary does not tell reads before a barrier of the grid from those after it.
    a.may_claim = !a.grid_meetings && a.strays.empty();
    a.fresh_from = a.until[shared] = a.stamp << stamp_shift;
}

inline void start_block(Agent& a) {
    if (a.lease) {
        ++a.block;
        next_stamp(a);
        if (a.stamp % Lease::size) Lease::set(a.lease->starts, a.stamp);
    } else {
        take_lease(a);
    }
    a.unfenced_lease = a.lease;
    a.block_stamp = a.unfenced_stamp = a.stamp;
    a.valid_from[shared] = a.stamp << stamp_shift;  // what earlier blocks wrote there is gone
    next_stamp(a);                                  // the first stands for a write that all threads follow
    pass_barrier(a);
    for (u32& lanes : a.acquirers) lanes = 0;
    for (u32& lanes : a.fencers) lanes = 0;
    a.fenced_stamp = a.flags_read = a.flags_set = 0;
}

inline void meet_block(Agent& a) {
    next_stamp(a);
    pass_barrier(a);
    u32 any = 0;
    for (u32 lanes : a.acquirers) any |= lanes;
    if (!any) return;
    std::fill_n(a.acquirers, most_warps, ~0u);
    a.may_claim = false;  // a summary does not tell which blocks a flag has put in order
}

// Any meeting can pass on what one lane has read in a flag.
inline void meet_lanes(Agent& a, u32 warp, u32 lanes, bool orders_memory) {
    if (!(lanes & (lanes - 1))) return;
    next_stamp(a);
    if (a.acquirers[warp] & lanes) a.acquirers[warp] |= lanes;
    if (a.fencers[warp] & lanes) a.fencers[warp] |= lanes;
    if (!orders_memory) return;
    if (lanes == ~0u) return void(a.met_stamps[warp] = a.stamp);
    const auto seen_by = a.seen_stamps + warp * warp_size;
    u64 seen[warp_size] = {};
    for (u32 left = lanes; left; left &= left - 1) {
        const u32 member = __builtin_ctz(left);
        for (u32 lane = 0; lane < warp_size; ++lane) seen[lane] = std::max(seen[lane], seen_by[member][lane]);
        seen[member] = a.stamp;
    }
    for (u32 left = lanes; left; left &= left - 1) std::copy_n(seen, warp_size, seen_by[__builtin_ctz(left)]);
}

inline void await_grid(Agent& a) {
    u64& highest = a.work->grid_stamps[a.grid_meetings % 2];
    for (u64 known; (known = load(highest)) < a.stamp && !replace(highest, known, a.stamp);) {
    }
}

inline void meet_grid(Agent& a) {
    a.grid_stamp = load(a.work->grid_stamps[a.grid_meetings++ % 2]);
    take_lease(a);  // whose stamps are higher than those of every block before the barrier
    a.unfenced_lease = a.lease;
    a.unfenced_stamp = a.stamp;
}

inline void make_fence(Agent& a, bool is_for_block) {
    next_stamp(a);
    a.fence_stamps[a.thread / warp_size] = a.stamp;
    a.fencers[a.thread / warp_size] |= 1u << a.thread % warp_size;
    if (is_for_block) return;
    if (!load(a.work->flags.has_fence)) store(a.work->flags.has_fence, true);
    a.fenced_stamp = a.stamp, a.flags_set = 0;
    while (a.unfenced_stamp != a.stamp) {
        Lease::set(a.unfenced_lease->fenced, a.unfenced_stamp);
        if (++a.unfenced_stamp % Lease::size == 0)
            a.unfenced_stamp = (a.unfenced_lease = a.unfenced_lease->next)->first;
    }
}

inline Use use_of(const Agent& a, Access access) {
    const Derivation* derivation = derivation_at(a, a.work->place_of(access), a.work->kind_of(access));
    return derivation ? Use(derivation->is_data) : Use::decision;
}

// For a volatile or atomic access, before it is made.
inline void use_flag(Agent& a, u64 address, u64 size, u32 kind, const Window& window) {
    Flags& flags = a.work->flags;
    const bool is_read = kind & (reads | is_atomic);
    if (is_read && !load(flags.has_decision)) {
        const Use use = kind & is_atomic ? Use::decision : use_of(a, window.site);
        if (use != Use::update && !load(flags.has_poll)) store(flags.has_poll, true);
        if (use == Use::decision) store(flags.has_decision, true);
    }
    const u32 warp = a.thread / warp_size, lane = 1u << a.thread % warp_size;
    if (is_read) a.acquirers[warp] |= lane;
    if (kind & writes && a.fencers[warp] & lane) a.released_stamps[warp] = a.fence_stamps[warp];
    if (window.space != global) return;
    const u64 used = flags.use(address, size, is_read, kind & writes);
    if (is_read) a.flags_read |= used;
    if (!(kind & writes) || !load(flags.has_fence)) return;
    for (u64 left = used; left; left &= left - 1) {
        const u32 flag = __builtin_ctzl(left);
        flags.set(flag, a.flags_read, a.block, a.flags_set >> flag & 1 ? 0 : a.fenced_stamp);
    }
    a.flags_set |= used;
}

// Where an access is from, unless it comes first.
enum class Distance { none, thread, block, operation };

GPUABSTRACT_QUICK_ Distance distance_in_block(const Agent& a, Access access) {
    const u64 stamp = stamp_of(access);
    const u32 thread = thread_of(access), warp = thread / warp_size;
    if (stamp < a.barrier_stamp || thread == a.thread) return Distance::none;
    if (warp == a.thread / warp_size && stamp < a.stamp &&
        (stamp < a.met_stamps[warp] || stamp < a.seen_stamps[a.thread][thread % warp_size])) {
        return Distance::none;
    }
    return stamp < a.released_stamps[warp] && a.has_acquired() ? Distance::none : Distance::thread;
}

GPUABSTRACT_QUICK_ Distance distance_of(const Agent& a, Access access, Space space) {
    if (space == shared) return distance_in_block(a, access);
    const u64 stamp = stamp_of(access);
    if (stamp < a.work->settled) return Distance::none;
    const Owner& owner = ledger.owner_of(stamp);
    const bool is_own = owner.serial == a.work->serial;
    if (is_own ? stamp <= a.grid_stamp : comes_first(owner.stream, owner.serial, *a.operation))
        return Distance::none;
    if (is_own && owner.lease->agent == &a && stamp >= a.block_stamp) return distance_in_block(a, access);
    const bool is_fenced = a.has_acquired() && owner.lease->is_fenced(stamp);
    if (!is_own)
        return is_fenced && a.work->flags.may_hear(owner.lease->work->flags) ? Distance::none : Distance::operation;
    return is_fenced && a.work->flags.may_follow(a.flags_read, owner.lease->block_of(stamp), stamp)
               ? Distance::none
               : Distance::block;
}

// These are only for accesses that do not come first.

inline const Lease& lease_of(Access access) { return *ledger.owner_of(stamp_of(access)).lease; }
inline u64 block_of(Access access) { return lease_of(access).block_of(stamp_of(access)); }

inline Side side_of(Access access) {
    const Work& work = *lease_of(access).work;
    return {work.serial, block_of(access), work.place_of(access), thread_of(access), work.kind_of(access)};
}

}  // namespace gpuabstract::checks
