// Learns how an instruction's address moves, and tells from that how far its next claim (claiming.h) may
// reach.
#pragma once

#include "agent.h"

namespace gpuabstract::checks {

// A claim for many turns takes in the bytes between its items too, and so is only for short steps.
constexpr u32 shortest_streak = 4, longest_turn_step = 64;
// After these, as in rows of uneven lengths, each of the block's threads makes its own claims.
constexpr u32 long_streak = 16, most_lone_streaks = 2;
constexpr int narrowest_tile = 4;

// The rows of one plane of the block.
inline int height_of(const Agent& a, const Pattern& pattern) {
    const u32* block = a.share.launch->shape.block;
    return block[0] * block[1] / pattern.width;
}

// From a turn that should have had the present thread's address.
inline void learn_steps(const Agent& a, Pattern& pattern, u32 turn, u64 address) {
    const Claim& claim = pattern.claim_at(turn);
    const auto learn = [](std::optional<int>& step, long distance, int count) {
        if (distance % count == 0 && labs(distance / count) < long(chunk_bytes)) step = distance / count;
    };
    const auto [columns, rows] = claim.box.position_of(a.thread);
    const long distance = address - claim.address_at(0, 0, turn - claim.turn);
    const u32* block = a.share.launch->shape.block;
    // A flat block may be used as a tile, with `threadIdx.x / 16` and `threadIdx.x % 16`.
    const int column = claim.box.x + columns;
    const bool may_be_tile =
        block[1] * block[2] == 1 && column >= narrowest_tile && pattern.width % column == 0;
    if (!rows && may_be_tile && pattern.step_x && distance != long(columns) * *pattern.step_x) {
        pattern.width = column;
        return learn(pattern.step_y, distance + long(claim.box.x) * *pattern.step_x, 1);
    }
    if (!rows && columns) learn(pattern.step_x, distance, columns);
    const int height = height_of(a, pattern);
    if (rows && claim.box.y % height + rows < height && (pattern.step_x || !columns))
        learn(pattern.step_y, distance - long(columns) * pattern.step_x.value_or(0), rows);
}

// For a thread that has kept to all the claims, and is this far from its turn before.
inline void learn_turn_step(Pattern& pattern, long step) {
    pattern.streak += pattern.claims[pattern.count - 1]->turns;
    if (step == pattern.turn_step) return;
    if (pattern.streak == 1) return void((pattern.turn_step = step, pattern.usual_streak = 0));
    pattern.end_streak(pattern.streak);
}

// How many copies of the span, up to `most`, stay within the bounds.
inline short count_within(Span bounds, Span span, std::optional<int> step, u32 most) {
    if (!step) return 1;
    if (bounds.holds(span.repeated(*step, most))) return most;
    return 1 + (*step > 0 ? bounds.high - span.high : span.low - bounds.low) / abs(*step);
}

// The memory that one claim may be for. Stacks have no cells, and those of a block's threads are far apart.
inline Range scope_of(const Pattern& pattern, u64 address) {
    if (pattern.extent.space == shared) return {pattern.extent.start, chunk_bytes};
    const u64 size = pattern.extent.space == global ? chunk_bytes : 1 << 30;
    return {address / size * size, size};
}

// The part of the extent that is in that.
inline Span bounds_at(const Pattern& pattern, u64 address) {
    const auto [start, size] = scope_of(pattern, address);
    return {long(std::max(pattern.extent.start, start) - start),
            long(std::min(end_of(pattern.extent) - start, size))};
}

// How many turns to claim from the present one on.
inline u32 turns_ahead(const Pattern& pattern, u64 address, int size) {
    const u32 streak = pattern.streak;
    const long step = pattern.turn_step;
    if (labs(step) > longest_turn_step) return 1;
    long count = pattern.usual_streak > streak ? pattern.usual_streak - streak
                 : streak < shortest_streak    ? 1
                                               : 3 * streak;
    count = std::min<long>(count, Forecast::most_turns - pattern.turns);
    if (count == 1 || !step) return count;
    for (long apart : {pattern.step_x.value_or(0), pattern.step_y.value_or(0)}) {
        if (!apart || pattern.lone_streaks >= most_lone_streaks) continue;
        // Where the threads' items lie among each other, such claims would be rivals.
        if (labs(apart) < labs(step) && pattern.extent.space == global) return 1;
        // No farther than where the next thread starts.
        if (const long room = (labs(apart) - size) / labs(step) + 1 - streak; room > 0)
            count = std::min(count, room);
    }
    const long offset = address - scope_of(pattern, address).start;
    return count_within(bounds_at(pattern, address), {offset, offset + size}, step, count);
}

// From the present thread on, those that the extent, the chunk and the earlier turns have room for.
inline void widen(const Agent& a, const Pattern& pattern, Claim& claim, bool must_be_distinct) {
    Box box = claim.whole_box();
    const int height = height_of(a, pattern);
    u32 right = pattern.width, bottom = box.y - box.y % height + height;
    if (pattern.count) {
        const Box& earlier = pattern.claims[pattern.count - 1]->box;
        right = earlier.x + earlier.width, bottom = earlier.y + earlier.height;
    }
    const Span bounds = bounds_at(pattern, claim.address_at(0, 0));
    if (!must_be_distinct || abs(box.step_x) >= box.size)
        box.width = count_within(bounds, box.item(0, 0), pattern.step_x, right - box.x);
    box.height = count_within(bounds, box.row(0), pattern.step_y, bottom - box.y);
    if (must_be_distinct && !are_distinct(box.size, box.step_x, box.width, box.step_y, box.height))
        box.height = 1;
    claim.box.width = box.width, claim.box.height = box.height;
}

}  // namespace gpuabstract::checks
