// Finds all the accesses that a piece of some blocks (affine.h) will make, by following its kernel's outline
// (../outline.h) once.
//
// A branch on which the threads differ is followed both ways. Where a way cannot be followed, as at a call
// that is no plain hook, the threads that take it make a veto: their blocks must run thread by thread.
#pragma once

#include "machine.h"
#include "turns.h"

namespace gpuabstract::checks {

// What a piece does.
struct Itinerary {
    Piece piece;
    std::vector<Sweep> sweeps;  // in order
    std::vector<u32> vetoes;    // truths
    Terms terms;
};

// For all the threads of a rectangle of blocks.
struct Plan {
    u32 first[3];  // the block's index
    u32 blocks, rows;
    std::vector<Itinerary> itineraries;
};

class Survey : public Machine {
public:
    u32 cost;        // in steps, since it was cleared
    u32 waste;       // the part of that for pieces whose few threads would have been quicker one by one
    u64 forks_left;  // each has both its ways followed, which no thread does

    // For some of the piece's threads at least. The rest are added to the offcuts.
    // Terms take time, and most kernels need none. Skipping a loop forgets its results, which few need.
    bool run(const Call& call) {
        call_ = &call;
        // A long way is worth following for many threads, since that is done only once for them all.
        const double threads = piece.all_threads();
        const u32 first = cost, term_count = std::clamp(threads / 4, 1024., 8192.);
        last_cost_ = first + std::min<double>(threads * 4096, most_cost), saving_ = 0;
        const bool is_done = attempt(0, true) || (lacks_terms_ && attempt(term_count, true)) ||
                             (lacks_terms_ && has_skipped_ && attempt(term_count, false));
        if (piece.all_threads() < fewest_threads) waste += cost - first - std::min(cost - first, saving_);
        return is_done && waste < most_waste;
    }

private:
    static constexpr u32 fewest_threads = 16, most_waste = 1 << 15, most_cost = 8'000'000;
    static constexpr u32 fork_cost = 64;
    static constexpr int fewest_turns = 3;  // that are worth skipping
    static constexpr int most_passes = 4;   // over one turn, to mend a guess

    struct Loop {
        const Step* end;  // its jump back
        u32 turns, next_try;
        u64 waiting, sweeps;  // as they were after the turn before
        bool is_spent;        // so that no thread should take another turn
        Path before;          // at the end of the turn before the next try
    };

    // How far the survey had come when it began to skip a loop.
    struct Checkpoint {
        std::vector<Path> paths;
        u64 terms, vetoes, peeks, stores, loop_start;
        bool lacks_terms;
    };

    bool attempt(u32 term_count, bool may_skip) {
        most_terms = term_count, may_skip_ = may_skip, has_skipped_ = false;
        loops_.clear();
        begin();
        return follow(nullptr);
    }

    // To the kernel's end, or else until the threads that stay in a loop are at the end of its turn.
    bool follow(const Step* loop_end) {
        for (; cost < last_cost_ + saving_; ++cost) {
            const u64 index = paths_.size() == 1 ? 0 : hindmost();
            const Step& step = *paths_[index].next;
            if (loop_end && (&step >= loop_end || &step < target_of(*loop_end))) return &step == loop_end;
            if (step.operation == Step::finish) return true;
            ++paths_[index].next;
            if (step.operation == Step::jump ? jump(index, step) : take(paths_[index], step)) continue;
            if (paths_.size() == 1 || !veto(paths_[index].members))
                return lacks_terms_ |= paths_.size() > 1, false;
            paths_.erase(paths_.begin() + index);
        }
        return false;
    }

    const Step* target_of(const Step& jump) const { return call_->outline + jump.number; }

