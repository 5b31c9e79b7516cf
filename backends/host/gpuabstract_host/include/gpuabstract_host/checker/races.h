// Compares an access with those that a cell remembers, and adds it to them.
#pragma once

#include <string.h>

#include "order.h"
#include "regions.h"

namespace gpuabstract::checks {

// Between `valid_from` and `until`, or the thread's own since it last synchronised. No flag may be set.
GPUABSTRACT_QUICK_ bool is_surely_first(const Agent& a, Access access, Access from, Space space) {
    return access - from < a.until[space] - from || (access ^ a.who()) >> site_bits == 0;
}

// Cores that all wrote to the cell of a table that they only read would crawl.
GPUABSTRACT_QUICK_ bool needs_no_more_reads(const Agent& a, Access read) {
    const u64 stamp = stamp_of(read);
    return (read & flag_bits) == is_crowded && stamp > a.grid_stamp &&
           ledger.owner_of(stamp).serial == a.work->serial;
}

// These two do the usual cases of a plain access, and say whether this was one.

GPUABSTRACT_QUICK_ bool read_quickly(const Agent& a, Cell& cell, Access own, Space space) {
    const Access read = load(cell.read), first = read & ~company;
    if (!is_surely_first(a, load(cell.write), a.valid_from[space], space)) return false;
    const bool is_fresh = first >= a.fresh_from && stamp_of(first) <= a.stamp;
    if (first < a.until[space]) {
        store(cell.read, space == global && read != first && !a.follows_all ? own | has_more : own);
    } else if ((first ^ own) >> site_bits == 0) {
        return true;
    } else if ((read & flag_bits) == is_paired && is_fresh) {
        store(extra_of(cell).read, own);
    } else if (!(read & flag_bits) && (space == shared || is_fresh)) {
        store(extra_of(cell).read, own);
        store(cell.read, read | is_paired);
    } else {
        const u64 stamp = stamp_of(first), flags = read & flag_bits;
        if (space == global && needs_no_more_reads(a, read)) return true;
        if (space == shared || stamp <= a.grid_stamp || ledger.owner_of(stamp).serial != a.work->serial)
            return false;
        const bool is_of_another_block = stamp < a.block_stamp || stamp > a.stamp;
        if ((flags && flags != is_paired) || !is_of_another_block || a.has_acquired()) return false;
        store(extra_of(cell).read, own);
        store(cell.read, first | is_crowded);
    }
    return true;
}

GPUABSTRACT_QUICK_ bool write_quickly(const Agent& a, Cell& cell, Access own, Space space) {
    const Access read = load(cell.read);
    const bool is_all_behind_barrier = space == shared && (read & ~company) < a.until[shared];
    if (!is_surely_first(a, load(cell.write) & ~blank, long_ago, space)) return false;
    if (!is_all_behind_barrier && !is_surely_first(a, read, 0, space)) return false;
    store(cell.read, 0);
    store(cell.write, own);
    return true;
}

inline void report_race(Agent& a, u64 address, u64 size, Access own, Access other) {
    if (!a.operation->program && a.operation->finding.problem != Problem::none) return;
    Finding finding = {Problem::race};
    set_address(finding, a, address, size);
    finding.nearest = regions.at(address);
    finding.own = side_of(own), finding.other = side_of(other);
    report(a, finding);
}

// A hook comes before its write, so the value is known only at the next one.
__attribute__((noinline)) inline void settle_doubts(Agent& a) {
    a.has_doubts = false;
    const unsigned char* before = a.doubted_bytes.data();
    for (const Doubt& doubt : a.doubts) {
        if (memcmp(reinterpret_cast<void*>(doubt.address), before, doubt.size))
            report_race(a, doubt.address, doubt.access_size, doubt.own, doubt.other);
        before += doubt.size;
    }
    a.doubts.clear(), a.doubted_bytes.clear(), release_page(a);
}

GPUABSTRACT_QUICK_ void finish_write(Agent& a) {
    store(a.writing, 0);
    if (a.has_doubts) settle_doubts(a);
}

// Until the other core's write is over, or else for so many seconds: it may have crashed.
template <class Test> void wait_while(Agent& a, double seconds, Test is_due) {
    if (!is_due()) return;
    const u64 own_address = a.writing;
    store(a.writing, 0);  // it may be waiting for this core, too
    store(a.is_waiting, true);
    const double end = seconds_now() + seconds;
    do sched_yield();
    while (is_due() && seconds_now() < end);
    store(a.is_waiting, false);
    store(a.writing, own_address);
}

inline void add_doubt(Agent& a, const Doubt& doubt, Space space) {
    if (space == global && !a.held_page) {
        Agent*& holder = doubted_pages[doubt.address / page_bytes % std::size(doubted_pages)].agent;
        wait_while(a, 1, [&] { return load(holder) || !replace<Agent*>(holder, nullptr, &a); });
        store(holder, &a), a.held_page = &holder;
    }
    const auto* bytes = reinterpret_cast<const unsigned char*>(doubt.address);
    a.doubts.push_back(doubt);
    a.doubted_bytes.insert(a.doubted_bytes.end(), bytes, bytes + doubt.size);
    a.has_doubts = true;
}

// For a plain write, as when many threads set one flag. Says whether it needs no more comparing.
inline bool is_echo(Agent& a, Spot spot, u64 address, Space space, Access own) {
    const auto& [stamp, cell, doubt] = a.echo;
    if (stamp != a.stamp || doubt.address != address || doubt.size != spot.size()) return false;
    if (cell.write != load(spot.cell.write) || cell.read != load(spot.cell.read)) return false;
    if (thread_of(doubt.own) == a.thread || a.has_acquired()) return false;
    return add_doubt(a, {address, doubt.size, a.access_size, own, doubt.own}, space), true;
}

// One access, at one of its cells.
class Comparison {
public:
    Comparison(Agent& agent, Spot spot, u64 address, Space space, Access own, u32 kind)
        : a(agent), spot_(spot), cell_(spot.cell), address_(address), space_(space), own_(own), kind_(kind) {}

