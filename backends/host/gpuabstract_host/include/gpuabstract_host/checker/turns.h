// Lets a survey (survey.h) skip the turns of a loop, by taking the turn's number for one more axis.
//
// Two turns in a row give a guess at how each value moves on. One turn is then followed from that guess. If
// it ends in the guess for the next, the guess holds for all the turns in which the branches go the same way.
#pragma once

#include "paths.h"

namespace gpuabstract::checks {

// For all turns from `now` on.
inline Path guess_turns(const Path& before, Path now, int axis) {
    const auto guess = [&](Value& value, const Value& earlier) {
        if (value.is_same_as(earlier)) return;
        Affine& own = value.affine;
        const Affine& other = earlier.affine;
        const bool is_parallel = own.size && own.size == other.size && own.steps == other.steps;
        if (!is_parallel || __builtin_sub_overflow(own.base, other.base, &own.steps[axis])) value = {};
    };
    now.pair_values(before, guess);
    now.flags = {};
    return now;
}

// Says whether a turn has ended as was guessed. Else the guess forgets the values that have not.
inline bool confirm_guess(Path& guess, const Path& end, int axis) {
    bool holds = true;
    const auto confirm = [&](Value& value, const Value& found) {
        Value next = value;
        const bool overflows =
            __builtin_add_overflow(next.affine.base, next.affine.steps[axis], &next.affine.base);
        if (value.size() && (overflows || !next.is_same_as(found))) value = {}, holds = false;
    };
    return !guess.pair_values(end, confirm) && holds;
}

// Those that would wrap in one of the piece's turns become unknown.
inline void fit_guess(Path& guess, const Piece& piece, int axis) {
    guess.each_value([&](Value& value) {
        if (value.affine.steps[axis]) value.affine = piece.if_fitting(value.affine);
    });
}

inline void settle_on_turn(Path& path, int axis, long turn) {
    path.each_value(
        [&](Value& value) { value.affine.base += u64(std::exchange(value.affine.steps[axis], 0)) * turn; });
    path.flags = {};
}

}  // namespace gpuabstract::checks