    // For a path that has just jumped back.
    bool end_turn(u64 index, const Step& end) {
        const auto is_around = [&](const Step& other) {
            return &other >= &end && other.number <= end.number;
        };
        while (!loops_.empty() && !is_around(*loops_.back().end)) loops_.pop_back();
        if (loops_.empty() || loops_.back().end != &end) loops_.push_back({&end, 0, 2});
        if (loops_.back().is_spent) return false;
        std::vector<Loop> around = std::exchange(loops_, {});
        Loop& loop = around.back();
        // Those that leave join the paths that wait.
        u64 waiting = 0;
        for (const Path& other : paths_) waiting += &other != &paths_[index] ? other.members.term : 0;
        const bool has_lost_threads = std::exchange(loop.waiting, waiting) != waiting;
        const bool has_accesses = std::exchange(loop.sweeps, sweeps.all.size()) != sweeps.all.size();
        if (++loop.turns + 1 == loop.next_try) loop.before = paths_[index];
        if (loop.turns == loop.next_try) {
            // Short loops are quicker as boxes than as lists.
            const bool may_list = most_terms && (loop.turns > 2 || has_lost_threads);
            const bool is_even = paths_.size() == 1 && skip_evenly(loop);
            loop.is_spent = !is_even && may_list && skip_unevenly(index, loop);
            loop.next_try += is_even ? 2 : 3 * loop.next_try;
            has_skipped_ |= is_even || loop.is_spent;
        }
        // All threads pay for each turn that any takes, so they are soon quicker one by one.
        loop.is_spent |=
            has_lost_threads && has_accesses && int(loop.turns) >= std::clamp(piece.threads() / 16, 2, 8);
        return loops_ = std::move(around), true;
    }

    Checkpoint begin_skipping() {
        ++skipped_loops_;
        return {paths_,        terms.size(),   vetoes.size(),
                peeks_.size(), stores_.size(), std::exchange(sweeps.loop_start, sweeps.all.size()),
                lacks_terms_};
    }

    void end_skipping(const Checkpoint& start) {
        --skipped_loops_, sweeps.loop_start = start.loop_start, lacks_terms_ = start.lacks_terms;
    }

    // All but the stores, which the next turn's loads must mind.
    void go_back(const Checkpoint& start) {
        paths_ = start.paths, loops_.clear();
        sweeps.all.resize(sweeps.loop_start);
        terms.resize(start.terms), vetoes.resize(start.vetoes), peeks_.resize(start.peeks);
    }

    bool give_up_skipping(const Checkpoint& start) {
        return go_back(start), stores_.resize(start.stores), end_skipping(start), false;
    }

    bool follow_guess(const Checkpoint& start, u64 index, const Path& guess, const Step& end) {
        go_back(start);
        paths_[index] = guess;
        const bool is_followed = follow(&end);
        for (u64 i = start.stores; i < stores_.size(); ++i)
            stores_[i].value = {}, stores_[i].members = Value::constant(1);
        return is_followed;
    }

    bool may_change_peeks(const Checkpoint& start) const {
        return std::any_of(peeks_.begin() + start.peeks, peeks_.end(),
                           [&](Range peek) { return sweeps.writes_to(piece, peek); });
    }

    // As in turns.h, for the only path. If this or the next fails, the survey goes on from where it was.
    bool skip_evenly(const Loop& loop) {
        const int axis = along_turns + skipped_loops_;
        Path guess = guess_turns(loop.before, paths_[0], axis);
        const Checkpoint start = begin_skipping();
        const u32 term_count = std::exchange(most_terms, 0);  // a term has no such axis
        // The first pass is for one turn, and tells how many there may be. Values that are only data may then
        // wrap and be forgotten, and do not cut the turns short.
        most_turns[axis] = INT_MAX / 2;
        bool is_confirmed = false;
        for (int pass = 0; pass < most_passes && !is_confirmed; ++pass) {
            if (!follow_guess(start, 0, guess, *loop.end) || paths_.size() > 1 ||
                most_turns[axis] < fewest_turns)
                break;
            is_confirmed = confirm_guess(guess, paths_[0], axis) && pass;
            piece.counts[axis] = most_turns[axis];
            fit_guess(guess, piece, axis);
        }
        is_confirmed = is_confirmed && !may_change_peeks(start);
        const int count = std::exchange(piece.counts[axis], 1);
        const auto found = is_confirmed ? sweeps.take_loop(axis, count) : std::nullopt;
        most_terms = term_count;
        if (!found) return give_up_skipping(start);
        end_skipping(start);
        for (const Sweep& sweep : *found) {
            sweeps.merge(sweep);
            if (!sweep.is_write || !most_terms) continue;
            Affine lowest = sweep.address;
            lowest.base += sweep.reach().low;
            stores_.push_back({lowest, u64(sweep.reach().size()), {}, Value::constant(1)});
        }
        settle_on_turn(paths_[0], axis, count - 1);
        paths_[0].next = guess.next;
        saving_ = std::min(saving_ + count / 4, most_cost);
        return true;
    }

