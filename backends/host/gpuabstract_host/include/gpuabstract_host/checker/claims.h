// Accesses that a block is expected to make at an instruction (claiming.h). They need no further check.
#pragma once

#include "runs.h"

namespace gpuabstract::checks {

// Of a box of threads, at one turn or at several in which each thread's address moves on evenly.
struct Claim {
    u64 base;  // such as the start of its chunk, or of its shared variable
    Box box;   // for the first turn
    u32 turn, turns;
    int turn_step;
    Access access;  // with no thread
    u64 block;
    bool is_write, is_shared;
    const Agent* agent;
    Forecast* forecast;
    Summaries* summaries;  // null for all but global memory, and for turns that repeat the one before
    // Any system thread may close it.
    bool is_open;
    u32 logged_count;

    // With one item for all of a thread's turns.
    Box whole_box() const {
        const Span item = Span{0, box.size}.repeated(turn_step, turns);
        Box whole = box;
        whole.offset += item.low, whole.size = item.size();
        return whole;
    }

    // `turns_on` is from its first turn.
    u64 address_at(long column, long row, long turns_on = 0) const {
        return base + box.offset_at(column, row) + turns_on * turn_step;
    }

    // How many of its turns a thread has taken.
    u32 turns_of(u64 rank) const { return std::clamp<int>(forecast->turns[rank] - turn, 0, turns); }

    void withdraw_forecast() {
        std::fill_n(forecast->origins + turn, turns, 0);
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    }

    // Counts the accesses that have been made, and calls `look` with their boxes, turns and any ranks.
    template <class Look> void count_hits(Look look) {
        logged_count = 0;
        if (turns > 1 && turn_step) return count_turns(look);
        // Counted first, so that an access which comes in between is not taken as logged.
        u32 count = 0, threads = 0;
        for (u64 rank = box.rank_at(0, 0), end = box.end_rank(); rank < end; ++rank) {
            const u32 taken = turns_of(rank);
            count += taken, threads += taken != 0;
        }
        logged_count = count;
        if (threads == u32(box.width * box.height)) return look(box, 1, nullptr);
        const Ranks ranks = hits();
        look(box, 1, &ranks);
    }

private:
    // A row's neighbours that have taken equally many go together.
    template <class Look> void count_turns(Look look) {
        u32 fewest = -1, most = 0;
        for (int row = 0; row < box.height; ++row) {
            const u32* taken = forecast->turns + box.rank_at(0, row);
            for (int column = 0; column < box.width; ++column)
                fewest = std::min(fewest, taken[column]), most = std::max(most, taken[column]);
        }
        const auto add = [&](const Box& part, int count) {
            if (count > 0) logged_count += part.width * part.height * count, look(part, count, nullptr);
        };
        if (fewest == most || fewest >= turn + turns) return add(box, std::min<int>(fewest - turn, turns));
        for (int row = 0; row < box.height; ++row) {
            for (int column = 0, end; column < box.width; column = end) {
                const u32 count = turns_of(box.rank_at(column, row));
                for (end = column + 1; end < box.width && turns_of(box.rank_at(end, row)) == count;) ++end;
                Box part = box;
                part.offset = box.offset_at(column, row);
                part.x += column, part.y += row, part.width = end - column, part.height = 1;
                add(part, count);
            }
        }
    }

    // The threads that have taken its first turn.
    Ranks hits() const {
        Ranks ranks = {};
        for (u32 word = box.rank_at(0, 0) / 64, end = box.end_rank(); word * 64 < end; ++word) {
            const u32* taken = forecast->turns + word * 64;
            u32 count = 0;
            for (u64 i = 0; i < 64; ++i) count += taken[i] > turn;
            u64 bits = count == 64 ? ~0ul : 0;
            for (u64 i = 0; i < 64 && count % 64; ++i) bits |= u64(taken[i] > turn) << i;
            ranks[word] = bits;
        }
        return ranks;
    }
};

}  // namespace gpuabstract::checks
