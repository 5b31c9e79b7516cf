// Whether the threads of a batch (batches.h) keep out of each other's way, where their addresses are affine.
#pragma once

#include "survey.h"

namespace gpuabstract::checks {

// Tells whether two different threads' addresses can be a given distance apart. It may say yes wrongly.
class Distances {
public:
    // For the threads of two pieces of the same blocks.
    Distances(const Piece& a, const Piece& b, const Affine& address) {
        for (int axis = 0; axis < axis_count; ++axis) {
            const int end = std::max(a.firsts[axis] + a.counts[axis], b.firsts[axis] + b.counts[axis]);
            if (const int most = end - 1 - std::min(a.firsts[axis], b.firsts[axis]))
                axes_[count_++] = {labs(address.steps[axis]), -most, most, true};
        }
    }

    // For a loop, which adds from `least` to `most` times the step within one thread.
    void add_turns(long step, long least, long most) {
        if (step) axes_[count_++] = step > 0 ? Moves{step, least, most} : Moves{-step, -most, -least};
    }

    // From `lowest` to `highest`, both included.
    bool has_any(long lowest, long highest) {
        std::sort(axes_, axes_ + count_, [](Moves a, Moves b) { return a.step < b.step; });
        for (int i = 1; i < count_; ++i) {
            const Moves& finer = axes_[i - 1];
            axes_[i].reach = {finer.reach.low + finer.step * finer.least,
                              finer.reach.high + finer.step * finer.most};
        }
        return search(count_, lowest, highest, false);
    }

private:
    struct Moves {
        long step, least, most;
        bool changes_thread;
        Span reach;  // of the axes with smaller steps, with both ends
    };

    static long floor_of(long number, long step) { return number / step - (number % step < 0); }

    bool search(int count, long lowest, long highest, bool has_moved) {
        if (!count) return has_moved && lowest <= 0 && 0 <= highest;
        const auto [step, least, most, changes_thread, reach] = axes_[count - 1];
        if (!step) return lowest <= 0 && 0 <= highest;
        const long last = std::min(most, floor_of(highest - reach.low, step));
        for (long moves = std::max(least, -floor_of(reach.high - lowest, step)); moves <= last; ++moves) {
            if (--tries_ < 0 || search(count - 1, lowest - moves * step, highest - moves * step,
                                       has_moved || (moves && changes_thread)))
                return true;
        }
        return false;
    }

    Moves axes_[axis_count + 2] = {};
    int count_ = 0, tries_ = 1 << 14;
};

// A sweep of a batch.
struct Footprint {
    const Piece* piece;
    const Sweep* sweep;
    Span span;
    bool is_irregular;  // a read that must be compared with the writes byte by byte
};

inline bool may_race(const Footprint& writers, const Footprint& others) {
    const Sweep &write = *writers.sweep, &other = *others.sweep;
    const std::optional<long> lead = write.lead_of(other.address);
    if (!lead) return true;
    Distances distances(*writers.piece, *others.piece, write.address);
    if (write.turn_step == other.turn_step) {
        distances.add_turns(write.turn_step, 1 - other.turns, write.turns - 1);
    } else {
        distances.add_turns(write.turn_step, 0, write.turns - 1);
        distances.add_turns(other.turn_step, 1 - other.turns, 0);
    }
    return distances.has_any(*lead - write.size + 1, *lead + other.size - 1);
}

// It leaves out the reads that it finds irregular: those whose steps are not a write's, as in elimination.
inline bool may_race(std::vector<Footprint>& all) {
    for (const Footprint& write : all) {
        if (!write.sweep->is_write) continue;
        for (Footprint& other : all) {
            if (other.is_irregular || !write.span.meets(other.span)) continue;
            other.is_irregular = !other.sweep->is_write && !write.sweep->lead_of(other.sweep->address);
            if (!other.is_irregular && may_race(write, other)) return true;
        }
    }
    return false;
}

}  // namespace gpuabstract::checks