    // Says whether the bytes had a value.
    bool run() {
        const Access write = load(cell_.write);
        if (write & divided) return true;  // just now, by a thread that uses a part of them
        const bool has_value = space_ == shared ? stamp_of(write) >= a.block_stamp : !(write & blank);
        if (kind_ & writes) {
            check_write(write, has_value);
        } else {
            check_read(write);
        }
        return has_value;
    }

private:
    Distance distance(Access access) const {
        return access & ~flag_bits ? distance_of(a, access, space_) : Distance::none;
    }

    void check_read(Access write) {
        const Distance writer = distance(write);
        // Threads that all store the same value may each go on to read it.
        if (!(write & agreed) || writer == Distance::operation) compare(write, writer);
        const Access read = load(cell_.read);
        if (read & has_update) {
            const Access update = load(extra_of(cell_).update);
            if (space_ == shared && stamp_of(update) < a.barrier_stamp) {
                cell_.read = read & ~has_update;
            } else {
                compare_with_others(read);
            }
        }
        add_read(own_);
    }

    void check_write(Access write, bool has_value) {
        const Distance writer = distance(write);
        compare(write, writer);
        const Access read = load(cell_.read);
        // If this write changes nothing, then whoever may read the other's may read this one's.
        is_repeat_ = is_doubted_;
        compare_with_others(read);
        if (kind_ & is_strong) {
            // Later atomics must still follow the plain write.
            if (!has_value) store(cell_.write, space_ == shared ? a.valid_from[shared] : long_ago);
            return add_update();
        }
        if (!is_doubted_) return store(cell_.read, 0), store(cell_.write, own_);
        if (is_repeat_ && write & agreed && writer != Distance::operation) {
            if (a.operation->program && !a.has_acquired()) a.echo = {a.stamp, {write, read}, a.doubts.back()};
            return;
        }
        if (is_repeat_) add_read(write & ~flag_bits);  // a later write must follow both
        store(cell_.write, own_ | agreed);
    }

    void compare_with_others(Access read) {
        compare_other(read);
        if (read & company) compare_other(load(extra_of(cell_).read));
        if (read & has_update) compare_other(load(extra_of(cell_).update));
        if (!(read & flag_bits)) return;
        for (const Layer* layer = load(spot_.page.layers); layer; layer = layer->next) {
            if (!layer->has_updates && !(kind_ & writes)) continue;
            const u32 offset = spot_.offset % page_bytes;
            for (u32 i = offset >> layer->shift; i <= (offset + spot_.size() - 1) >> layer->shift; ++i)
                compare_other(load(layer->accesses[i]));
        }
    }

