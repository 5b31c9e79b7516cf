// Says in one word who made an access, and when.
//
// A stamp stands for a stretch of one block's run in which no threads synchronise: a barrier, a warp
// operation or a fence starts a new one. Stamps only grow, and system threads lease them in batches.
#pragma once

#include <algorithm>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "flags.h"

namespace gpuabstract::checks {

// From the top: three flags (shadow.h), the stamp, the thread's rank and the site.
using Access = u64;

constexpr u32 site_bits = 14, stamp_shift = site_bits + 10, stamp_bits = 37;
constexpr Access flag_bits = 7ul << (stamp_shift + stamp_bits);

inline u64 stamp_of(Access access) { return (access & ~flag_bits) >> stamp_shift; }
inline u32 thread_of(Access access) { return access >> site_bits & (abi::max_threads_per_block - 1); }
inline u32 site_of(Access access) { return access & ((1 << site_bits) - 1); }

// Numbers the instructions of a kernel that access memory. Numbers below `unplaced` are no more than a
// Kind: they serve copies and fills, and whatever comes after the numbers have run out.
struct Sites {
    static constexpr u32 unplaced = 32;

    struct Site {
        u32 offset;  // in the binary
        unsigned char kind;
        bool is_guarded;  // an atomic whose thread has just read the same address plainly
    };

    u32 count;
    Site sites[1 << site_bits];
    unsigned short
        numbers[];  // two for every four bytes of the binary: one that writes, and one that does not

    static u64 bytes_for(u64 image_size) { return sizeof(Sites) + image_size + 8; }

    u32 number(u32 offset, u32 kind) {
        unsigned short& known = numbers[offset / 4 * 2 + bool(kind & writes)];
        if (const u32 number = load(known)) return number;
        const u32 number = unplaced + __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
        if (number < 1 << site_bits) sites[number] = {offset, static_cast<unsigned char>(kind), false};
        replace<unsigned short>(known, 0, number < 1 << site_bits ? number : kind);
        return known;
    }
};

struct Agent;

// Stamps for blocks in a row.
struct Lease {
    static constexpr u64 size = 256;

    u64 first;
    u64 first_block;
    u64 starts[size / 64];  // a bit for each stamp with which the next block starts
    u64 fenced[size / 64];  // and for each that its block has followed with a fence for the device
    const Agent* agent;
    Work* work;
    Lease* next;     // of the same agent
    Lease* earlier;  // of the same work

    static void set(u64* bits, u64 stamp) {
        store(bits[stamp % size / 64], bits[stamp % size / 64] | 1ul << stamp % 64);
    }
    bool is_fenced(u64 stamp) const { return load(fenced[stamp % size / 64]) >> stamp % 64 & 1; }

    u64 block_of(u64 stamp) const {
        u64 block = first_block + __builtin_popcountl(load(starts[stamp % size / 64]) << (63 - stamp % 64));
        for (u64 word = 0; word < stamp % size / 64; ++word) block += __builtin_popcountl(starts[word]);
        return block;
    }
};

// What is kept of an operation, for as long as another one may be unordered with it.
struct Work {
    u64 stream, serial;
    u64 first_stamp;  // none of its own is lower
    u64 settled;      // all below this belong to operations that come first
    u64 image;
    Sites* sites;
    bool is_small;  // a copy or fill of no more than a flag or a counter
    Lease* leases;
    u64 grid_stamps[2];  // the highest at a barrier of the grid, for even and odd ones
    std::mutex finding_lock;
    Flags flags;

    u32 kind_of(Access access) const {
        return site_of(access) < Sites::unplaced ? site_of(access) : sites->sites[site_of(access)].kind;
    }
    u64 place_of(Access access) const {
        return site_of(access) < Sites::unplaced ? 0 : image + sites->sites[site_of(access)].offset;
    }
    bool is_guarded(Access access) const { return sites && sites->sites[site_of(access)].is_guarded; }
};

// Whose a lease is. Unlike the lease itself, this may be read after its work is forgotten.
struct Owner {
    u64 stream, serial;
    const Lease* lease;
};

inline bool comes_first(u64 stream, u64 serial, const Operation& operation) {
    if (stream == operation.stream) return true;
    const Unordered *first = operation.unordered, *end = first + operation.unordered_count;
    const Unordered* found = std::partition_point(first, end, [&](auto row) { return row.stream < stream; });
    return serial <= (found != end && found->stream == stream ? found->serial : operation.serial);
}

class Ledger {
public:
    void open() { owners_ = reserve<Owner>(most_leases); }

    const Owner& owner_of(u64 stamp) const { return owners_[stamp / Lease::size]; }
    // All below this come before whatever runs now or later.
    u64 floor() const { return load(floor_); }

    Work* start(const Operation& operation) {
        Work* work = new Work{operation.stream, operation.serial};
        work->image = operation.program ? operation.program->image.start : 0;
        work->sites = operation.sites;
        const std::lock_guard guard(lock_);
        work->settled = work->first_stamp = load(leased_) * Lease::size;
        for (const auto& [stream, works] : kept_) {
            const auto is_first = [&](Work* other) {
                return comes_first(other->stream, other->serial, operation);
            };
            const auto unordered = std::partition_point(works.begin(), works.end(), is_first);
            if (unordered != works.end()) work->settled = std::min(work->settled, (*unordered)->first_stamp);
        }
        kept_[work->stream].push_back(work);
        return work;
    }

    // Null once the stamps have run out.
    Lease* lease(Work& work, const Agent* agent, u64 block) {
        const u64 number = __atomic_fetch_add(&leased_, 1, __ATOMIC_ACQ_REL);
        if (number >= most_leases) return nullptr;
        Lease* lease = new Lease{number * Lease::size, block, {}, {}, agent, &work};
        lease->earlier = __atomic_exchange_n(&work.leases, lease, __ATOMIC_ACQ_REL);
        owners_[number] = {work.stream, work.serial, lease};
        return lease;
    }

    // Only when it comes before every operation that runs now or later.
    void forget(Work* work) {
        const std::lock_guard guard(lock_);
        std::deque<Work*>& works = kept_[work->stream];
        works.erase(std::find(works.begin(), works.end(), work));
        if (works.empty()) kept_.erase(work->stream);
        while (Lease* lease = work->leases) work->leases = lease->earlier, delete lease;
        delete work;
        u64 floor = std::min(load(leased_), most_leases) * Lease::size;
        for (const auto& [stream, others] : kept_) floor = std::min(floor, others.front()->first_stamp);
        store(floor_, floor);
        // An owner of zeros comes first, too.
        if (const u64 unused = floor / Lease::size / erased_together * erased_together; unused > erased_) {
            erase(owners_ + erased_, owners_ + unused);
            erased_ = unused;
        }
    }

private:
    static constexpr u64 most_leases = (1ul << stamp_bits) / Lease::size, erased_together = 1 << 13;

    Owner* owners_;
    u64 leased_ = 1;  // stamp 0 is long ago
    u64 erased_ = 0, floor_ = 0;
    std::mutex lock_;
    std::unordered_map<u64, std::deque<Work*>> kept_;  // by stream
};

inline Ledger& ledger = *new Ledger;  // never destroyed: kernels may still run at exit

}  // namespace gpuabstract::checks
