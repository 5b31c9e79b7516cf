// The accesses that a survey (survey.h) has found. Those of a loop are kept as one where they move on evenly.
#pragma once

#include <limits.h>

#include <optional>
#include <vector>

#include "affine.h"
#include "boxes.h"

namespace gpuabstract::checks {

// An access of each of the piece's threads, or of those for which a term holds.
struct Sweep {
    static constexpr long longest = 1 << 29;  // of a size or a step

    Affine address;  // unknown if they are not evenly spaced
    u32 term;        // for the address, unless it is affine and there is no condition
    int size;
    bool is_write;
    u64 place;
    u32 condition;       // 0 for all
    bool follows_write;  // a read of what its thread has written, so that only its bounds matter
    int turns = 1;       // of a loop, in which the address moves on evenly
    long turn_step = 0;
    u32 size_term =
        0;  // if that differs between threads, as for a copy or all the turns of a loop (slopes.h)

    u32 kind() const { return is_write ? writes : reads; }
    // Around the address of the first turn.
    Span reach() const { return Span{0, size}.repeated(turn_step, turns); }
    bool has_gaps() const { return labs(turn_step) > size; }

    // How far an address is from that of the first turn, if it is equally far for all threads.
    std::optional<long> lead_of(const Affine& other) const {
        const bool is_parallel = address.size && other.size && address.steps == other.steps;
        return is_parallel ? std::optional(other.base - address.base) : std::nullopt;
    }

    // Whether each thread has all of its bytes of the other here too.
    bool covers(const Sweep& other) const {
        const std::optional<long> lead = lead_of(other.address);
        if (!lead || (condition && condition != other.condition)) return false;
        if (!reach().holds({*lead + other.reach().low, *lead + other.reach().high})) return false;
        return !has_gaps() ||
               (size == other.size && *lead % turn_step == 0 && other.turn_step % turn_step == 0);
    }

    // Takes in the later turns of its loop, if that is what they are.
    bool go_on_with(const Sweep& next) {
        const std::optional<long> lead = lead_of(next.address);
        if (!lead || condition || next.condition || size != next.size) return false;
        if (follows_write != next.follows_write || turns > INT_MAX - next.turns) return false;
        if (turns == 1 ? labs(*lead) > longest : *lead != turns * turn_step) return false;
        if (next.turns > 1 && next.turn_step != *lead / turns) return false;
        turn_step = *lead / turns, turns += next.turns;
        return true;
    }

    // For a loop around its own. Fails unless the two can be told as one.
    bool repeat(long step, int count) {
        if (!step || count == 1) return true;
        if (labs(step) > longest) return false;
        if (turns == 1) return turn_step = step, turns = count, true;
        if (step == turns * turn_step || turn_step == count * step) {
            if (turns > INT_MAX / count) return false;
            turn_step = labs(step) < labs(turn_step) ? step : turn_step, turns *= count;
            return true;
        }
        // A loop with no gaps is as one long item.
        if (has_gaps()) std::swap(step, turn_step), std::swap(count, turns);
        if (has_gaps() || reach().size() > longest) return false;
        address.base += reach().low, size = reach().size();
        turn_step = step, turns = count;
        return true;
    }
};

class Sweeps {
public:
    std::vector<Sweep> all;  // in order
    u64 loop_start;          // those from here on are of the innermost loop that is being skipped (turns.h)
    bool has_uneven_write;

    void clear() { all.clear(), loop_start = has_uneven_write = false; }

    // Fails if there is no room.
    bool add(Sweep sweep) { return note_own_write(sweep), merge(sweep); }

    bool writes_to(const Piece& piece, Range bytes) const {
        return std::any_of(all.begin(), all.end(), [&](const Sweep& each) {
            if (!each.is_write || !each.address.size) return false;
            const auto [lowest, highest] = piece.bounds(each.address);
            return lowest + each.reach().low < end_of(bytes) && bytes.start < highest + each.reach().high;
        });
    }

    // Takes out those of the loop, as they are over all of its turns. Fails if there would be no room for
    // them.
    std::optional<std::vector<Sweep>> take_loop(int axis, int count) {
        std::vector<Sweep> taken(all.begin() + loop_start, all.end()), whole;
        all.resize(loop_start);
        for (Sweep& sweep : taken) {
            long step = std::exchange(sweep.address.steps[axis], 0);
            int copies = count;
            if (Sweep joined = sweep; joined.repeat(step, count)) {
                sweep = joined, copies = 1;
            } else if (sweep.turns < count && labs(step) <= Sweep::longest) {
                std::swap(step, sweep.turn_step), std::swap(copies, sweep.turns);
            }
            if (all.size() + whole.size() + copies > most) return {};
            // Before any is added, since a write of the loop may come later than the read.
            for (; copies--; sweep.address.base += step) note_own_write(whole.emplace_back(sweep));
        }
        return whole;
    }

    // As `add`, for one that is known to follow a write or not.
    bool merge(const Sweep& sweep) {
        const auto end = all.rend() - loop_start,
                   earlier = std::find_if(all.rbegin(), end, [&](const Sweep& each) {
                       return each.place == sweep.place && each.is_write == sweep.is_write;
                   });
        if (earlier != end) {
            if (earlier->covers(sweep) && !(has_uneven_write && earlier->condition)) return true;
            if (earlier->go_on_with(sweep)) return true;
        }
        if (all.size() == most) return false;
        return all.push_back(sweep), true;
    }

private:
    static constexpr u32 most = 512;

    void note_own_write(Sweep& sweep) const {
        const auto is_own_write = [&](const Sweep& each) { return each.is_write && each.covers(sweep); };
        sweep.follows_write |= !sweep.is_write && std::any_of(all.begin(), all.end(), is_own_write);
    }
};

}  // namespace gpuabstract::checks