    // For what is not in Cell::write. A plain write among these had the value that is there now.
    void compare_other(Access other) {
        const Distance far = distance(other);
        if (far == Distance::none) return;
        const u32 kind = (far == Distance::thread ? *a.work : *lease_of(other).work).kind_of(other);
        const bool is_update = kind & writes && kind & is_strong;
        if (is_update || (kind_ & writes && (kind & writes || !is_repeat_))) compare(other, far);
    }

    // For two accesses of which at least one writes.
    void compare(Access other, Distance far) {
        if (far == Distance::none) return;
        const Work& others_work = far == Distance::thread ? *a.work : *lease_of(other).work;
        const u32 kind = others_work.kind_of(other), both = kind & kind_, either = kind | kind_;
        const bool is_out_of_scope = far != Distance::thread && both & is_atomic && either & is_for_block;
        if (both & is_strong && !is_out_of_scope && (either & is_atomic || !are_both_data(other, kind, far))) return;
        // The host polls or sets a flag of a running kernel.
        const bool is_signal = !(kind & is_atomic && kind & writes) && !(kind_ & is_atomic && kind_ & writes);
        if (either & is_strong && is_signal && (others_work.is_small || a.work->is_small)) return;
        // A look ahead of atomicCAS or atomicMin, which then makes up for a stale value.
        const bool is_guarded = (!(kind_ & writes) && others_work.is_guarded(other)) ||
                                (!(kind & writes) && a.work->is_guarded(own_));
        if (is_guarded && others_work.sites == a.work->sites) return;
        // The last to arrive at a counter or a flag resets it.
        if (kind & is_strong && kind_ == writes && far != Distance::operation && a.has_acquired()) return;
        if (both & writes && !(either & is_atomic)) return doubt(other, far);
        report_race(a, address_, a.access_size, own_, other);
    }

    // For two volatile accesses. Lanes of a warp take those in step, and a poll may have put others in order.
    // Global memory is also sampled while it changes, as for a measure of progress, so there only updates count.
    bool are_both_data(Access other, u32 kind, Distance far) const {
        if (far == Distance::thread && thread_of(other) / warp_size == a.thread / warp_size) return false;
        const Flags& flags = a.work->flags;
        if (space_ == shared && !(kind & kind_ & writes))
            return !load(flags.has_decision) && use_of(a, kind & writes ? own_ : other) != Use::decision;
        if (load(flags.has_poll) || use_of(a, own_) != Use::update) return false;
        return far == Distance::operation ? kind & writes : use_of(a, other) == Use::update;
    }

    void doubt(Access other, Distance far) {
        is_doubted_ = true;
        const auto* bytes = reinterpret_cast<const unsigned char*>(address_);
        if (const Transfer* run = a.transfer; !a.operation->program) {
            for (u64 i = 0, offset = address_ - run->to; i < spot_.size(); ++i, ++offset) {
                const u64 from = run->from + (run->period ? offset % run->period : offset);
                if (bytes[i] != *reinterpret_cast<const unsigned char*>(from))
                    return report_race(a, address_ + i, 1, own_, other);
            }
            return;
        }
        if (far != Distance::thread && !(other & agreed)) await_write(other);
        add_doubt(a, {address_, spot_.size(), a.access_size, own_, other}, space_);
    }

    // Another core may have told of its write, and not yet made it.
    void await_write(Access write) {
        const Agent& other = *lease_of(write).agent;
        const u64 address = load(other.writing);
        const u64 batch = load(other.batch_stamp);
        const bool is_of_batch = batch && stamp_of(write) >= batch;  // which may be long, but waits for nothing
        const auto may_be_due = [&] {
            if (address && address_ - address < chunk_bytes && load(other.writing) == address) return true;
            if (is_of_batch && load(other.batch_stamp) == batch) return true;
            // One that was forecast is not told of at all.
            const bool is_running = (load(other.now) | load(other.thread) << site_bits) >> site_bits ==
                                    (write & ~flag_bits) >> site_bits;
            const Pattern* pattern =
                site_of(write) < Agent::pattern_count ? load(other.patterns[site_of(write)]) : nullptr;
            return is_running && pattern && load(pattern->turns) && !load(other.is_waiting);
        };
        if (&other != &a) wait_while(a, is_of_batch ? 60 : 1, may_be_due);
    }

