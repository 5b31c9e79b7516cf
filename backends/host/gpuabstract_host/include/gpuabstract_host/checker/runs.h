// Many accesses to a chunk by one instruction. Within a block, nothing puts them in order.
#pragma once

#include <string.h>

#include <memory>
#include <unordered_set>

#include "boxes.h"
#include "shadow.h"

namespace gpuabstract::checks {

// Accesses with no even spacing, of blocks in a row.
struct List {
    Span span;
    std::vector<u32> items;   // a thread's rank, above its offset
    std::vector<u32> sizes;   // of each, if they differ
    std::vector<u32> starts;  // of each block's, up to the last that has any

    static Span span_at(u64 address, long size) {
        return {long(address % chunk_bytes), long(address % chunk_bytes) + size};
    }

    GPUABSTRACT_QUICK_ Span item(u32 i, long size) const {
        return span_at(items[i], sizes.empty() ? size : sizes[i]);
    }
    void find_span(long size) {
        u32 lowest = -1, highest = 0;
        for (u32 item : items) {
            lowest = std::min<u32>(lowest, item % chunk_bytes);
            highest = std::max<u32>(highest, item % chunk_bytes);
        }
        span = {lowest, highest + size};
    }

    template <class Look> GPUABSTRACT_QUICK_ void each_word(long size, Look look) const {
        if (!sizes.empty() || size > 32) {
            for (u32 i = 0; i < items.size(); ++i) checks::each_word(item(i, size), look);
            return;
        }
        const u64 bits = (1ul << size) - 1;
        for (const u32 item : items) {
            const u32 word = item % chunk_bytes / 64, shift = item % 64;
            look(word, bits << shift);
            if (GPUABSTRACT_SELDOM_(shift + size > 64)) look(word + 1, bits >> (64 - shift));
        }
    }

    u32 start_of(u32 block) const { return block < starts.size() ? starts[block] : items.size(); }
    void begin_block(u32 block) { starts.resize(block + 1, items.size()); }
    void keep_items(u32 count) { items.resize(count), sizes.resize(sizes.empty() ? 0 : count); }
    void keep_blocks(u32 count) {
        if (count < starts.size()) keep_items(starts[count]), starts.resize(count);
    }
};

struct Run {
    Box box;  // of a list, only the size counts
    Access access;
    u64 block;                 // the first
    std::vector<Ranks> ranks;  // by block. Empty for all of the box
    // In a batch (batches.h), each block has the next stamp, and a box that is so much farther on.
    int blocks = 1, block_step = 0;
    int turns = 1, turn_step = 0;  // never with ranks
    std::unique_ptr<List> list;

    Span span() const {
        return list ? list->span : box.span().repeated(block_step, blocks).repeated(turn_step, turns);
    }

    // Whether each thread has the same bytes in both.
    bool is_same_as(const Run& other) const {
        if (list || other.list) {
            return list && other.list && box.size == other.box.size && list->starts == other.list->starts &&
                   list->items == other.list->items && list->sizes == other.list->sizes;
        }
        return !memcmp(&box, &other.box, sizeof box) && ranks == other.ranks &&
               block_step == other.block_step && turns == other.turns && turn_step == other.turn_step;
    }

    Box box_of(int block, int turn = 0) const {
        Box moved = box;
        moved.offset += block * block_step + turn * turn_step;
        return moved;
    }

    template <class Look> GPUABSTRACT_QUICK_ void each_word(Look look) const {
        if (list) {
            list->each_word(box.size, look);
        } else if (ranks.empty()) {
            each_box([&](const Box& part) { checks::each_word(part, look); });
        }
        for (u32 block = 0; block < ranks.size(); ++block)
            checks::each_word(box_of(block), ranks[block], look);
    }

    // Of spans that together are its bytes.
    template <class Test> bool all_items(Test test) const {
        bool holds = true;
        if (list || !ranks.empty()) {
            for (int block = 0; block < blocks && holds; ++block)
                each_access(block, [&](Span item, Access) { holds = holds && test(item); });
            return holds;
        }
        each_box([&](const Box& part) {
            for (int row = 0; row < part.height && holds; ++row) {
                for (int column = 0; column < part.width && holds; ++column)
                    holds = test(part.item(column, row));
            }
        });
        return holds;
    }

