// The memory that kernels may use.
#pragma once

#include <map>
#include <shared_mutex>

#include "summaries.h"

namespace gpuabstract::checks {

enum class Origin : u32 {
    buffer,    // new, in pages of its own, far from any other
    borrowed,  // it has values, and may overlap any other
    variable,  // a module's
    heap,      // from a kernel's malloc
};

struct Region : Range {
    Origin origin;
};

class Regions {
public:
    void add(Region region) {
        const std::lock_guard guard(lock_);
        const bool is_new = region.origin == Origin::buffer || region.origin == Origin::heap;
        if (is_new) {
            reset(footprint(region), blank | long_ago);
        } else {
            forget_uncovered(region);
        }
        if (region.origin == Origin::borrowed) longest_borrowed_ = std::max(longest_borrowed_, region.size);
        table_of(region.origin).emplace(region.start, region);
    }

    // Says whether there was one. Only borrowed memory needs its size.
    bool remove(Region region) {
        const std::lock_guard guard(lock_);
        Table& table = table_of(region.origin);
        for (auto [row, end] = table.equal_range(region.start); row != end; ++row) {
            const Region found = row->second;
            if (found.origin != region.origin || (&table == &borrowed_ && found.size != region.size))
                continue;
            table.erase(row);
            if (borrowed_.empty()) longest_borrowed_ = 0;
            if (found.origin == Origin::buffer) {
                reset(footprint(found), long_ago);
                recycle(found);
            } else {
                forget_uncovered(found);
            }
            return true;
        }
        return false;
    }

    // What a kernel frees is kept from other uses for a while, so that a stale pointer to it can be told.
    // Gives the address of that which need no longer be, or 0.
    u64 keep_freed(Range range) {
        char* bytes = reinterpret_cast<char*>(range.start);
        erase(bytes, bytes + range.size);  // so that it takes no room
        const std::lock_guard guard(lock_);
        return std::exchange(freed_[freed_count_++ % freed_.size()], range).start;
    }

    bool is_freed(u64 address) {
        const std::shared_lock guard(lock_);
        return std::any_of(freed_.begin(), freed_.end(), [&](Range range) { return holds(range, address); });
    }

    // The one that has the address and reaches farthest, or else one of size 0.
    Region at(u64 address) {
        const std::shared_lock guard(lock_);
        Region best = {};
        each_overlapping({address, 1}, [&](const Region& region) {
            const bool is_better = best.origin == Origin::borrowed && end_of(region) > end_of(best);
            if (!best.size || is_better) best = region;
        });
        return best;
    }

    bool has_any_in(Range range) {
        const std::shared_lock guard(lock_);
        bool has_any = false;
        each_overlapping(range, [&](const Region&) { has_any = true; });
        return has_any;
    }

    Range nearest(u64 address) {
        const std::shared_lock guard(lock_);
        Range best = {};
        const auto distance = [&](Range range) {
            return address < range.start ? range.start - address : address - std::min(address, end_of(range));
        };
        for (const Table* table : {&own_, &borrowed_}) {
            for (const auto& [start, region] : *table) {
                if (!best.start || distance(region) < distance(best)) best = region;
            }
        }
        return best;
    }

private:
    using Table = std::multimap<u64, Region>;  // by start

    Table& table_of(Origin origin) { return origin == Origin::borrowed ? borrowed_ : own_; }

    static Range footprint(Region region) {
        const u64 unit = region.origin == Origin::buffer ? page_bytes : 1;
        return {region.start, (region.size + unit - 1) / unit * unit};
    }

    template <class Look> void each_overlapping(Range range, Look look) {
        const auto scan = [&](Table& table, Table::iterator row) {
            for (; row != table.end() && row->first < end_of(range); ++row) {
                if (end_of(row->second) > range.start) look(row->second);
            }
        };
        const auto after = own_.upper_bound(range.start);
        scan(own_, after == own_.begin() ? after : std::prev(after));
        scan(borrowed_, borrowed_.lower_bound(range.start - std::min(range.start, longest_borrowed_)));
    }

    // The same addresses may soon be another array's.
    void forget_uncovered(Range range) {
        std::vector<Range> covers;
        each_overlapping(range, [&](const Region& region) { covers.push_back(region); });
        std::sort(covers.begin(), covers.end(), [](Range a, Range b) { return a.start < b.start; });
        covers.push_back({end_of(range), 0});
        u64 start = range.start;
        for (const Range& cover : covers) {
            if (cover.start > start) reset({start, cover.start - start}, long_ago);
            start = std::max(start, end_of(cover));
        }
    }

    std::shared_mutex lock_;
    Table own_, borrowed_;
    u64 longest_borrowed_ = 0;
    std::array<Range, 256> freed_ = {};
    u64 freed_count_ = 0;
};

inline Regions& regions = *new Regions;

}  // namespace gpuabstract::checks