    // As in slopes.h. Each thread is then at the start of the turn in which it leaves, or else makes a veto.
    bool skip_unevenly(u64 index, const Loop& loop) {
        const u64 term_count = terms.size();
        Path guess = guess_slopes(loop.before, paths_[index]);
        const Checkpoint start = begin_skipping();
        may_skip_ = false;
        bool is_confirmed = false;
        for (int pass = 0; pass < most_passes && !is_confirmed; ++pass) {
            last_turn_ = Value::constant(last_of_all);
            if (!follow_guess(start, index, guess, *loop.end)) break;
            is_confirmed = confirm_slopes(guess, paths_[hindmost()]) && pass;
        }
        may_skip_ = true;
        is_confirmed = is_confirmed && !may_change_peeks(start);
        const Value stays = is_confirmed ? members_of(paths_[hindmost()]) : Value{};
        const auto stretch = [&](Sweep& sweep) {
            return !sweep.turn_step || sweep.turns > 1 || stretch_over_turns(sweep, stays);
        };
        const Value count =
            select(stays, Value::constant(0), binary(Step::add, 8, last_turn_, Value::constant(1)));
        if (!count.term || !std::all_of(sweeps.all.begin() + sweeps.loop_start, sweeps.all.end(), stretch))
            return give_up_skipping(start), terms.resize(term_count), false;
        end_skipping(start);
        guess.each_value([&](Value& value) { value = value.slope ? after_turns(value, count) : value; });
        paths_ = start.paths, paths_[index] = guess;
        return true;
    }

    // From the first turn's access of those that stay, to one item for all their turns.
    bool stretch_over_turns(Sweep& sweep, const Value& stays) {
        if (sweep.has_gaps()) return false;
        const long step = std::exchange(sweep.turn_step, 0);
        const Value reach = binary(Step::multiply, 8, last_turn_, Value::constant(labs(step)));
        if (step < 0) sweep.term = binary(Step::subtract, 8, {{}, sweep.term, 8}, reach).term;
        sweep.size_term = binary(Step::add, 8, reach, Value::constant(sweep.size)).term;
        if (stays.term)
            sweep.condition = sweep.condition ? both(stays, {{}, sweep.condition, 8}).term : stays.term;
        return sweep.term && sweep.size_term && (sweep.condition || !stays.term);
    }

    bool jump(u64 index, const Step& step) {
        Path& path = paths_[index];
        const Value is_taken = truth_at(path, step);
        const Step* target = target_of(step);
        if (is_taken.is_uniform()) {
            path.next = is_taken.affine.base ? target : path.next;
            return path.next > &step || !may_skip_ || along_turns + skipped_loops_ == axis_count ||
                   end_turn(index, step);
        }
        if (!forks_left) return false;
        --forks_left;
        Path taken = path;
        taken.next = target;
        taken.members = among(path, is_taken), path.members = among(path, negated(is_taken));
        paths_.push_back(std::move(taken));
        cost += fork_cost;
        return true;
    }

    // It first joins those that are at one step. The outline's order has paths meet where they can.
    u64 hindmost() {
        u64 first = 0;
        for (u64 i = 0; i < paths_.size(); ++i) {
            for (u64 other = paths_.size(); --other > i;) {
                if (paths_[other].next == paths_[i].next)
                    join(paths_[i], paths_[other]), paths_.erase(paths_.begin() + other);
            }
            first = paths_[i].next < paths_[first].next ? i : first;
        }
        return first;
    }

    void join(Path& path, const Path& other) {
        const auto merge = [&](Value& own, const Value& others) { own = select(other.members, own, others); };
        for (u32 i = 0; i < Step::register_count; ++i) {
            if (path.registers[i].is_same_as(other.registers[i])) continue;
            const u32 least = std::min(path.registers[i].size(), other.registers[i].size());
            const u32 most = std::max(path.registers[i].size(), other.registers[i].size());
            const u32 size = least == 4 && i < Step::xmm0 ? most : least;  // see `get`
            path.registers[i] =
                size ? select(other.members, get(path, i, size), get(other, i, size)) : Value{};
        }
        if (path.flags.comparison != other.flags.comparison ||
            path.flags.left.size() != other.flags.left.size())
            path.flags = {};
        merge(path.flags.left, other.flags.left), merge(path.flags.right, other.flags.right);
        path.pair_slots(other, merge);
        path.members = either(path.members, other.members);
    }

    std::vector<Loop> loops_;  // that the hindmost path is in, the innermost last
    u32 last_cost_, saving_;   // the second is for turns that were skipped, in steps
    bool may_skip_, has_skipped_;
};

}  // namespace gpuabstract::checks
