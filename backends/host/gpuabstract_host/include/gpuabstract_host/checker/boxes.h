// The accesses that a rectangle of a block's threads make at one instruction, at evenly spaced addresses.
#pragma once

#include <stdlib.h>

#include <algorithm>
#include <array>
#include <utility>

#include "basics.h"

namespace gpuabstract::checks {

// Offsets in a chunk (shadow.h).
struct Span {
    long low, high;

    long size() const { return high - low; }
    bool holds(Span other) const { return low <= other.low && other.high <= high; }
    bool meets(Span other) const { return low < other.high && other.low < high; }
    // With `count` copies of it in all, each `step` after the one before.
    Span repeated(long step, long count) const {
        return {low + std::min(step * (count - 1), 0l), high + std::max(step * (count - 1), 0l)};
    }
    Span joined(Span other) const {
        return size() ? Span{std::min(low, other.low), std::max(high, other.high)} : other;
    }
};

using Ranks = std::array<u64, abi::max_threads_per_block / 64>;  // a bit for each thread

struct Box {
    static constexpr u32 largest_item = 64;

    int offset, size;  // of the first thread's item
    int step_x, step_y;
    int x, y, width, height;  // rows are counted through all planes of the block
    int block_width;

    long offset_at(long column, long row) const { return offset + column * step_x + row * step_y; }
    u32 rank_at(u32 column, u32 row) const { return x + column + (y + row) * block_width; }
    std::pair<int, int> position_of(int rank) const {
        return {rank % block_width - x, rank / block_width - y};
    }
    u32 end_rank() const { return rank_at(width, height - 1); }
    Span item(long column, long row) const { return {offset_at(column, row), offset_at(column, row) + size}; }
    Span row(long row) const { return item(0, row).repeated(step_x, width); }
    Span span() const { return row(0).repeated(step_y, height); }
};

// Whether no two of the items have a byte in common. This and the next two may say no when they should not.
inline bool are_distinct(long size, long step_x, long width, long step_y, long height) {
    const auto nests = [&](long inner, long inner_count, long outer, long outer_count) {
        return (inner_count == 1 || labs(inner) >= size) &&
               (outer_count == 1 || labs(outer) >= size + labs(inner) * (inner_count - 1));
    };
    return nests(step_x, width, step_y, height) || nests(step_y, height, step_x, width);
}

// Whether they have no byte in common. Tiles of a matrix may lie side by side.
inline bool are_apart(const Box& a, const Box& b) {
    if (!a.span().meets(b.span())) return true;
    const long pitch = labs(a.height > 1 ? a.step_y : b.step_y);
    if (!pitch || (b.height > 1 && labs(b.step_y) != pitch)) return false;
    const long gap = ((b.row(0).low - a.row(0).low) % pitch + pitch) % pitch;
    return gap >= a.row(0).size() && gap + b.row(0).size() <= pitch;
}

// For boxes of one block: whether each byte that both have is the same thread's in both, as in `y[i] += 1`.
inline bool are_in_step(const Box& a, const Box& b) {
    if (a.block_width != b.block_width) return false;
    const long step_x = a.width > 1 ? a.step_x : b.step_x, step_y = a.height > 1 ? a.step_y : b.step_y;
    if ((b.width > 1 && b.step_x != step_x) || (b.height > 1 && b.step_y != step_y)) return false;
    const long lead = b.offset - a.offset - (b.x - a.x) * step_x - (b.y - a.y) * step_y;
    return are_distinct(Span{0, a.size}.joined({lead, lead + b.size}).size(),                 //
                        step_x, std::max(a.x + a.width, b.x + b.width) - std::min(a.x, b.x),  //
                        step_y, std::max(a.y + a.height, b.y + b.height) - std::min(a.y, b.y));
}

// Up to 64 of them, from `first` on.
inline u64 bits_at(const Ranks& ranks, u32 first, u32 count) {
    const u32 word = first / 64, shift = first % 64;
    const u64 bits = ranks[word] >> shift | (shift + count > 64 ? ranks[word + 1] << (64 - shift) : 0);
    return bits & ~0ul >> (64 - count);
}

// Calls `look` with the column and the row of each of these threads that is in the box.
template <class Look> GPUABSTRACT_QUICK_ void each_thread(const Box& box, const Ranks& ranks, Look look) {
    for (int row = 0; row < box.height; ++row) {
        for (int column = 0; column < box.width; column += 64) {
            u64 left = bits_at(ranks, box.rank_at(column, row), std::min(box.width - column, 64));
            for (; left; left &= left - 1) look(column + __builtin_ctzl(left), row);
        }
    }
}

// The lowest of `bits`, each moved to the next bit that is set in `comb`.
inline u64 spread(u64 bits, u64 comb) {
#ifdef __BMI2__
    return __builtin_ia32_pdep_di(bits, comb);
#else
    if (comb == ~0ul) return bits;
    u64 moved = 0;
    for (; bits; bits >>= 1, comb &= comb - 1) moved |= comb & -comb & -(bits & 1);
    return moved;
#endif
}

// For a map with a bit for each byte, these call `look` with the index of a word and some of its bits.

template <class Look> GPUABSTRACT_QUICK_ void each_word(Span span, Look look) {
    u64 word = u64(span.low) / 64, bits = ~0ul << u64(span.low) % 64;
    for (; word < u64(span.high - 1) / 64; ++word, bits = ~0ul) look(word, bits);
    look(word, bits & ~0ul >> -u64(span.high) % 64);
}

template <class Look> GPUABSTRACT_QUICK_ void each_word(const Box& box, Look look) {
    const int step = abs(box.step_x);
    Span span = box.row(0);
    for (int row = 0; row < box.height; ++row, span.low += box.step_y, span.high += box.step_y) {
        if (step <= box.size) {
            each_word(span, look);
        } else if (step % 64 == 0 && span.low % 64 + box.size <= 64) {
            const u64 bits = ~0ul >> (64 - box.size) << span.low % 64;
            for (long word = span.low / 64; word * 64 < span.high; word += step / 64) look(word, bits);
        } else if (step >= 64) {
            for (int column = 0; column < box.width; ++column) each_word(box.item(column, row), look);
        } else {
            const u64 item = (1ul << box.size) - 1;
            u64 comb = item;
            for (int length = step; length < 64; length *= 2) comb |= comb << length;
            const int slip = 64 % step;
            int first = int(span.low % 64) % step;  // where an item starts in the word
            each_word(span, [&](u64 word, u64 bits) {
                look(word, bits & (comb << first | item >> (step - first)));
                first += first < slip ? step - slip : -slip;
            });
        }
    }
}

template <class Look> GPUABSTRACT_QUICK_ void each_word(const Box& box, const Ranks& ranks, Look look) {
    if (box.step_x < box.size || box.step_x > 32)
        return each_thread(box, ranks, [&](u32 column, u32 row) { each_word(box.item(column, row), look); });
    const int group = 64 / box.step_x;  // items within 64 bytes
    u64 comb = 1;
    for (int length = box.step_x; length < 64; length *= 2) comb |= comb << length;
    const u64 item = ~0ul >> (64 - box.size);
    for (int row = 0; row < box.height; ++row) {
        for (int column = 0; column < box.width; column += group) {
            const u64 threads = bits_at(ranks, box.rank_at(column, row), std::min(box.width - column, group));
            const u64 bits = spread(threads, comb) * item, offset = box.offset_at(column, row);
            if (bits) look(offset / 64, bits << offset % 64);
            if (const u64 rest = bits >> 1 >> (63 - offset % 64)) look(offset / 64 + 1, rest);
        }
    }
}

}  // namespace gpuabstract::checks
