// Checks some blocks in a row, a batch, from their plan. They can then run with no checks.
//
// Nothing is reported here. A block that is not surely sound runs thread by thread, and that finds its bug.
#pragma once

#include "order.h"
#include "parts.h"
#include "plans.h"

namespace gpuabstract::checks {

// Holds several at once. They are taken in one order, and all else takes only one at a time.
class PartsLock {
public:
    explicit PartsLock(Agent& a) : held_(a.locked) {
        held_.clear();
        for (const Part& part : a.parts) held_.push_back(part.summaries);
        std::sort(held_.begin(), held_.end());
        held_.erase(std::unique(held_.begin(), held_.end()), held_.end());
        for (Summaries* summaries : held_) summaries->lock().lock();
    }
    ~PartsLock() {
        for (Summaries* summaries : held_) summaries->lock().unlock();
    }

private:
    std::vector<Summaries*>& held_;
};

// Whether a later part writes what this one reads, thread for thread, as in `y[places[i]] += 1`.
inline bool is_updated(const Agent& a, const Part& read) {
    return std::any_of(&read + 1, a.parts.data() + a.parts.size(), [&](const Part& later) {
        return later.summaries == read.summaries && later.is_write() && later.is_irregular &&
               later.run.is_same_as(read.run);
    });
}

// Whether the irregular parts have no byte in common with any part, where one of the two writes. Even one
// thread's accesses count, since the survey does not follow values through uneven addresses.
inline bool are_irregulars_apart(Agent& a) {
    const auto is_irregular = [](const Part& part) { return part.is_irregular; };
    if (std::none_of(a.parts.begin(), a.parts.end(), is_irregular)) return true;
    const auto is_near = [&](const Part& part, auto is_sought) {
        return std::any_of(a.parts.begin(), a.parts.end(), [&](const Part& other) {
            return other.summaries == part.summaries && is_sought(other) &&
                   other.run.span().meets(part.run.span());
        });
    };
    const auto is_write = [](const Part& part) { return part.is_write(); };
    const auto is_irregular_write = [](const Part& part) { return part.is_irregular && part.is_write(); };
    const auto is_irregular_read = [](const Part& part) { return part.is_irregular && !part.is_write(); };
    std::vector<const Part*> marked;
    const auto mark = [&](const Part& part) {
        return marked.push_back(&part), part.summaries->mark(part.run);
    };
    const auto is_clear = [&](const Part& part) { return !part.summaries->meets_mark(part.run); };
    bool are_apart = true;
    for (const Part& part : a.parts) {
        if (is_irregular_write(part)) are_apart = are_apart && mark(part);
    }
    for (const Part& part : a.parts) {
        if (!part.is_irregular && is_near(part, is_irregular_write)) are_apart = are_apart && is_clear(part);
    }
    for (const Part& part : a.parts) {
        if (!part.is_irregular && part.is_write() && is_near(part, is_irregular_read)) mark(part);
    }
    for (const Part& part : a.parts) {
        if (is_irregular_read(part) && is_near(part, is_write))
            are_apart = are_apart && (is_updated(a, part) || is_clear(part));
    }
    if (are_apart) return true;
    for (const Part* part : marked) part->summaries->unmark(part->run);
    return false;
}

// All of them or none, since blocks that then ran thread by thread would race with their own record.
inline bool record_parts(Agent& a, int blocks) {
    const PartsLock lock(a);
    for (Part& part : a.parts) {
        Run& run = part.run;
        // A third block that reads the same bytes adds nothing.
        run.blocks = run.block_step || part.condition || run.list ? blocks : std::min(blocks, 2);
        if (part.condition) run.ranks.resize(blocks);
        if (run.list) run.list->keep_blocks(blocks);
        if (!part.summaries->admits(run, part.is_write(), *a.operation)) return false;
    }
    if (!are_irregulars_apart(a)) return false;
    store(a.batch_stamp, a.stamp);
    for (Part& part : a.parts) part.summaries->add(std::move(part.run), part.is_write());
    for (u64 stamp = a.stamp + 1; stamp < a.stamp + blocks; ++stamp) Lease::set(a.lease->starts, stamp);
    a.block += blocks - 1;
    set_stamp(a, a.stamp + blocks - 1);
    return true;
}

// For a block that has just begun. Says how many, from that one on, may run from the copy with no checks.
inline u32 check_batch(const Step* outline, const Registers* registers, u64 stack_pointer) {
    Agent& a = *current;
    if (a.muted_blocks) return 0;
    if (a.blocks_to_skip) return --a.blocks_to_skip, 0;
    a.survey.cost = a.survey.waste = 0;
    const u32 *size = a.indices.blockDim, threads = size[0] * size[1] * size[2];
    const u32* grid = a.indices.gridDim;
    a.survey.forks_left = 64 + std::min(double(threads) * grid[0] * grid[1] * grid[2] / 64, 4096.);
    const Range stack = {a.stack.start, a.share.stack_end - a.stack.start};
    Plan* plan = find_plan(a, {outline, registers, stack_pointer, stack, &a, may_read_for(a)});
    // Each block has one stamp, and they follow each other.
    const int most = std::min({a.share.end - a.block, Lease::size - a.stamp % Lease::size, a.most_blocks});
    const auto has_condition = [](const Itinerary& each) {
        return std::any_of(each.sweeps.begin(), each.sweeps.end(),
                           [](const Sweep& sweep) { return sweep.condition && sweep.address.size; });
    };
    const int ways =
        !plan ? 0 : 1 + std::any_of(plan->itineraries.begin(), plan->itineraries.end(), has_condition);
    for (int way = 0; way < ways; ++way) {
        const int blocks = find_parts(a, *plan, most, way);
        if (!blocks || !record_parts(a, blocks)) continue;
        a.most_blocks = std::min(4 * a.most_blocks, Lease::size);
        a.failed_batches = 0, a.blocks_to_skip = a.survey.waste / threads / 16;
        if (!a.may_differ) return blocks;
        // Only the code that was surveyed is sure to use these addresses.
        return a.muted_blocks = blocks, 0;
    }
    a.failed_batches += a.failed_batches < 32;
    a.most_blocks = 1;  // so that little work is lost while they fail
    // Some kernels fail for a block now and then, and some for all. A step takes about as long as a thread.
    a.blocks_to_skip = a.failed_batches * (a.failed_batches / 4 + a.survey.cost / threads / 2);
    return 0;
}

}  // namespace gpuabstract::checks