    // Keeps the first and the last of a block's unordered reads, or else those of two blocks: no write can
    // follow all of them unless it follows these. Each other stream's go to its layer.
    void add_read(Access added) {
        const Access read = load(cell_.read), first = read & ~flag_bits, update = read & has_update;
        Extra& extra = extra_of(cell_);
        const Distance first_is = distance(first);
        if (first_is == Distance::none || first_is == Distance::operation) {
            if (first_is == Distance::operation) set_aside(first);
            const bool is_all_over = space_ == shared && stamp_of(first) < a.barrier_stamp;
            const bool has_others = !is_all_over && (read & company || first_is == Distance::operation);
            if (has_others && !(read & company)) store(extra.read, 0);
            return store(cell_.read, added | update | has_others * has_more);
        }
        const Access second = read & company ? load(extra.read) : 0;
        const Distance second_is = distance(second);
        if (second_is == Distance::operation) set_aside(second);
        const auto are_apart = [&](Distance other_is, Access other) {
            return other_is != first_is ||
                   (other_is == Distance::block && block_of(first) != block_of(other));
        };
        const bool is_second_own = second_is == Distance::thread || second_is == Distance::block;
        const bool is_second_apart =
            is_second_own && ((read & company) == is_crowded || are_apart(second_is, second));
        if (!is_second_apart) store(extra.read, added);
        const Access now =
            first | update | (is_second_apart || first_is == Distance::block ? is_crowded : is_paired);
        if (now != read) store(cell_.read, now);
    }

    void add_update() {
        const Access read = load(cell_.read);
        Access& update = extra_of(cell_).update;
        const Distance earlier = read & has_update ? distance(load(update)) : Distance::none;
        if (earlier == Distance::thread || earlier == Distance::block) return add_read(own_);
        if (earlier == Distance::operation) set_aside(update);
        store(update, own_);
        if (!(read & has_update)) __atomic_fetch_or(&cell_.read, has_update, __ATOMIC_RELEASE);
    }

    void set_aside(Access access) {
        const Work& work = *lease_of(access).work;
        const bool is_update = work.kind_of(access) & writes;
        Layer* found = nullptr;
        for (Layer* layer = load(spot_.page.layers); layer; layer = layer->next) {
            if (layer->shift != spot_.shift || layer->has_updates != is_update) continue;
            if (layer->stream == work.stream || (!found && layer->latest < ledger.floor())) found = layer;
        }
        if (!found) {
            found = static_cast<Layer*>(operator new(sizeof(Layer) +
                                                     sizeof(Access) * (page_bytes >> spot_.shift)));
            *found = {nullptr, work.stream, stamp_of(access), spot_.shift, is_update};
            std::fill_n(found->accesses, page_bytes >> spot_.shift, 0);
            do found->next = load(spot_.page.layers);
            while (!replace(spot_.page.layers, found->next, found));
        }
        found->stream = work.stream;
        found->latest = std::max(found->latest, stamp_of(access));
        Access& kept = found->accesses[spot_.offset % page_bytes >> spot_.shift];
        store(kept, std::max(kept, access));
    }

    Agent& a;
    const Spot spot_;
    Cell& cell_;
    const u64 address_;
    const Space space_;
    const Access own_;
    const u32 kind_;
    bool is_doubted_ = false, is_repeat_ = false;
};

// Says whether the bytes had a value.
GPUABSTRACT_QUICK_ bool compare(Agent& a, Spot spot, u64 address, Space space, Access own, u32 kind) {
    if (kind == reads && read_quickly(a, spot.cell, own, space)) return true;
    if (kind == writes && write_quickly(a, spot.cell, own, space)) return true;
    if (kind == writes && is_echo(a, spot, address, space, own)) return true;
    return Comparison(a, spot, address, space, own, kind).run();
}

}  // namespace gpuabstract::checks