    template <class Look> void each_access(int block, Look look) const {
        const Access own = access + (u64(block) << stamp_shift);
        if (list) {
            for (u32 i = list->start_of(block); i < list->start_of(block + 1); ++i)
                look(list->item(i, box.size), own | list->items[i] >> chunk_shift << site_bits);
            return;
        }
        const auto look_at = [&](u32 column, u32 row) {
            for (int turn = 0; turn < turns; ++turn)
                look(box_of(block, turn).item(column, row), own | box.rank_at(column, row) << site_bits);
        };
        if (!ranks.empty()) return each_thread(box, ranks[block], look_at);
        for (int row = 0; row < box.height; ++row) {
            for (int column = 0; column < box.width; ++column) look_at(column, row);
        }
    }

private:
    // Few boxes, with long items, that have the same bytes but not the same threads.
    template <class Look> GPUABSTRACT_QUICK_ void each_box(Look look) const {
        if (blocks == 1 && turns == 1 && box.height == 1) return look(box);
        struct Axis {
            int step, count;
        };
        Axis all[] = {{abs(box.step_x), box.width},
                      {abs(box.step_y), box.height},
                      {abs(block_step), blocks},
                      {abs(turn_step), turns}};
        std::sort(all, all + 4, [](Axis a, Axis b) { return a.step < b.step; });
        Axis left[] = {{0, 1}, {0, 1}, {0, 1}, {0, 1}};
        int size = box.size, count = 0;
        for (const Axis axis : all) {
            if (axis.count == 1) continue;
            if (!count && axis.step <= size) {
                size += axis.step * (axis.count - 1);
            } else if (count && axis.step == left[count - 1].step * left[count - 1].count) {
                left[count - 1].count *= axis.count;
            } else {
                left[count++] = axis;
            }
        }
        const int low = span().low;
        for (int i = 0; i < left[3].count; ++i) {
            for (int j = 0; j < left[2].count; ++j)
                look(Box{low + i * left[3].step + j * left[2].step, size, left[0].step, left[1].step, 0, 0,
                         left[0].count, left[1].count});
        }
    }
};

// The bytes that lists have read, and those that two blocks of them have. A third block adds nothing.
class Crowds {
public:
    // A block may have many lists, and only the first counts it as a reader.
    void thin_out(List& list, long size, u64 first_block) {
        bytes_.resize(chunk_bytes / 64);
        if (is_crowded(list.span)) return list.items.clear();
        const bool counts = list.starts.size() > 1 || counted_.insert(first_block).second;
        u32 kept = 0;
        for (u32 block = 0; block < list.starts.size(); ++block) {
            const u32 first = kept;
            for (u32 i = list.start_of(block), end = list.start_of(block + 1); i < end; ++i) {
                list.items[kept] = list.items[i];
                if (!list.sizes.empty()) list.sizes[kept] = list.sizes[i];
                kept += !is_crowded(list.item(i, size));
            }
            list.starts[block] = first;
            if (!counts) continue;
            const auto each_kept = [&](auto look) {
                for (u32 i = first; i < kept; ++i) each_word(list.item(i, size), look);
            };
            each_kept([&](u64 word, u64 bits) { bytes_[word].twice |= bytes_[word].once & bits; });
            each_kept([&](u64 word, u64 bits) { bytes_[word].once |= bits; });
        }
        list.keep_items(kept), list.items.shrink_to_fit(), list.sizes.shrink_to_fit();
    }

private:
    struct Bits {
        u64 once, twice;
    };

    GPUABSTRACT_QUICK_ bool is_crowded(Span span) const {
        u64 missing = 0;
        each_word(span, [&](u64 word, u64 bits) { missing |= bits & ~bytes_[word].twice; });
        return !missing;
    }

    std::vector<Bits> bytes_;
    std::unordered_set<u64> counted_;  // blocks. Those of a batch never write what they have read in this way
};

}  // namespace gpuabstract::checks
